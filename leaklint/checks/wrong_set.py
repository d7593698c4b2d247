"""LK502, where the program itself takes the training set for a held-out one."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks import trained_on_test
from leaklint.checks.evaluations import Evaluation
from leaklint.checks.program import Program
from leaklint.checks.wording import Leak
from leaklint.facts.trace import WrongSet


def check(program: Program) -> Iterator[Leak]:
    slips = program.all(WrongSet)
    # Where the trail from the rows to their score is whole, that tells more.
    for slip in slips if slips and not any(x.severity != "note" for x in trained_on_test.check(program)) else ():
        yield Leak(
            "LK502",
            "warning",
            f"`{slip.what}` is made of `{slip.given}`, not of `{slip.spare}`, so a score on it is a training score",
            f"pass `{slip.spare}` here",
            (slip.site, "these are the training rows", "evidence"),
            spoils=[each for each in program.evaluations if _scores_training_rows(each, slip)],
        )


def _scores_training_rows(evaluation: Evaluation, slip: WrongSet) -> bool:
    is_later = evaluation.use.site.time > slip.site.time
    return is_later and evaluation.measured and evaluation.rows == evaluation.trained_on
