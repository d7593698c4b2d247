"""Code that repeats or undoes a scaling with figures of its own, as `guess * y.std() + y.mean()` does."""

import libcst as cst

from leaklint.fixes.libraries import LISTS, SCALING_FUNCTIONS
from leaklint.fixes.moments import class_name, estimator_of, name_of, receiver, rows_in, short_name
from leaklint.fixes.program import Program
from leaklint.fixes.rewrite import Rewrite
from leaklint.flow.domain.data import Number
from leaklint.flow.domain.values import Const
from leaklint.flow.python.journal import Moment


def check_no_twin(rewrite: Rewrite, step: Moment) -> None:
    """Such code would keep the figures of all the rows."""
    program, rows = rewrite.program, rows_in(step)
    is_scaler = short_name(step) in SCALING_FUNCTIONS or _is_scaler(step)
    if not rows or not (is_scaler or _shifts_or_scales(program, step)):
        return
    for twin in rewrite.round.other_summaries.get(rows.rows, ()):
        if twin is step or not _may_share_columns(rows, rows_in(twin) or twin):
            continue
        if _is_scaler(twin):
            users = {name_of(each.parent) for each in program.readers(twin.state or twin.value)}
            is_twin = ".inverse_transform" in users or (name_of(twin) == ".fit" and ".transform" in users)
        else:
            is_alike = is_scaler or short_name(twin) in (short_name(step), *LISTS["descriptions"])
            is_twin = is_alike and _shifts_or_scales(program, twin)
        if is_twin:
            program.refuse(twin, "{} may repeat or undo this step, with figures of all the rows")


def _is_scaler(fit: Moment) -> bool:
    estimator = estimator_of(receiver(fit))
    return estimator is not None and class_name(estimator).endswith("Scaler")


def _may_share_columns(one: Moment, other: Moment) -> bool:
    for first, second in ((one.columns, other.columns), (other.columns, one.columns)):
        names = [first.only_name] if first.only_name else [] if first.open else list(first.named)
        is_listed = second.only_name or (second.named and not second.open)
        if names and all(x in second.dropped or (is_listed and x not in second.named) for x in names):
            return False
    return True


def _shifts_or_scales(program: Program, figure: Moment) -> bool:
    """Whether it, or a part of it, is in a sum or a product with more than constants and other statistics."""
    figures = [figure]
    for held in (x for each in figures for x in program.journal.holding.get(each.value, ())):
        if not (user := held.parent) or user in figures:
            continue
        if isinstance(user.node, cst.BinaryOperation) or short_name(user) in LISTS["arithmetic"]:
            if not all(_is_plain_figure(program, part) for part in user.parts.values()):
                return True
            figures.append(user)
        elif isinstance(user.value, Number) and receiver(user) is held:
            figures.append(user)
    return False


def _is_plain_figure(program: Program, part: Moment) -> bool:
    made = program.origin(part)[0]
    if isinstance(made.node, cst.Subscript | cst.Attribute) and (owner := receiver(made)):
        return not owner.value.estimator and _is_plain_figure(program, owner)
    return isinstance(part.value, Const | Number)
