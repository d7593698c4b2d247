"""LK502 and LK201, where the program's own names say that it takes one set for another."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks import early_stopping, reuse, trained_on_test
from leaklint.checks.evaluations import Evaluation
from leaklint.checks.links import stands
from leaklint.checks.program import Program
from leaklint.checks.wording import Leak
from leaklint.facts.rows import contains
from leaklint.facts.trace import NamedChoice, Slip, WrongSet
from leaklint.models import names

_INFLATED = "so its figures are training scores"
# What is wrong, and what stands at that place.
_WORDING: dict[Slip, tuple[str, str]] = {
    "serves": (f"`{{what}}` gets its rows from `{{given}}`{{instead}}, {_INFLATED}", "these are the training rows"),
    "scores": (f"`{{what}}` scores `{{given}}`{{instead}}, {_INFLATED}", "these are the training rows"),
    "repeats": (f"`{{what}}` is made just like the training set, {_INFLATED}", "this asks for the training rows"),
    "joins": ("`{what}` also serves `{given}`, so the scores on that set are inflated", "these rows are held out"),
    "trains": ("`{what}` gets `{given}`{instead}, so the model learns the held-out rows", "these rows are held out"),
    "validates": ("`{what}` serves `{given}`{instead}, so the test rows drive its choices", "these are the test rows"),
}


def check(program: Program) -> Iterator[Leak]:
    slips = [each for each in program.all(WrongSet) if not _is_cut_later(program, each)]
    slips += (slip for each in program.evaluations for slip in program.earlier_slips(each))
    choosing = [each for each in slips if each.slip == "validates"]
    # Where the trail from the rows to their score is whole, that tells more.
    others = [each for each in slips if each not in choosing]
    if others and not stands(program, trained_on_test.check(program)):
        # The features and the labels of one set are one slip.
        firsts = {(each.slip, each.what, each.site.path): each for each in reversed(others)}
        yield from (_leak(program, each, "LK502") for each in firsts.values())
    picks = program.all(NamedChoice)
    chooses = choosing and (picks or program.choices() or any(fit.stops_on for fit in program.fits))
    leaks = [_leak(program, each, "LK201") for each in choosing if chooses]
    leaks += [_picked(program, each) for each in picks if _is_by_unseen_test_score(program, each)][:1]
    if leaks and not stands(program, (*reuse.check(program), *early_stopping.check(program))):
        yield from leaks


def _is_by_unseen_test_score(program: Program, pick: NamedChoice) -> bool:
    """Where it is known what a figure scores, its name does not count."""
    scored = [each for each in program.evaluations if not set(each.scores).isdisjoint(pick.scores)]
    is_followed = any((each.fit and each.held_out) or each.role in ("train", "validation") for each in scored)
    return pick.role == "test" and not is_followed


def _picked(program: Program, pick: NamedChoice) -> Leak:
    return Leak(
        "LK201",
        "warning",
        f"the best epoch is picked by `{pick.what}`, a score on the test set, so that score is partly luck",
        "pick the epoch on a validation set, then score the test set once",
        (pick.site, "the best is picked here", "choice"),
        spoils=[each for each in program.evaluations if not set(each.scores).isdisjoint(pick.scores)],
        needs_trail=False,
    )


def _is_cut_later(program: Program, slip: WrongSet) -> bool:
    """`val_set = Birds(root, "train")` only differs in its augmentation, if a split of these rows follows."""
    role = names.set_role(slip.what)
    named = (part for part, roles in program.evidence.roles.items() if role in roles or role == "validation")
    return any(part not in slip.rows and contains(slip.rows, frozenset((part,))) for part in named)


def _leak(program: Program, slip: WrongSet, code: str) -> Leak:
    message, label = _WORDING[slip.slip]
    instead = f", not `{slip.spare}`" if slip.spare not in ("", slip.what) else ""
    remedy = f"leave `{slip.given}` out here" if slip.slip == "joins" else "take the held-out part here"
    return Leak(
        code,
        "warning",
        message.format(what=slip.what, given=slip.given, instead=instead),
        f"use `{slip.spare}` here" if slip.spare else remedy,
        (slip.site, label, "evidence"),
        spoils=[each for each in program.evaluations if each.measured and _is_spoiled(each, slip)],
        needs_trail=False,
    )


def _is_spoiled(evaluation: Evaluation, slip: WrongSet) -> bool:
    if slip.uses:
        return evaluation.use in slip.uses
    if evaluation.use.site.time < slip.site.time:
        return False
    if slip.slip in ("serves", "repeats"):
        return evaluation.rows == evaluation.trained_on
    return evaluation.role == ("test" if slip.slip == "validates" else names.set_role(slip.given))
