"""LK501: copies of rows land on both sides of a split, or the hard rows are dropped before it."""

from collections.abc import Iterator

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.program import Program
from leaklint.checks.remedies import learn_from_training
from leaklint.checks.wording import Leak, other_splits, split_and_score, test_set
from leaklint.facts.marks import Collected, Copies, OnePerKey, Thinned, events
from leaklint.facts.rows import contains


def check(program: Program) -> Iterator[Leak]:
    reached: dict[int, list[tuple[Copies | Thinned, Evaluation]]] = {}
    for evaluation in program.held_out:
        history = evaluation.history & evaluation.use.data.history
        steps: list[Copies | Thinned] = [*events(history, Copies), *events(history, Thinned)]
        for copies in steps:
            if _on_both_sides(copies, evaluation):
                reached.setdefault(copies.site.spot, []).append((copies, evaluation))
    for pairs in reached.values():
        copies, evaluation = pairs[0]
        help = "split first, and resample the training rows only"
        if evaluation.in_folds:
            help = "resample inside each fold, for example as a step of an imbalanced-learn Pipeline"
        fault = f"rows are copied before the split, so twins of training rows are in {test_set(evaluation)}"
        label = "copies are made here"
        if isinstance(copies, Thinned):
            fault = f"`{copies.what}` runs before the split, so it picks {test_set(evaluation)} by their labels"
            label = "rows are picked by label and neighbours here"
        yield Leak(
            "LK501",
            "error",
            f"{fault} and the score is inflated",
            help,
            (copies.site, label, "resample"),
            [*split_and_score(evaluation), *other_splits(each for _, each in pairs)],
            [each for _, each in pairs],
            remedy=learn_from_training([copies.site], (each for _, each in pairs), program.evidence),
            is_inferred=isinstance(copies, Copies) and copies.inferred,
        )


def _on_both_sides(copies: Copies | Thinned, evaluation: Evaluation) -> bool:
    if not evaluation.split_at or evaluation.split_at.time <= copies.site.time or evaluation.is_private_to(copies.site):
        return False
    if isinstance(copies, Copies) and any(
        x.site.time > copies.site.time for x in events(evaluation.history, OnePerKey)
    ):
        return False  # duplicates were dropped again
    if isinstance(copies, Copies) and evaluation.by_value:
        return False  # a copy has its original's value, and so its side
    if isinstance(copies, Copies) and copies.drawn and _is_within_sample(copies, evaluation):
        return False
    if isinstance(copies, Copies) and evaluation.split and evaluation.split.grouped:
        return False  # a copy is in the group of its original
    if evaluation.fit:
        return copies in evaluation.fit.features.history
    return not contains(evaluation.rows, copies.rows)


def _is_within_sample(copies: Copies, evaluation: Evaluation) -> bool:
    """Whether each pass of a loop makes one sample of all that it draws."""
    gathered = [each for each in events(evaluation.history, Collected) if each.loop in copies.site.loops]
    return bool(gathered) and not any(each.several for each in gathered)
