"""LK502, where the program itself takes the training set for a held-out one."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks import trained_on_test
from leaklint.checks.evaluations import Evaluation
from leaklint.checks.links import weigh
from leaklint.checks.program import Program
from leaklint.checks.wording import Leak
from leaklint.facts.trace import WrongSet


def check(program: Program) -> Iterator[Leak]:
    slips = program.all(WrongSet)
    # Where the trail from the rows to their score is whole, that tells more.
    followed = weigh(program, trained_on_test.check(program))[0] if slips else []
    for slip in slips if all(each.severity == "note" for each in followed) else ():
        does = "scores" if slip.uses else "serves"
        yield Leak(
            "LK502",
            "warning",
            f"`{slip.what}` {does} `{slip.given}`, not `{slip.spare}`, so its figures are training scores",
            f"use `{slip.spare}` here",
            (slip.site, "these are the training rows", "evidence"),
            spoils=[each for each in program.evaluations if _scores_training_rows(each, slip)],
            needs_trail=False,
        )


def _scores_training_rows(evaluation: Evaluation, slip: WrongSet) -> bool:
    is_later = evaluation.use.site.time > slip.site.time
    is_same = is_later and evaluation.rows == evaluation.trained_on
    return evaluation.measured and (evaluation.use in slip.uses if slip.uses else is_same)
