"""Code that repeats or undoes a scaling with figures of its own, as `guess * y.std() + y.mean()` does."""

import libcst as cst

from leaklint.facts.marks import Flag, events
from leaklint.facts.trace import Learned, Score, Use
from leaklint.fixes.libraries import LISTS, SCALING_FUNCTIONS, operation
from leaklint.fixes.moments import class_name, estimator_of, name_of, only_shows, receiver, rows_in, short_name
from leaklint.fixes.program import Program
from leaklint.fixes.rewrite import Rewrite
from leaklint.flow.domain.data import Mask
from leaklint.flow.python.journal import Moment

_ENDS = (cst.Comparison, cst.FormattedString)


def check_no_twin(rewrite: Rewrite, step: Moment) -> None:
    """Such code would keep the figures of all the rows."""
    program, rows = rewrite.program, rows_in(step)
    is_scaler = short_name(step) in SCALING_FUNCTIONS or _is_scaler(step)
    if not rows or short_name(step) in LISTS["shapes"] or not (is_scaler or _may_scale(program, step)):
        return
    for twin in rewrite.round.other_summaries.get(rows.rows, ()):
        if Flag.MISSING in (own := rows_in(twin) or twin).columns.marks or isinstance(own.value, Mask):
            continue
        if twin is step or not _may_share_columns(rows, own) or _has_learned_from(program, own, step):
            continue
        if _is_scaler(twin):
            users = {name_of(each.parent) for each in program.readers(twin.state or twin.value)}
            is_twin = ".inverse_transform" in users or (name_of(twin) == ".fit" and ".transform" in users)
        else:
            is_alike = is_scaler or short_name(twin) in (short_name(step), *LISTS["descriptions"])
            is_alike = is_alike and not twin.state
            is_twin = is_alike and _may_scale(program, twin)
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


def _has_learned_from(program: Program, rows: Moment, step: Moment) -> bool:
    return any(program.journal.at_site.get(each.site) is step for each in events(rows.columns.marks, Learned))


def _may_scale(program: Program, figure: Moment) -> bool:
    """False if it, and each figure that is made of it, is only shown, compared, filled in or made an axis."""
    figures = [figure]
    for held in (x for each in figures for x in (each, *program.readers(each.value))):
        user, parent = held.parent, program.parent(held)
        if isinstance(parent, cst.AugAssign) or (isinstance(parent, cst.Return | cst.Lambda) and not held.caller):
            return True
        if not user or user in figures or only_shows(user) or (user.entered and not name_of(user)):
            continue
        if isinstance(user.node, _ENDS) or short_name(user) in LISTS["no_scaling"]:
            continue
        is_known = not isinstance(user.node, cst.Call) or operation(name_of(user))
        if (
            not is_known
            or name_of(user) in LISTS["saving"]
            or not all(_is_figure(program, x) for x in user.parts.values())
        ):
            return True
        figures.append(user)
    return False


def _is_figure(program: Program, part: Moment) -> bool:
    """A model's weights and errors are none."""
    made = program.origin(part)[0]
    if isinstance(made.node, cst.Subscript | cst.Attribute) and (owner := receiver(made)):
        return not owner.value.estimator and _is_figure(program, owner)
    return not part.rows and not any(isinstance(each, Use | Score) for each in part.columns.marks)
