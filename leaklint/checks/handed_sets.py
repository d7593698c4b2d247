"""LK502, where the sets that the program hands on as its training and held-out sets share rows."""

from __future__ import annotations

from collections.abc import Iterator

from leaklint.checks import trained_on_test
from leaklint.checks.evaluations import last_side
from leaklint.checks.links import stands
from leaklint.checks.program import Program
from leaklint.checks.wording import Leak, quoted
from leaklint.facts.marks import Collected, Timed, Unread, events
from leaklint.facts.rows import (
    Fraction,
    Relation,
    Side,
    SomeRows,
    Span,
    Where,
    common_filters,
    contains,
    known,
    overlap,
    relation,
    sources,
)
from leaklint.facts.trace import Fit, Handed, Sample, WrongSet
from leaklint.models import names


def check(program: Program) -> Iterator[Leak]:
    handed = [*program.all(Handed), *_watched(program)]
    training = [each for each in handed if each.role == "train"]
    training += (Handed(x.site, x.features.name or "", x.features, "train") for x in program.fits if _is_of_side(x))
    pairs = ((one, held) for held in handed if held.role != "train" for one in training if one.site.can_meet(held.site))
    pair = next((each for each in pairs if _share_rows(*each) and not _has_stand_in(program, handed, *each)), None)
    if not pair or program.all(WrongSet) or stands(program, trained_on_test.check(program), notes=True):
        return
    train, held = pair
    is_wider = contains(held.data.rows, train.data.rows)
    fault, other = (held, train) if is_wider else pair
    side = last_side(other.data.rows)
    titles = quoted(train.what, "the training set"), quoted(held.what, "the held-out set")
    yield Leak(
        "LK502",
        "warning",
        f"{titles[0]} and {titles[1]} share rows, so a score on the latter is inflated",
        "take only the held-out part here" if is_wider else "take only the training part here",
        (fault.site, f"has rows of {titles[not is_wider]}", "evidence"),
        [
            (side.split.site if side else None, "the rows are split here", "split"),
            (other.site, "handed on", "evidence"),
        ],
        [each for each in program.evaluations if each.rows == held.data.rows and each.measured],
        needs_trail=False,
    )


def _watched(program: Program) -> Iterator[Handed]:
    """The two sets of `fit(X_train, y_train, validation_data=(X_val, y_val))`, beside a test set."""
    for each in program.evaluations if program.scored_sets else ():
        fit, held = each.fit, each.use.data
        if fit and each.use.how == "monitor" and names.set_role(held.name) == "validation" and not each.in_folds:
            name = fit.features.name
            if names.set_role(name) == "train" and not names.matches("whole-sets", name):
                yield Handed(fit.site, name or "", fit.features, "train")
                yield Handed(each.use.site, held.name or "", held, "validation")


def _is_of_side(fit: Fit) -> bool:
    side = last_side(fit.features.rows)
    return bool(side and side.side == 0 and not side.split.folds)


def _share_rows(train: Handed, held: Handed) -> bool:
    """Only sets that were cut in plain sight count, since a lost step would make any two look alike."""
    first, second = train.data, held.data
    if first.rows == second.rows or not overlap(first.rows, second.rows):
        return False
    filters = [{each for part in rows for each in part.filters} for rows in (first.rows, second.rows)]
    differing = filters[0] ^ filters[1]
    if _has_all_that_was_split(first, second):
        return True
    if any(isinstance(x, SomeRows | Unread | Collected) for x in (*differing, *(first.history ^ second.history))):
        return False
    if second.rows < first.rows:
        return held.role == "test"  # they were joined, as training and validation rows often are on purpose
    if contains(first.rows, second.rows):
        return any(isinstance(each, Side | Span) or _is_fold(each) for each in differing) and not _is_peek(held)
    if contains(second.rows, first.rows):
        side = last_side(first.rows)
        return bool(side and side.split.shuffled and side in differing) and not events(second.columns.marks, Timed)
    return all(_is_plain_cut(each) for each in differing)


def _has_all_that_was_split(train: Sample, held: Sample) -> bool:
    """Whatever became of the held-out side of a library's split, the training set was only changed row by row."""
    side = last_side(held.rows)
    if not side or not side.side or side.split.folds or side in common_filters(train.rows):
        return False
    steps = [x for x in train.history - held.history if isinstance(x, SomeRows | Unread)]
    is_kept = all(isinstance(each, Unread) and each.one_by_one for each in steps)
    return is_kept and len(train.rows) == 1 and contains(train.rows, held.rows)


def _is_fold(kept: object) -> bool:
    """`table["fold"] == k`"""
    return isinstance(kept, Where) and isinstance(kept.subject, str) and names.matches("folds", kept.subject)


def _is_peek(held: Handed) -> bool:
    """The first few rows serve to try the code out."""
    cuts = known(common_filters(held.data.rows))
    return all(isinstance(each, Span) and each.start is None and type(each.stop) is int for each in cuts)


def _is_plain_cut(kept: object) -> bool:
    """A slice at a count of rows may reach back for a warm-up."""
    if isinstance(kept, Span):
        return all(end is None or isinstance(end, Fraction) for end in (kept.start, kept.stop))
    return isinstance(kept, Side) and not kept.split.folds


def _has_stand_in(program: Program, handed: list[Handed], train: Handed, held: Handed) -> bool:
    """Whether another set with the role of the wider one does keep clear of the other."""
    wide, narrow = (held, train) if contains(held.data.rows, train.data.rows) else (train, held)
    # What an unknown class made of it, under the same name, is no other set.
    same = (wide.what, known(common_filters(wide.data.rows)))
    others = [
        x.data.rows for x in handed if x.role == wide.role and (x.what, known(common_filters(x.data.rows))) != same
    ]
    if wide is train:
        others += (fit.features.rows for fit in program.fits)
    else:
        others += (each.rows for each in program.held_out if each.fit and each.role == held.role)
    rows = narrow.data.rows
    return any(sources(each) & sources(rows) and relation(each, rows) is not Relation.OVERLAP for each in others)
