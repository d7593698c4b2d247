"""LK202: training stops or checkpoints on the rows whose score is then reported."""

from collections.abc import Iterator

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.program import Program
from leaklint.checks.remedies import StopOnValidation
from leaklint.checks.wording import Leak, split_and_score, test_set, training_set
from leaklint.facts.rows import contains, overlap


def check(program: Program) -> Iterator[Leak]:
    for evaluation in sorted(program.held_out, key=lambda each: not each.scores):
        if not evaluation.fit or not evaluation.reported or evaluation.role == "validation":
            continue
        for fit in evaluation.fits:
            if not any(contains(evaluation.rows, watched.rows) for watched in fit.stops_on):
                continue
            if not program.untouched_sets(evaluation, fit.site):
                held = test_set(evaluation)
                yield Leak(
                    "LK202",
                    "error" if any(map(_is_claimed, _on_same_rows(program, evaluation))) else "note",
                    f"`{fit.what}` stops or checkpoints by its score on {held}, so that score is inflated",
                    f"stop on a validation set cut from {training_set(evaluation)}, and keep {held} for the end",
                    (fit.site, f"stops on {held}", "fit"),
                    split_and_score(evaluation),
                    [evaluation],
                    remedy=StopOnValidation(fit.site, evaluation.split_at),
                )


def _on_same_rows(program: Program, watched: Evaluation) -> list[Evaluation]:
    return [each for each in program.held_out if each.fit is watched.fit and overlap(each.rows, watched.rows)]


def _is_claimed(evaluation: Evaluation) -> bool:
    """Whether more than the training log shows how the model does on these rows."""
    return bool(evaluation.scores) or evaluation.use.how == "predict"
