"""LK303: the label reaches further ahead than the gap that an ordered split leaves."""

from collections.abc import Iterator

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.program import Program
from leaklint.checks.wording import Leak, test_set
from leaklint.facts.marks import Timed, events
from leaklint.facts.rows import Span, Where, common_filters, known, opposite
from leaklint.models import names


def check(program: Program) -> Iterator[Leak]:
    for evaluation in program.held_out:
        if not (evaluation.fit and evaluation.fit.target and evaluation.split_at and evaluation.measured):
            continue
        label = max(events(evaluation.fit.target.columns.marks, Timed), key=lambda each: each.horizon, default=None)
        gap = _gap(evaluation) if label and not evaluation.mixed_at() else None
        # The last training label is known `horizon` rows on, and the first held-out row comes `gap + 1` rows on.
        if label and gap is not None and label.horizon > gap + 1:
            rows, held = label.horizon, test_set(evaluation)
            yield Leak(
                "LK303",
                "warning",
                f"the label looks {rows} rows ahead, so the last training labels tell what happens in {held}",
                f"pass `gap={rows}` to the splitter"
                if evaluation.in_folds
                else f"leave out the {rows} rows before {held}",
                (evaluation.split_at, f"leaves a gap of {gap} rows" if gap else "leaves no gap", "split"),
                [
                    (label.site, f"the label reaches {rows} rows ahead", "evidence"),
                    (evaluation.scored_at, "scored here", "score"),
                ],
                [evaluation],
            )


def _gap(evaluation: Evaluation) -> int | None:
    """The rows between the two sides of a split in time order, if that is known."""
    trained, scored = common_filters(evaluation.trained_on), common_filters(evaluation.rows)
    if len(known(trained - scored)) != 1 or trained - scored != known(trained - scored):
        return None  # the training rows were cut again, maybe to make the gap
    if evaluation.split:
        return evaluation.split.gap if evaluation.by_position else None
    (kept,) = trained - scored
    by_date = isinstance(kept, Where) and kept.comparison in ("<", "<=") and names.is_time(str(kept.subject))
    is_head = isinstance(kept, Span) and kept.start is None
    return 0 if (by_date or is_head) and opposite(kept) in scored else None
