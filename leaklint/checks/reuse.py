"""LK201 and LK203: one test set judges several candidates."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.program import Program
from leaklint.checks.target_in_features import is_surrogate, reproduces
from leaklint.checks.wording import Leak, quoted, split_and_score, test_set, training_set
from leaklint.facts.conditions import Equals, agree
from leaklint.facts.marks import Copies, Flag, Shuffle, Transformed, events
from leaklint.facts.rows import Filter, SomeRows, Span, sides, sources
from leaklint.facts.sites import Loop
from leaklint.facts.trace import Choice, Fit, FreshWeights, Learned, Score
from leaklint.models import names

Scored = tuple[Score, Evaluation]
_A_FEW = 6
_REPRODUCING = "its own features"


def check(program: Program) -> Iterator[Leak]:
    searched, choices = set(), program.choices()
    for evaluation in program.evaluations:
        search = _search_on_test(evaluation)
        if search and not (
            program.doubts_overlap(search, evaluation) or program.untouched_sets(evaluation, evaluation.scored_at)
        ):
            searched.add(_test_set(program, evaluation))
            yield _searched(search, evaluation)
    yield from _thresholds_of_loaded_model(program, choices)
    yield from _thresholds_from_labels(program)
    by_set: dict[Hashable, list[Scored]] = {}
    for each in program.held_out:
        if _is_meant_as_test(program, each):
            by_set.setdefault(_test_set(program, each), []).extend((score, each) for score in each.reported)
    for key, scored in by_set.items():
        scored.sort(key=lambda pair: pair[0].site.time)
        # Comparing models on the same folds is sound. Choosing inside one fold by that fold's score is not.
        on_hold_out = [pair for pair in scored if not pair[1].in_folds]
        if key not in searched and (
            made := _chosen(program, choices, scored) or _repeated(program, choices, on_hold_out)
        ):
            yield made


def _is_meant_as_test(program: Program, evaluation: Evaluation) -> bool:
    fit, is_private = evaluation.fit, evaluation.split and evaluation.split.site.fit_began
    if not fit or _is_no_candidate(fit) or is_private or evaluation.role == "validation":
        return False
    if evaluation.use.how == "cross-validate" or _is_fallback(program, evaluation):
        return False
    # Rows that merely differ from the training rows may be a batch, or a pool of unlabelled ones.
    made = (program.evidence.filters.get(each) for each in evaluation.filters if isinstance(each, Span))
    is_batch = any(each and each.site.loops for each in made)
    return evaluation.set_aside or not (evaluation.is_blurred and (is_batch or not evaluation.filters))


def _is_no_candidate(fit: Fit) -> bool:
    """A dummy, a model of permuted labels and a surrogate of another model are yardsticks."""
    shuffles = events(fit.target.history, Shuffle) if fit.target and not events(fit.features.history, Shuffle) else []
    is_permuted = any(each.site.time > side.split.site.time for each in shuffles for side in sides(fit.features.rows))
    return fit.baseline or is_permuted or is_surrogate(fit)


def _thresholds_of_loaded_model(program: Program, choices: list[Choice]) -> Iterator[Leak]:
    """With no training in sight, the best of several thresholds, epochs or checkpoints is still kept."""
    for each in [each for each in program.evaluations if not each.fit and each.role == "test"]:
        for score in each.scores:
            sweeps = set(_loops_over_one_set(score, each)).intersection(score.varies).difference(each.use.site.loops)
            sweeps |= set(_loops_over_one_set(score, each)).intersection(_new_weights(program, each))
            made = [choice for choice in choices if score in choice.scores]
            choice = next((x for x in made if sweeps or (score.curve and not x.by_value)), None)
            if choice and not program.untouched_sets(each, choice):
                yield Leak(
                    "LK201",
                    "error",
                    f"the score on {test_set(each)} picks an epoch or a setting, so the best score is partly luck",
                    f"pick it on a validation set, then score {test_set(each)} once",
                    (score.site, f"scored on {test_set(each)} for each candidate", "score"),
                    [(choice.site, "the best is picked here", "choice")],
                    [each],
                )
                return


def _new_weights(program: Program, evaluation: Evaluation) -> Iterator[Loop]:
    """The loops around a prediction that count epochs or load checkpoints, and leave its rows as they are."""
    site, reloads = evaluation.use.site, [each.site.loops[-1] for each in program.all(FreshWeights)]
    for loop in [loop for loop in site.loops if loop not in evaluation.marks and not loop.called_folds]:
        if (loop.listing and loop in reloads) or _counts_epochs(loop):
            yield loop


def _counts_epochs(loop: Loop) -> bool:
    return any(names.matches("epochs", name) for name in loop.names)


def _thresholds_from_labels(program: Program) -> Iterator[Leak]:
    """`distance > percentile(distance, 100 * (1 - y_test.mean()))`"""
    for each in [each for each in program.held_out if each.role == "test"]:
        for cut in [score.threshold for score in each.scores if score.threshold][:1]:
            yield Leak(
                "LK201",
                "warning",
                f"the labels of {test_set(each)} set the threshold, which new data cannot do, so the score is inflated",
                f"set the threshold on {training_set(each)} or on a validation set",
                (cut.site, "computed from the held-out labels", "statistic"),
                split_and_score(each),
            )


def _test_set(program: Program, evaluation: Evaluation) -> Hashable:
    def same(kept: Filter) -> Hashable:
        # Each run of one backtest goes through the same rows.
        made = program.evidence.filters.get(kept)
        return made.site.spot if made and made.site.loops and isinstance(kept, Span) else kept

    def known(filters: frozenset[Filter]) -> Hashable:
        return frozenset(same(kept) for kept in filters if kept in evaluation.filters or not isinstance(kept, SomeRows))

    if evaluation.filters:
        return frozenset(known(filters) for _, filters in evaluation.rows)
    return frozenset((source, known(filters)) for source, filters in evaluation.rows)


def _search_on_test(evaluation: Evaluation) -> Fit | None:
    fit = evaluation.fit
    if not fit or not evaluation.scores or not evaluation.set_aside or evaluation.role == "validation":
        return None
    searches = [fit] if fit.search else events(fit.settings, Fit)
    if evaluation.in_folds and not fit.search:
        return None  # cross-validating a search's winner is no test set's figure
    return next((search for search in searches if evaluation.surely_within(search.features.rows)), None)


def _searched(search: Fit, evaluation: Evaluation) -> Leak:
    held = test_set(evaluation)
    return Leak(
        "LK201",
        "error",
        f"`{search.what}` chooses its settings with {held} in sight, so the score on those rows is inflated",
        f"fit `{search.what}` on the training rows only, and score its winner once on {held}",
        (search.site, f"searched on {quoted(search.features.name, 'rows that include the test set')}", "fit"),
        split_and_score(evaluation),
        [evaluation],
    )


def _candidate(score: Score, evaluation: Evaluation) -> Hashable:
    """Equal for scores of one model with the same settings and features."""

    def one(fit: Fit) -> Hashable:
        first = fit.chain()[0]
        features = first.features
        # A search and its winner, fitted again, are one model.
        identity = next((search.identity for search in events(first.settings, Fit)), first.identity)
        steps = [each for each in events(features.columns.marks, Learned) if each.kind != "vocabulary"]
        copies = [*events(features.history, Copies), *events(features.columns.marks, Transformed)]
        columns = frozenset(features.columns.named), features.columns.dropped
        made_by = [each.identity or each.site.spot for each in steps] + [each.site.spot for each in copies]
        return identity, columns, frozenset(made_by)

    own = [use for use in score.uses if sources(use.data.rows) & sources(evaluation.rows)]
    return frozenset(one(use.fit) for use in own if use.fit and evaluation.meets(use.site))


def _task(evaluation: Evaluation) -> Hashable:
    """Models of different targets do not compete."""
    fit = evaluation.fit
    if fit and reproduces(fit):
        return _REPRODUCING
    return fit.target.columns.only_name if fit and fit.target else None


def _sweep(score: Score, evaluation: Evaluation) -> bool:
    """Whether a loop around this score changes the model but not the test rows."""
    assert evaluation.fit
    # A loop over the batches of training rows goes on with one model.
    batches = evaluation.fit.features.history if evaluation.fit.keeps_weights else frozenset()
    refits = {loop for loop in evaluation.fit.site.loops if loop not in batches}
    if evaluation.fit.forward_pass:
        refits = refits.intersection(evaluation.fit.born.loops)  # and so does a loop over epochs
    # A counter more often picks a column or a batch of the predictions, or divides their sum, than it is a threshold.
    varies = {x for x in score.site.loops if x in score.varies and not x.counts}
    # What is drawn at random differs in each pass too, but then the passes are repeats.
    features = evaluation.marks - {x for x in refits if x.counts and Flag.SCATTERED in evaluation.marks}
    varies |= {x for x in refits if x in evaluation.fit.settings | features}
    around = _loops_over_one_set(score, evaluation)
    # The candidates may have been fitted in an earlier loop.
    collected = any(loop not in score.site.loops for loop in refits & evaluation.fit.settings)
    collected &= not evaluation.fit.forward_pass  # that loop more often builds the layers of one network
    return any(loop in varies or collected for loop in around)


def _loops_over_one_set(score: Score, evaluation: Evaluation) -> list[Loop]:
    target = evaluation.fit.target if evaluation.fit else None
    # A loop that changes the rows, the target or the metric tries no rival.
    other_task = evaluation.use.data.history | score.settings
    other_task |= target.columns.marks | target.history if target else frozenset()
    return [loop for loop in score.site.loops if not loop.folds and loop not in other_task]


def _rival(scored: list[Scored]) -> tuple[Scored, Scored] | None:
    """The first two scores of different candidates for one task."""
    seen: dict[Hashable, Scored] = {}
    for score, evaluation in scored:
        if evaluation.fit and evaluation.fit.identity is None:
            continue  # it may only wrap one of the others
        candidate = _candidate(score, evaluation)
        for known, (earlier, its) in seen.items():
            tasks = {_task(evaluation), _task(its)} - {None}
            is_one_task = len(tasks) < 2 and (_REPRODUCING not in tasks or _task(evaluation) == _task(its))
            is_one_task = is_one_task and _are_comparable((earlier, its), (score, evaluation))
            if known != candidate and is_one_task and agree(its.conditions, evaluation.conditions):
                return (earlier, its), (score, evaluation)
        seen.setdefault(candidate, (score, evaluation))
    return None


def _are_comparable(*pair: Scored) -> bool:
    """An accuracy ranks no model against another's squared error, and the two ends of an interval are no rivals."""
    of_numbers = [names.matches("metrics-of-numbers", score.what) for score, _ in pair]
    of_classes = [names.matches("metrics-of-classes", score.what) for score, _ in pair]
    are_quantiles = all(each.fit and each.fit.loss == "quantile" for _, each in pair)
    return not (any(of_numbers) and any(of_classes)) and not are_quantiles


def _decides(choice: Choice, involved: list[Scored]) -> bool:
    if choice.by_tuner or _rival(involved):
        return True
    for score, evaluation in involved:
        assert evaluation.fit
        refits = evaluation.fit.site.loops
        around = _loops_over_one_set(score, evaluation)
        retrains = any(
            x in refits or x in score.varies or (_counts_epochs(x) and x in choice.site.loops) for x in around
        )
        # Keeping the best of several random splits is a choice too.
        redraws = any(loop.counts and loop in refits and loop in choice.site.loops for loop in score.site.loops)
        if score.curve or _sweep(score, evaluation) or retrains or (redraws and evaluation.mixed_at()):
            return True
    return False


def _chosen(program: Program, choices: list[Choice], scored: list[Scored]) -> Leak | None:
    for choice in choices:
        chosen = set(choice.scores)
        # The highest point of a curve is a metric of its own.
        involved = [pair for pair in scored if pair[0] in chosen and not (pair[0].curve and choice.by_value)]
        involved = [pair for pair in involved if not pair[1].in_folds or _is_within_fold(choice, pair[1])]
        if not involved or not _decides(choice, involved):
            continue
        score, evaluation = involved[0]
        if _is_harmless(program, choice, evaluation) or _is_end_of_range(choice, choices, involved):
            continue
        held = test_set(evaluation)
        return Leak(
            "LK201",
            "note" if _is_only_logged(program, choice, scored) else "error",
            f"the score on {held} drives a choice and no untouched set follows, so the best score is partly luck",
            f"choose on a validation set or by cross-validation on {training_set(evaluation)}, then score {held} once",
            (score.site, f"scored on {held} for each candidate", "score"),
            [(choice.site, "the best is picked here", "choice"), split_and_score(evaluation)[0]],
            [each for _, each in scored],
        )
    return None


def _is_harmless(program: Program, choice: Choice, evaluation: Evaluation) -> bool:
    return bool(program.untouched_sets(evaluation, choice)) or _may_go_by_validation(program, choice, evaluation)


def _may_go_by_validation(program: Program, choice: Choice, evaluation: Evaluation) -> bool:
    """A table holds each candidate's validation and test scores, and which column picks was not followed."""
    beside = (x for x in program.held_out if x.role == "validation" and x.fit is evaluation.fit)
    return not choice.by_test_column and any(not set(each.scores).isdisjoint(choice.scores) for each in beside)


def _is_end_of_range(choice: Choice, choices: list[Choice], involved: list[Scored]) -> bool:
    """`print(min(scores), max(scores))` gives the spread of repeats."""
    ends = {x.what for x in choices if x.site.statement == choice.site.statement and x.scores == choice.scores}
    return choice.by_value and {"min", "max"} <= ends and not _rival(involved) and not _sweep(*involved[0])


def _is_fallback(program: Program, evaluation: Evaluation) -> bool:
    """`loader = test if validation is None else validation`, and nothing shows that there is none."""
    if not any(isinstance(x, Equals) and x.holds and x.value in (None, 0) for x in evaluation.conditions):
        return False
    own = {score.site.statement for score in evaluation.scores}
    others = (x for x in program.held_out if x.role == "validation" and any(s.site.statement in own for s in x.scores))
    return not all(agree(each.conditions, evaluation.conditions) for each in others)


def _is_within_fold(choice: Choice, evaluation: Evaluation) -> bool:
    """Whether the choice is made again in each fold, among scores of that fold alone."""
    around = [loop for loop in evaluation.use.site.loops if loop.folds or loop in evaluation.use.data.history][:1]
    inner = [loop for loop in evaluation.use.site.loops if loop not in evaluation.use.data.history and not loop.folds]
    refits = set(evaluation.fit.site.loops if evaluation.fit else ())
    cuts = refits.intersection(evaluation.use.site.loops, evaluation.use.data.history)
    is_per_fold = bool(around) and cuts.union(around) <= set(choice.site.loops)
    later = choice.site.loops[choice.site.loops.index(around[0]) + 1 :] if is_per_fold else ()
    return is_per_fold and (any(each.is_log for each in choice.scores) or any(loop in inner for loop in later))


def _is_only_logged(program: Program, choice: Choice, scored: list[Scored]) -> bool:
    """A tuner's scores are its log, unless the program scores the winner there again or calls them test scores."""
    if not choice.by_tuner or any(score.is_log or score.site.time > choice.site.time for score, _ in scored):
        return False
    return not any(names.set_role(report.what) == "test" for report in program.reports[choice])


def _repeated(program: Program, choices: list[Choice], scored: list[Scored]) -> Leak | None:
    rivals = _rival(scored)
    swept = next((pair for pair in scored if _sweep(*pair)), None)
    if swept and (not rivals or swept[0].site.time < rivals[1][0].site.time):
        rivals = (swept, swept)
    if not rivals:
        return None
    (first, _), (second, evaluation) = rivals
    # These rows are either followed by an untouched set, or are that set for a choice on other rows.
    others = [each for each in program.held_out if each.fit is evaluation.fit]
    picks = ((each, x) for each in others for x in choices if not set(each.scores).isdisjoint(x.scores))
    if program.untouched_sets(evaluation, second.site) or any(evaluation in program.untouched_sets(*x) for x in picks):
        return None
    if any(_is_harmless(program, choice, evaluation) for choice in choices if second in choice.scores):
        return None
    held = test_set(evaluation)
    return Leak(
        "LK203",
        "warning" if _is_tuning(program, scored, swept) else "note",
        f"several models or settings are scored on {held}, so the best of those scores is partly luck",
        f"compare on a validation set or by cross-validation on {training_set(evaluation)}, then score {held} once",
        (second.site, "another candidate is scored on the same rows", "score"),
        [(first.site, "the first is scored here", "score"), split_and_score(evaluation)[0]],
        [each for _, each in scored],
    )


def _is_tuning(program: Program, scored: list[Scored], swept: Scored | None) -> bool:
    """A sweep over settings, unlike a few models side by side, or a log of epochs beside a validation set's."""
    fits = {each.fit for _, each in scored if each.fit and each.fit.keeps_weights}
    if any(each.role == "validation" and each.scores and each.fit in fits for each in program.evaluations):
        return False
    # One model's score by stage or threshold, if it is only plotted, is a curve.
    is_curve = swept and swept[0].varies and {x.channel for x in program.reports[swept[0]]} == {"plotted"}
    return bool(swept and not is_curve) or len({_candidate(*pair) for pair in scored}) > _A_FEW
