"""Arithmetic on tables, lengths and positions."""

from __future__ import annotations

from leaklint.facts.columns import unnamed
from leaklint.facts.marks import UNNAMED, Expanded, Flag, Timed, events, inputs, without_inputs
from leaklint.facts.rows import Rows, Where, sources
from leaklint.facts.sites import Loop
from leaklint.facts.trace import Learned
from leaklint.flow.domain.combine import as_data, mix
from leaklint.flow.domain.data import Data, Index, Mask, Number, Unknown, counted, identity, is_position, selects
from leaklint.flow.domain.values import Const, Value, is_number
from leaklint.flow.effects.algebra import product
from leaklint.flow.effects.scores import predictions, residuals
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.masks import mask
from leaklint.flow.tables.rows import across_steps, every_nth
from leaklint.flow.tables.summaries import note_applied
from leaklint.models import names


def calculate(vm: Interpreter, operator: str, left: Value, right: Value) -> Data:
    a, b = as_data(left), as_data(right)
    made = product(vm, [a, b], chained=True) if operator == "MatrixMultiply" else mix([a, b])
    made.known_as(operator, identity(left), identity(right))
    if operator == "Multiply" and any(isinstance(x, Mask) and predictions(x.marks) for x in (a, b)):
        made = residuals(vm, made, a, b)  # the hits of an overlap score
    if operator in ("BitOr", "Add") and _is_named_part(a) and _is_named_part(b):
        both = mask(vm, made, None)
        both.either = selects(a), selects(b)
        return both
    if operator in ("BitAnd", "BitOr") and Mask in (type(a), type(b)):
        return mask(vm, made, selects(a) | selects(b) if operator == "BitAnd" and selects(a) and selects(b) else None)
    if isinstance(made, Index) or (isinstance(made, Unknown) and (is_position(a) or is_position(b))):
        moved = _moved(operator, made, *((a, right) if isinstance(a, Index) else (b, left)))
        # `scans[i // depth]` is one record for several samples.
        moved.history |= {Expanded(vm.site(), "//")} if operator == "FloorDivide" and is_position(a) else set()
        return moved
    if operator.endswith("Divide") and not b.rows:
        # In `(x - x.min()) / x.max()` the offset is a part of the scaling.
        note_applied(vm, b.marks | a.marks if events(b.marks, Learned) else b.marks)
    if operator in ("Subtract", "Divide"):
        made = across_steps(vm, made, a, b)
    if operator == "Subtract" and _leaves_earlier_rows(a, b):
        made = made.derive(columns=unnamed(without_inputs(made.marks) | {UNNAMED}))
    if operator == "Add" and not b.rows and any(a.columns.only_name in x.keys for x in sources(a.rows)):
        made = made.marked(frozenset((Flag.LATER,))) if names.is_time(a.columns.only_name or "") else made
    if operator == "Subtract":
        made = residuals(vm, made, a, b)
    elif operator == "Multiply" and -1 in (identity(left), identity(right)):
        made = made.marked(frozenset((Flag.NEGATIVE,)))
    if isinstance(made, Number):
        made.share = _share(operator, left, right)
        if operator == "Add" and (first := counted(a)) and (second := counted(b)):
            made.counts = first | second if sources(first).isdisjoint(sources(second)) else None
        made.factors = _factors(left, right) if operator == "Multiply" else ()
        keeps_span = identity(right) == 1 if operator in ("Add", "Subtract") else operator.endswith("Divide")
        made.spans = a.spans if isinstance(a, Number) and keeps_span else None
        made.near_length = isinstance(a, Number) and a.near_length and operator in ("Add", "Subtract", "FloorDivide")
    return made.as_values()


def _is_named_part(data: Data) -> bool:
    """`graph.train_mask`"""
    return [isinstance(each, Where) and each.subject == "part" for each in selects(data)] == [True]


def _leaves_earlier_rows(a: Data, b: Data) -> bool:
    """`won.cumsum() - won` counts the earlier rows alone, and `sales - sales.diff()` is the row before."""
    is_change = [each.what for each in events(b.marks - a.marks, Timed)] == ["diff"]
    is_own_change = is_change and inputs(a.marks) - {UNNAMED} == inputs(b.marks) - {UNNAMED}
    return bool(b.columns.only_name) and (Flag.RUNNING in a.marks or is_own_change)


def _factors(*operands: Value) -> tuple[str, ...]:
    return tuple(name for x in operands for name in (x.name or "", *(x.factors if isinstance(x, Number) else ())))[:6]


def _share(operator: str, left: Value, right: Value) -> tuple[Rows, float] | None:
    """`0.8 * len(table)` is a part of that table's length."""
    a, b = (side.share if isinstance(side, Number) else None for side in (left, right))
    if a and b:
        sign = {"Add": 1, "Subtract": -1}.get(operator)
        return (a[0], a[1] + sign * b[1]) if sign and a[0] == b[0] else None
    known, factor = (a, right) if a else (b, left)
    if not known or not isinstance(factor, Const) or not is_number(factor) or not factor.value:
        return None
    if operator == "Multiply":
        return known[0], known[1] * factor.value
    return (known[0], known[1] / factor.value) if a and operator in ("Divide", "FloorDivide") else None


def _moved(operator: str, made: Data, index: Data, operand: Value) -> Index:
    position = index.to(Index, columns=made.columns)
    position.symbol, position.offset = made.symbol, identity(operand)
    position.scaled = operator == "Multiply" or any(isinstance(x, Index) and x.scaled for x in (index, operand))
    if operator == "Multiply":
        position.factor = operand
    elif operator == "Add" and isinstance(index, Index) and index.factor and not isinstance(operand, Index):
        position.overshoots = _is_longer(operand, index.factor)
    if operator in ("Add", "Subtract") and isinstance(operand, Index) and not position.scaled:
        position.is_window = (operand.single and not index.marks) or (is_position(index) and not operand.marks)
        position.is_window &= not any(loop.stride for loop in position.marks if isinstance(loop, Loop))
    if operator == "Modulo":
        position.columns = position.columns.add(frozenset((Flag.SCATTERED,)))
        position.symbol = every_nth(identity(operand))
    return position


def _is_longer(length: Value, step: Value) -> bool:
    """Whether `i * step + length` lies past the start of the next slice."""
    if isinstance(length, Const) and isinstance(step, Const) and is_number(length) and is_number(step):
        return bool(length.value > step.value)
    return identity(length) != identity(step) and names.matches("strides", step.name or step.setting)
