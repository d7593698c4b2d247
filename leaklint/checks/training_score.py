"""LK503: a supervised model is scored on its training rows, and nothing is scored on held-out rows."""

from collections.abc import Iterator

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.program import Program
from leaklint.checks.trained_on_test import loaded_twice
from leaklint.checks.wording import Leak, quoted
from leaklint.facts.marks import Collected, events
from leaklint.facts.rows import contains, known
from leaklint.facts.trace import Fit, Score, UnseenScore
from leaklint.models import names


def check(program: Program) -> Iterator[Leak]:
    if not program.run.complete or _validates_out_of_sight(program) or any(loaded_twice(program)):
        return
    measured = [each for each in program.evaluations if each.measured]
    if any(
        each.set_aside or not (contains(each.trained_on, each.rows) and each.surely_within(each.trained_on))
        for each in measured
    ):
        return
    if any(program.is_saved(fit) for each in measured for fit in each.fits):
        return  # a later stage may score it
    for evaluation in measured:
        fit = evaluation.fit
        if fit and fit.supervised and not fit.baseline and evaluation.scores and _is_plain(program, fit, evaluation):
            yield Leak(
                "LK503",
                "note",
                f"`{fit.what}` is scored on its training rows and nowhere else, which says little about new data",
                f"hold out a part of {quoted(fit.features.name, 'the rows')} and score that, or cross-validate",
                (evaluation.scored_at, "a training score", "score"),
                [(fit.site, "fitted on the same rows", "fit")],
                [evaluation],
            )
            return


def _is_plain(program: Program, fit: Fit, evaluation: Evaluation) -> bool:
    """A score inside a hand-written loop is its log, and rows that are also called held out were parted unseen."""
    if (fit.forward_pass or not fit.kind) and not set(fit.site.loops).isdisjoint(evaluation.use.site.loops):
        return False
    if names.matches("inference-models", fit.kind) and not any(score.what for score in evaluation.scores):
        return False
    if evaluation.is_gathered and not events(evaluation.history, Collected):
        return False  # `parts[0]` and `parts[1]` were made by different passes of a loop
    return evaluation.rows == evaluation.trained_on or not program.evidence.is_called_both(evaluation.trained_on)


def _validates_out_of_sight(program: Program) -> bool:
    """Whether a library, an assertion or predictions of unknown origin may have scored held-out rows."""
    for unseen in program.all(UnseenScore):
        parts = [part for sample in unseen.data for part in sample.rows]
        if len({source for source, _ in parts}) != 1 or any(x.role == "test" or known(filters) for x, filters in parts):
            return True
    return any(score.site.asserted for score in program.all(Score))
