"""Arithmetic, comparisons and logic."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import libcst as cst

from leaklint.facts.conditions import negated
from leaklint.facts.marks import Flag, events
from leaklint.facts.rows import Comparison
from leaklint.facts.trace import LonePass, Score, Use
from leaklint.flow.domain.combine import as_data
from leaklint.flow.domain.data import (
    ColumnNames,
    Data,
    Index,
    Mask,
    Number,
    Row,
    Table,
    Unknown,
    identity,
    if_true,
    number,
)
from leaklint.flow.domain.joins import join
from leaklint.flow.domain.options import as_default, computed, is_placeholder, names_a_column
from leaklint.flow.domain.texts import fill, formatted
from leaklint.flow.domain.values import (
    FALSE,
    TRUE,
    Alternative,
    Const,
    Estimator,
    External,
    Function,
    Instance,
    Map,
    Method,
    Seq,
    Value,
    is_given,
    is_number,
    text_of,
    truth_of,
)
from leaklint.flow.effects.scores import as_score, predictions, reduce_residuals
from leaklint.flow.forking import each_alternative, for_each
from leaklint.flow.interpreter import EXPRESSIONS, Interpreter, handles
from leaklint.flow.python import containers
from leaklint.flow.python.best_epochs import note_comparison
from leaklint.flow.python.syntax import assigns_to, last_name
from leaklint.flow.tables import masks
from leaklint.flow.tables.arithmetic import calculate
from leaklint.flow.tables.columns import known_items, without_columns
from leaklint.flow.tables.datasets import are_sets
from leaklint.flow.tables.summaries import is_statistic, unlearned
from leaklint.models import names

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": operator.mul,
    "Divide": operator.truediv,
    "FloorDivide": operator.floordiv,
    "Modulo": operator.mod,
}
# Each operator as a comparison, and whether that holds.
_COMPARISONS: dict[type, tuple[Comparison, bool]] = {
    cst.LessThan: ("<", True),
    cst.GreaterThanEqual: ("<", False),
    cst.LessThanEqual: ("<=", True),
    cst.GreaterThan: ("<=", False),
    cst.Equal: ("==", True),
    cst.NotEqual: ("==", False),
    cst.Is: ("==", True),
    cst.IsNot: ("==", False),
    cst.In: ("in", True),
    cst.NotIn: ("in", False),
}


@handles(EXPRESSIONS, cst.BinaryOperation)
def _binary(vm: Interpreter, node: cst.BinaryOperation) -> Value:
    chain = [node]
    while type(chain[-1].left) is cst.BinaryOperation:
        chain.append(chain[-1].left)
    value = vm.eval(chain[-1].left)
    for link in reversed(chain):
        right = vm.eval(link.right)
        value = binary(vm.at(link), type(link.operator).__name__, value, right)
    return value


@each_alternative
def binary(vm: Interpreter, name: str, left: Value, right: Value) -> Value:
    if isinstance(left, Const) and isinstance(right, Const) and is_number(left) and is_number(right):
        known = name in _ARITHMETIC and (right.value or name in ("Add", "Subtract", "Multiply"))
        return computed(_ARITHMETIC[name](left.value, right.value), left, right) if known else number()
    if isinstance(left, Estimator) and name == "Multiply" and vm.member("estimator", left.library_type, "__mul__"):
        return vm.invoke(Method(left, "__mul__"), right)
    # `codes.max() + 1` counts the categories, as a vocabulary does.
    if name == "Add" and isinstance(left, Number) and identity(right) == 1 and is_statistic(left, "extremes"):
        return unlearned(left).as_values()
    if name == "Add" and are_sets(left, right):
        return vm.apply("concat", Seq((left, right)), traits=["list"])
    return _on_texts(name, left, right) or _on_lists(vm, name, left, right) or calculate(vm, name, left, right)


def _on_texts(name: str, left: Value, right: Value) -> Value | None:
    first, second = text_of(left), text_of(right)
    if name == "Modulo" and first is not None:
        return fill(first, list(right.items) if isinstance(right, Seq) else [right])
    if (first is None and second is None) or Table in (type(left), type(right)) or name not in ("Add", "Divide"):
        return None
    return formatted([left, right], "/" if name == "Divide" else "")


def _on_lists(vm: Interpreter, name: str, left: Value, right: Value) -> Value | None:
    if isinstance(left, ColumnNames) and name == "Subtract":
        return without_columns(vm, left, right)
    if isinstance(left, Map) and isinstance(right, Map):
        return Map(left.entries | right.entries)
    repeated = right if isinstance(left, Const) else left
    if isinstance(repeated, Seq) and name == "Multiply":
        return Seq(repeated.items, True, repeated.marks, len(vm.loops))
    both_lists = all(isinstance(side, Seq) or (isinstance(side, Data) and side.is_list) for side in (left, right))
    has_names = any(text_of(item) for side in (left, right) if isinstance(side, Seq) for item in side.items)
    # `lags + [table]` is still a list of tables, which may be put side by side.
    has_tables = any(isinstance(x, Seq) and not x.open and Table in map(type, x.items) for x in (left, right))
    if name == "Add" and both_lists and as_data(left).rows and as_data(right).rows and not (has_names or has_tables):
        return vm.apply("concat", Seq((left, right)), traits=["list"])
    if name == "Add" and Seq in (type(left), type(right)):
        if any(isinstance(side, Table) and not side.is_list for side in (left, right)):
            return None
        result = Seq(loops=len(vm.loops))
        containers.extend(vm, result, left)
        containers.extend(vm, result, right)
        return result
    if name == "Subtract" and isinstance(left, Seq) and isinstance(right, Seq):
        gone = set(map(identity, right.items))
        kept = tuple(item for item in left.items if identity(item) not in gone)
        return Seq(kept, left.open or right.open, left.marks | right.marks)
    return vm.apply("drop", left, right) if name in ("Subtract", "BitXor") and both_lists else None


@handles(EXPRESSIONS, cst.Comparison)
def _comparison(vm: Interpreter, node: cst.Comparison) -> Value:
    left = vm.eval(node.left)
    result: Value = TRUE
    for target in node.comparisons:
        right = vm.eval(target.comparator)
        if vm.loops and _COMPARISONS[type(target.operator)][0] in ("<", "<="):
            is_less = _COMPARISONS[type(target.operator)][1]
            note_comparison(vm.at(node), node.left, left, target.comparator, is_less)
            note_comparison(vm, target.comparator, right, node.left, not is_less)
        if vm.trace.progress and _COMPARISONS[type(target.operator)][0] in ("<", "<="):
            left, right = _against_best(vm, node.left, left, right)
            right, left = _against_best(vm, target.comparator, right, left)
        step = compare(vm.at(node), *_COMPARISONS[type(target.operator)], left, right)
        if vm.loops and type(target.operator) in (cst.Equal, cst.NotEqual):
            _note_lone_fold(vm, step, type(target.operator) is cst.Equal, left, right)
        if truth_of(result) is not False:
            result = step if truth_of(result) or truth_of(step) is False else binary(vm, "BitAnd", result, step)
        left = right
    return result


def _note_lone_fold(vm: Interpreter, test: Value, is_equal: bool, *compared: Value) -> None:
    """`if number != args.fold: continue`"""
    counters = [each for each in compared if isinstance(each, Index) and each.single]
    for loop in vm.loops if len(counters) == 1 and if_true(test) else ():
        if loop.folds and loop in counters[0].marks:
            vm.trace.add(LonePass(loop, if_true(test) if is_equal else negated(if_true(test))))


def _against_best(vm: Interpreter, node: cst.BaseExpression, best: Value, other: Value) -> tuple[Value, Value]:
    """In `result > best["score"]` a constant is only where the best so far starts, and the result is a score."""
    if not isinstance(other, Data) or not is_given(best) or not any(isinstance(x, Score | Use) for x in other.marks):
        return best, other
    spoken = [last_name(node)]
    if type(node) is cst.Subscript:
        spoken = [last_name(node.value), getattr(getattr(node.slice[0].slice, "value", None), "value", "")]
    is_best = any(isinstance(each, str) and names.matches("best-so-far", each) for each in spoken)
    if not is_best and not (vm.loops and type(line := vm.frame.line) is cst.If and assigns_to(line, node)):
        return best, other
    if is_best and not events(other.marks, Score) and _sums_up_an_epoch(vm, other):
        other = reduce_residuals(vm.at(node), other) or as_score(vm.at(node), other)
    return number() if isinstance(best, Const | External) and events(other.marks, Score) else best, other


def _sums_up_an_epoch(vm: Interpreter, value: Data) -> bool:
    """Outside a training loop, or for a single row, the best may as well be the most confident prediction."""
    if not vm.loops or not (
        isinstance(value, Number) or (isinstance(value, Row) and vm.loops[-1] not in value.history)
    ):
        return False
    return any(use.fit and vm.loops[0] in use.fit.site.loops for use in predictions(value.marks))


def compare(vm: Interpreter, comparison: Comparison, holds: bool, left: Value, right: Value) -> Value:
    def plain(a: Value, b: Value) -> Value:
        # `[name for name in FEATURES if name != args.target]` picks columns, which a default may do.
        picks = vm.context.unrolled > 1 or names_a_column(a) or names_a_column(b)
        known = _decide(comparison, *(map(as_default, (a, b)) if picks else (a, b)))
        if known is None:
            return masks.compare(vm, comparison, holds, a, b)
        outcome = TRUE if known is holds else FALSE
        may_flip = not picks and (is_given(b) or not is_given(a))
        switched = [each for each in (a, b) if isinstance(each, Const) and each.switch] if may_flip else []
        return computed(outcome.value, switched[0]) if switched else outcome

    return for_each(vm, left, lambda a: for_each(vm, right, lambda b: plain(a, b)), with_none=comparison == "==")


def _decide(comparison: Comparison, left: Value, right: Value) -> bool | None:
    if isinstance(left, Const) and left.known and comparison == "in":
        if isinstance(right, ColumnNames) and left.value in right.columns.dropped - right.columns.named.keys():
            return False
        items = known_items(right)
        if items is not None and all(isinstance(item, Const) and item.known for item in items):
            return left.value in map(identity, items)
        is_text = isinstance(right, Const) and right.known and type(left.value) is type(right.value) is str
        return left.value in right.value if is_text and isinstance(right, Const) else None
    if isinstance(left, Const) and left.known and isinstance(right, Const) and right.known:
        if comparison == "==":
            return bool(left.value == right.value)
        if is_number(left) and is_number(right):
            return bool(left.value < right.value if comparison == "<" else left.value <= right.value)
    is_solid = isinstance(left, Table | Index | Const | Seq | Map | Estimator | Instance | External | Function)
    is_solid &= not is_placeholder(left)
    if comparison == "==" and not is_given(right) and (is_solid or (isinstance(left, Number) and not left.maybe_none)):
        return False
    return None


@handles(EXPRESSIONS, cst.UnaryOperation)
def _unary(vm: Interpreter, node: cst.UnaryOperation) -> Value:
    value = vm.eval(node.expression)
    return for_each(vm.at(node), value, lambda one: _on_one(vm, type(node.operator), one), with_none=True)


def _on_one(vm: Interpreter, kind: type, value: Value) -> Value:
    if kind is cst.Not and (truth := truth_of(value)) is not None:
        flipped = Const(not truth)
        flipped.switch = value.switch if isinstance(value, Const) else None
        return flipped
    if kind is cst.Plus:
        return value
    if kind is cst.Minus and isinstance(value, Const) and is_number(value):
        return computed(-value.value, value)
    data = as_data(value)
    if kind is cst.Minus and not isinstance(data, Mask):
        made = data.derive(columns=data.columns.map(lambda marks: marks ^ {Flag.NEGATIVE})).known_as("-", data.symbol)
        if isinstance(made, Number) and isinstance(data, Number):
            made.counts = data.counts
        return made
    made = masks.negate(vm, data) if data.rows or isinstance(data, Mask) else number(data.marks)
    made.tested = negated(if_true(data))
    return made


@handles(EXPRESSIONS, cst.BooleanOperation)
def _boolean(vm: Interpreter, node: cst.BooleanOperation) -> Value:
    left, is_or = vm.eval(node.left), isinstance(node.operator, cst.Or)
    if (truth := truth_of(left)) is not None:
        return left if truth is is_or else vm.eval(node.right)
    right = vm.eval(node.right)
    if is_or and left.setting and isinstance(right, Map) and not right.entries:
        return left  # `safe_load(file) or {}`
    if isinstance(right, Const) and isinstance(right.value, bool):
        return right if right.value is is_or else left
    goes_on = negated(if_true(left)) if is_or else if_true(left)
    if isinstance(left, Data) and isinstance(right, Data) and not isinstance(left, Unknown):
        result = binary(vm.at(node), "BitOr" if is_or else "BitAnd", left, right)
    else:
        result = join([Alternative(negated(goes_on), left), Alternative(goes_on, right)])
    if isinstance(result, Data):
        result = result.copy()
        result.tested = negated(goes_on | negated(if_true(right))) if is_or else goes_on | if_true(right)
    return result
