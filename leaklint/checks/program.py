"""One run of a trace, prepared for the rules."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import TypeVar

from leaklint.checks.evaluations import Evaluation, last_side
from leaklint.checks.evidence import Evidence
from leaklint.facts.conditions import agree
from leaklint.facts.rows import Filter, Relation, Rows, Side, Source, common_filters, contains, relation, sides, sources
from leaklint.facts.sites import Fact, Site
from leaklint.facts.trace import Choice, Fit, Learned, Reported, Run, Score, Use, WeightsUpdated, WrongSet
from leaklint.models import names

AnyFact = TypeVar("AnyFact", bound=Fact)


class Program:
    def __init__(self, run: Run, evidence: Evidence) -> None:
        self.run, self.evidence, self.config = run, evidence, evidence.config
        self.fits = self.all(Fit)
        is_test = run.function and names.matches("unit-tests", run.function)
        self.unit_tests = run.function.rpartition("::")[0] if run.function and is_test else None  # their file
        # A hand-written training loop learns at its optimiser's step.
        self.shown_at = {update.fit.site: update.site for update in self.all(WeightsUpdated)}
        self.reports: defaultdict[object, list[Reported]] = defaultdict(list)  # by figure
        for report in self.all(Reported):
            for figure in report.figures:
                self.reports[figure].append(report)
        scores: defaultdict[Use, list[Score]] = defaultdict(list)
        # What an assertion scores or compares is neither reported nor chosen.
        for score in [score for score in self.all(Score) if not score.site.asserted]:
            for use in _labelled(score.uses):
                scores[use] += [score] if score.site.can_meet(use.site) else []
        uses = {
            use if use.how != "escape" else (use.data.rows, use.data.columns.marks): use for use in self.all(Use)[::-1]
        }
        ordered = sorted([*reversed(uses.values()), *scores], key=lambda use: use.how == "escape")
        training = {fit.forward_pass for fit in self.fits}
        self.evaluations = [
            Evaluation(use, scores.get(use, []), evidence)
            for use in dict.fromkeys(ordered)
            if use.data.rows and use not in training and (not use.fit or use.fit.site.can_meet(use.site))
        ]
        self.evaluations = [each for each in self.evaluations if not self._takes_wrong_arm(each)]
        seen = {x for each in self.evaluations if each.fit and each.held_out for x in common_filters(each.rows)}
        # Rows that merely leave the program's sight count only where no model is seen to use them.
        self.held_out = [x for x in self.evaluations if x.held_out and (x.fit or not x.filters or x.filters - seen)]
        self.held_out = [each for each in self.held_out if not self._is_mere_part(each)]

    def _takes_wrong_arm(self, evaluation: Evaluation) -> bool:
        """A helper loads either set, by a test that was not followed. Each call gets the one that it is made for."""
        fit, use = evaluation.fit, evaluation.use
        if not fit or not evaluation.conditions:
            return False
        uses = ((each.use.site, each.use.data) for each in self.evaluations)
        fits = ((each.site, each.features) for each in self.fits)
        for site, data, others in ((fit.site, fit.features, fits), (use.site, use.data, uses)):
            wanted = names.set_role(data.name)
            if wanted and self.evidence.first_role(data.rows) not in (None, wanted):
                twins = (x for other, x in others if other.spot == site.spot and not other.can_meet(site))
                if any(self.evidence.first_role(each.rows) == wanted for each in twins):
                    return True
        return False

    def _is_mere_part(self, evaluation: Evaluation) -> bool:
        """A split also serves to draw a sample, or to cut a table into files. Then nothing takes the training side."""
        if evaluation.use.how != "escape" or not (split := evaluation.split):
            return False
        if not split.folds and evaluation.role in ("test", "validation"):
            return False
        return Side(split, 0) not in self._filters_taken

    @cached_property
    def _filters_taken(self) -> set[Filter]:
        """Those of all the rows that something uses or learns from."""
        taken = [fact.data.rows for fact in self.run.facts if isinstance(fact, Use | Learned)]
        taken += [fit.features.rows for fit in self.fits]
        return {each for rows in taken for part in rows for each in part.filters}

    @cached_property
    def scored_sets(self) -> set[Rows]:
        """The held-out rows that a model is scored on, other than folds."""
        return {x.rows for x in self.evaluations if x.fit and x.scores and x.held_out and not x.in_folds}

    @cached_property
    def unscored_files(self) -> set[Rows]:
        """The test files that a model only predicts."""
        predicted = (x for x in self.evaluations if x.fit and x.role == "test" and not x.measured)
        return {x.rows for x in predicted if not x.filters and x.relation is Relation.DISJOINT}

    @cached_property
    def folded_in_order(self) -> dict[Source, Site]:
        """Where the rows of a source go through folds that move forward in time."""
        folds = [(x, x.split) for x in self.evaluations if x.split and x.split.folds and x.split.ordered]
        return {source: split.site for x, split in folds if not split.grouped for source in sources(x.rows)}

    @cached_property
    def generators(self) -> set[Fit]:
        """Models whose predictions are in both the features and the target of another. They made its data."""
        shared = (fit.features.columns.marks & fit.target.columns.marks for fit in self.fits if fit.target)
        return {mark.fit for marks in shared for mark in marks if isinstance(mark, Use) and mark.fit}

    def all(self, kind: type[AnyFact]) -> list[AnyFact]:
        return [fact for fact in self.run.facts if isinstance(fact, kind)]

    def choices(self) -> list[Choice]:
        """A best score that is only plotted chooses nothing."""
        steering = frozenset().union(*(fit.settings for fit in self.fits))
        return [
            choice
            for choice in self.all(Choice)
            if not choice.site.asserted
            and (
                choice in steering or {report.channel for report in self.reports[choice]} - {"displayed"} != {"plotted"}
            )
        ]

    def untouched_sets(self, used: Evaluation, after: Site | Choice) -> list[Evaluation]:
        """Other held-out rows that score the same work, and had no part in what `used` decided."""
        time = after.site.time if isinstance(after, Choice) else after.time

        def follows(final: Evaluation) -> bool:
            if not final.scores:
                # Rows that were cut from labelled ones and then predicted are scored, if only by code out of sight.
                is_predicted = final.fit and final.filters and final.use.how == "predict" and final.role == "test"
                return bool(is_predicted) and final.use.site.time > time
            # Each candidate may be scored there before the pick: `if acc > best: best_test = test_acc`.
            is_beside = isinstance(after, Choice) and set(final.scores).isdisjoint(after.scores)
            is_outer = final.split is not None and Side(final.split, 0) in common_filters(used.rows)
            return final.scores[-1].site.time > time or (is_beside and (final.fit is used.fit or is_outer))

        return [each for each in self.held_out if follows(each) and _is_untouched(each, used)]

    def doubts_overlap(self, fit: Fit, evaluation: Evaluation) -> bool:
        """Two sets also seem to meet when the step that parts them was lost. A blurred trail needs a further sign."""
        fitted, scored = fit.features.rows, evaluation.rows
        if not evaluation.is_blurred or scored < fitted:
            return False  # the scored rows were appended to the others
        if not contains(fitted, scored):
            # Two splits may be one, and a training set that seems to lie within a test set was cut from it unseen.
            is_inside = contains(scored, fitted) and self.evidence.role(fitted) == "train"
            return is_inside or (evaluation.is_gathered and bool(sides(fitted)))
        if fitted == scored and not (_is_held_out_by_origin(fit) or self.evidence.is_called_test_by_caller(fitted)):
            return True  # only a name further down the trail says so, and a helper calls all that it scores `test`
        return self.evidence.is_called_both(fitted)

    def earlier_slips(self, evaluation: Evaluation) -> list[WrongSet]:
        """Where the script that saved the sets took one for the other. That script's own check reports it there too."""
        slips = self.evidence.served if evaluation.measured and evaluation.rows == evaluation.trained_on else []
        return [each for each in slips if each.site.script != evaluation.scored_at.script]

    def updates_weights(self, fit: Fit) -> bool:
        """A gradient alone may serve an attack or a saliency map."""
        return not fit.forward_pass or fit.site in self.shown_at

    def is_saved(self, fit: Fit) -> bool:
        return any(report.channel in ("saved", "tracked") for report in self.reports[fit.state])


def _labelled(uses: tuple[Use, ...]) -> list[Use]:
    """Predictions for a test file are stored with those for the training file's folds. Only the latter have labels."""
    files = [{(source.role, bool(filters)) for source, filters in use.data.rows} for use in uses]
    has_folds = any(use.site.loops and own == {("train", True)} for use, own in zip(uses, files, strict=True))
    return [use for use, own in zip(uses, files, strict=True) if not (has_folds and own == {("test", False)})]


def _is_held_out_by_origin(fit: Fit) -> bool:
    """Whether a split, a file's name or the very argument of the fit says that its rows are held out."""
    rows, side = fit.features.rows, last_side(fit.features.rows)
    roles = {names.set_role(fit.features.name), *(source.role for source in sources(rows))}
    return bool(side and side.side) or not roles.isdisjoint(("test", "validation"))


def _is_untouched(final: Evaluation, used: Evaluation) -> bool:
    if final.role == "validation" or relation(final.rows, used.rows) is Relation.OVERLAP:
        return False
    if (final.filters and final.filters == used.filters) or not agree(final.conditions, used.conditions):
        return False
    if final.split and final.in_folds and Side(final.split, 0) not in common_filters(used.rows):
        return False  # only an outer fold is new to a choice
    own = sources(final.trained_on | final.rows)
    unrelated = own.isdisjoint(sources(used.trained_on)) and all(source.kind != "unknown" for source in own)
    return not (final.fit and unrelated)
