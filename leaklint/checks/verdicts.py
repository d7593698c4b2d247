"""Whether each evaluation was followed from its rows to its score, and which leaks spoil it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.links import Doubt, Doubted
from leaklint.checks.program import Program
from leaklint.checks.wording import Leak
from leaklint.facts.marks import Unread, events
from leaklint.facts.rows import NO_ROWS, Relation, Rows, Source, contains, known, sources
from leaklint.facts.sites import Site
from leaklint.facts.trace import Fit, Sample, Score, UnseenEvaluation, UnseenScore
from leaklint.findings import Missing
from leaklint.models import names


class Lost(NamedTuple):
    """Where the trail ends: at `call` if that is known, which is or gives what is `missing`."""

    site: Site
    call: str
    missing: Missing
    doubts: frozenset[Doubt] = frozenset()  # of a leak that may be there


class Verdict(NamedTuple):
    site: Site  # of the score, or else of the last thing that is known
    fit: Fit | None
    data: Sample | None  # what is scored
    evaluation: Evaluation | None
    lost: Lost | None
    leaks: tuple[Leak, ...] = ()


def verdicts(program: Program, leaks: Sequence[Leak], doubted: Sequence[Doubted]) -> list[Verdict]:
    """One for each model and set of rows, however many passes and metrics there are."""
    merged: dict[Hashable, Verdict] = {}
    for each in (*_of_evaluations(program, leaks, doubted), *_out_of_sight(program, leaks)):
        if program.unit_tests and not each.leaks:
            continue  # it checks code, and makes no claim about a model
        key = _key(each)
        first = merged.setdefault(key, each)
        spoilers = {(leak.code, leak.at[0].spot): leak for leak in (*first.leaks, *each.leaks)}
        merged[key] = first._replace(lost=first.lost or each.lost, leaks=tuple(spoilers.values()))
    return sorted((_told_apart(program, each) for each in merged.values()), key=lambda each: each.site.time)


def _told_apart(program: Program, verdict: Verdict) -> Verdict:
    """Where the project has no caller or no training for it, nothing could have been followed further."""
    lost, evaluation = verdict.lost, verdict.evaluation
    if not lost or lost.missing == "certainty":
        return verdict
    samples = [each for each in (verdict.data, verdict.fit and verdict.fit.features) if each]
    if any(_is_from_caller(source) for each in samples for source in sources(each.rows)):
        function = (program.run.function or "").rpartition("::")[2]
        return verdict._replace(lost=Lost(lost.site, function, "caller"))
    if evaluation and evaluation.use.is_loaded and not evaluation.fit and not program.fits:
        return verdict._replace(lost=Lost(evaluation.use.site, "", "training"))
    return verdict


def _is_from_caller(source: Source, depth: int = 4) -> bool:
    is_made = depth and source.kind != "loaded"
    return source.is_parameter or bool(is_made and any(_is_from_caller(each, depth - 1) for each in source.parents))


def _key(verdict: Verdict) -> Hashable:
    def code_of(site: Site | None) -> Hashable:
        return site and tuple(each.spot for each in (*site.calls, site))

    fit, evaluation = verdict.fit, verdict.evaluation
    rows = (evaluation.role, code_of(evaluation.split_at)) if evaluation else None
    if fit:
        return code_of(fit.site), rows
    # Metrics of the same rows belong together, and so does all that is lost in one call.
    is_metric = verdict.lost and verdict.lost.missing == "model" and verdict.data
    return verdict.data.rows if is_metric and verdict.data else code_of(verdict.site)


def _of_evaluations(program: Program, leaks: Sequence[Leak], doubted: Sequence[Doubted]) -> Iterator[Verdict]:
    measured = {each.fit for each in program.evaluations if each.measured}
    held_out = set(program.held_out)
    fitted = {each.use.site.spot for each in program.evaluations if each.fit}
    fitted |= {fit.forward_pass.site.spot for fit in program.fits if fit.forward_pass}
    for each in program.evaluations:
        spoilers = tuple(leak for leak in leaks if _spoils(leak, each))
        if each.use.how == "escape":
            # With no score in sight, the call that is handed the held-out rows presumably makes one.
            counts = each in held_out and bool(each.use.what) and not measured
        elif not each.fit and each.use.site.spot in fitted:
            counts = False  # the same code scores the model before its training too, or where that is skipped
        elif not each.fit and _is_in_training_step(program, each.use.site):
            counts = False  # a further term of the loss
        else:
            counts = not _is_training_score(each) if each.measured else each in held_out and each.fit not in measured
        unsure = next((Lost(x.at[0], "", "certainty", doubts) for x, doubts in doubted if _spoils(x, each)), None)
        if counts or spoilers or unsure:
            yield Verdict(each.scored_at, each.fit, each.use.data, each, unsure or _lost(each), spoilers)


def _is_in_training_step(program: Program, site: Site) -> bool:
    """Whether it lies between a forward pass and the `backward` of that same pass of a loop."""
    steps = ((fit.forward_pass.site, fit.site) for fit in program.fits if fit.forward_pass and fit.site.loops)
    return any(first.time < site.time < last.time and first.loops == site.loops == last.loops for first, last in steps)


def _spoils(leak: Leak, evaluation: Evaluation) -> bool:
    is_score = evaluation.measured and any(fit in leak.spoils for fit in evaluation.fits)
    return evaluation in leak.spoils or (is_score and not _is_training_score(evaluation))


def _is_training_score(evaluation: Evaluation) -> bool:
    rows = evaluation.trained_on
    if evaluation.set_aside or not contains(rows, evaluation.rows):
        return False
    return evaluation.surely_within(rows) or names.set_role(evaluation.use.data.name) == "train"


def _lost(evaluation: Evaluation) -> Lost | None:
    use, fit = evaluation.use, evaluation.fit
    if not fit:
        return Lost(use.site, use.what, "evaluation") if use.how == "escape" else Lost(use.site, "", "model")
    # Such a call had both sides in its hands, and may have learned from them.
    if shared := [x for x in events(fit.features.history & use.data.history, Unread) if not x.one_by_one]:
        return Lost(shared[0].site, shared[0].what, "step")
    rows = evaluation.trained_on | evaluation.rows
    hidden = [each for each in sources(rows) if each.kind == "unknown"]
    origins = {each.family or each for each in sources(rows)}
    # Tables of any origin are one table once they are joined and then cut in sight.
    is_one_table = len(origins) < 2 or (
        evaluation.filters and sources(evaluation.trained_on) == sources(evaluation.rows)
    )
    if not evaluation.trained_on or (hidden and not is_one_table) or any(map(_hides_rows, hidden)):
        return _origin(hidden, fit.site)
    if (
        evaluation.held_out
        or evaluation.relation is Relation.DISJOINT
        or evaluation.surely_within(evaluation.trained_on)
    ):
        return None
    unread = events(evaluation.history, Unread)
    return Lost(unread[0].site, unread[0].what, "split") if unread else Lost(use.site, "", "split")


def _hides_rows(source: Source) -> bool:
    """Whether it was made out of sight from rows that the program had loaded."""
    return any(parent.kind == "loaded" for parent in source.parents)


def _origin(hidden: Iterable[Source], otherwise: Site) -> Lost:
    calls = [Lost(x.site, x.path, "step" if _hides_rows(x) else "rows") for x in hidden if x.site and x.path]
    return min(calls, key=lambda each: each.site.time, default=Lost(otherwise, "", "rows"))


def _out_of_sight(program: Program, leaks: Sequence[Leak]) -> Iterator[Verdict]:
    """Scores without rows or without a model, and fits on rows of unknown origin."""
    related = {fit for each in program.evaluations if each.measured or each.held_out for fit in each.fits}
    for score in program.all(Score):
        for use in score.uses:
            if not use.data.rows and use.fit and use.fit not in related and not score.site.asserted:
                related.update(use.fit.chain())
                yield Verdict(score.site, use.fit, use.data, None, Lost(use.site, "", "rows"))
    # Run on its own, a helper that only computes a metric evaluates nothing.
    is_program = program.run.complete or bool(program.fits)
    for unseen in program.all(UnseenScore):
        rows = NO_ROWS.union(*(each.rows for each in unseen.data))
        is_aside = unseen.elsewhere or unseen.site.asserted or _is_in_training_step(program, unseen.site)
        if not is_aside and (is_program or _is_placed(rows)):
            unread = events((mark for each in unseen.data for mark in each.history), Unread)
            lost = Lost(unseen.site, "", "model") if unseen.data else Lost(unseen.site, unseen.what, "evaluation")
            lost = Lost(unread[-1].site, unread[-1].what, "model") if unread else lost
            yield Verdict(unseen.site, None, next(iter(unseen.data), None), None, lost)
    for call in [each for each in program.all(UnseenEvaluation) if not _scores_training_rows(program, each)]:
        yield Verdict(call.site, None, call.data, None, Lost(call.site, call.what, "evaluation"))
    continued = {fit.earlier for fit in program.fits}
    for fit in [fit for fit in program.fits if fit not in related and fit not in continued]:
        hidden = [each for each in sources(fit.features.rows) if each.kind == "unknown"]
        spoilers = tuple(leak for leak in leaks if fit in leak.spoils)
        # Solving equations is a fit only where a score follows, or a rule finds it to be one.
        if spoilers or (not related and fit.state and (hidden or not fit.features.rows)):
            yield Verdict(fit.site, fit, None, None, _origin(hidden, fit.site) if hidden else None, spoilers)


def _scores_training_rows(program: Program, call: UnseenEvaluation) -> bool:
    """`evaluate(y_train, model.scores_)` after the fit, with no other rows."""
    is_fitted = any(fit.features.rows == call.data.rows and fit.site.time < call.site.time for fit in program.fits)
    return is_fitted and call.only_scores and names.set_role(call.data.name) == "train"


def _is_placed(rows: Rows) -> bool:
    return any(source.kind == "loaded" or known(filters) for source, filters in rows)
