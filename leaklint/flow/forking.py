"""Running code once for each arm of a branch, or for each alternative of a value, and joining the results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from leaklint.flow.context import Guard, Jump
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.heap import Changes
from leaklint.flow.domain.joins import join, narrowed, representative
from leaklint.flow.domain.values import Alternative, Either, Instance, Map, Seq, Store, Value, is_given
from leaklint.flow.interpreter import Interpreter

T = TypeVar("T")
Operation = TypeVar("Operation", bound=Callable[..., Any])
_MOST_FORKS = 2  # within each other; past that, one alternative stands for all
_HOLDERS = frozenset((Seq, Map, Instance))


def run_arm(vm: Interpreter, guard: Guard, run: Callable[[], T]) -> tuple[T, Changes]:
    """Run some code, and take back what it wrote."""
    log, outer = vm.heap.begin(), vm.context
    vm.context = replace(outer, guard=outer.guard.plus(guard))
    try:
        result = run()
    finally:
        vm.context, changes = outer, vm.heap.undo(log)
    if changes and result is Jump.RETURN:
        changes = {where: slot for where, slot in changes.items() if slot.owner is not vm.frame.scope.names}
    return result, changes


def fork(vm: Interpreter, arms: Sequence[tuple[Guard, Callable[[], T]]]) -> list[T]:
    """Run each arm from the same state, and join what they write."""
    results, going_on = [], []
    for guard, run in arms:
        result, changes = run_arm(vm, guard, run)
        results.append(result)
        if type(result) is not Jump or (changes and result is not Jump.RAISE):
            going_on.append((guard.conditions, changes))
    vm.heap.merge(going_on)
    return results


def choose_value(vm: Interpreter, arms: Sequence[tuple[Guard, Callable[[], Value]]]) -> Value:
    return join([Alternative(guard.conditions, value) for (guard, _), value in zip(arms, fork(vm, arms), strict=True)])


def for_each(vm: Interpreter, value: Value, run: Callable[[Value], T], with_none: bool = False) -> T:
    """`run(value)`, once for each alternative that may hold here. Code is taken never to work on None."""
    if isinstance(value, Either):
        value = narrowed(value, vm.context.guard.conditions)
    if not isinstance(value, Either):
        return run(value)
    if vm.context.forks >= _MOST_FORKS:
        return run(representative([value]))
    alternatives = [each for each in value.alternatives if with_none or is_given(each.value)]
    with vm.within(forks=vm.context.forks + (len(alternatives) > 1)):
        results = fork(vm, [(Guard(when), partial(run, each)) for when, each in alternatives])
    joined = [
        Alternative(when, one) for (when, _), one in zip(alternatives, results, strict=True) if isinstance(one, Value)
    ]
    return cast("T", join(joined)) if joined else results[0] if len(set(results)) == 1 else cast("T", None)


def each_alternative(operation: Operation) -> Operation:
    """Let an operation on plain values take alternatives."""

    @wraps(operation)
    def lifted(vm: Interpreter, *args: Any) -> Any:
        if Either not in map(type, args):
            return operation(vm, *args)
        at = list(map(type, args)).index(Either)
        return for_each(vm, args[at], lambda one: lifted(vm, *args[:at], one, *args[at + 1 :]))

    return cast("Operation", lifted)


def with_plain_arguments(vm: Interpreter, call: Call, run: Callable[[Call], Value]) -> Value:
    """`run(call)`, once for each alternative in its arguments, also inside their lists, dicts and data sets."""
    either = _first_either(call.values, 3)
    if either is None:
        return run(call)

    def settled(one: Value) -> Value:
        made = call.copy()
        made.args = [_replaced(each, either, one, 3) for each in call.args]
        made.kwargs = {key: _replaced(each, either, one, 3) for key, each in call.kwargs.items()}
        return with_plain_arguments(vm, made, run)

    return for_each(vm, either, settled)


def _inside(value: Value) -> Sequence[Value]:
    if type(value) is Seq:
        return value.items
    if type(value) is Map:
        return list(value.entries.values())
    return list(value.attributes.values()) if type(value) is Instance and value.of.find("__getitem__") else ()


def _first_either(values: Sequence[Value], depth: int) -> Either | None:
    for value in values:
        if type(value) is Either:
            return value
        if depth > 1 and type(value) in _HOLDERS and (found := _first_either(_inside(value), depth - 1)):
            return found
    return None


def _replaced(value: Value, old: Either, new: Value, depth: int) -> Value:
    if value is old:
        return new
    if depth < 2 or type(value) not in _HOLDERS or not _first_either(_inside(value), depth - 1):
        return value
    made, inner = value.copy(), [_replaced(each, old, new, depth - 1) for each in _inside(value)]
    if isinstance(made, Seq):
        made.items = tuple(inner)
    elif isinstance(made, Map):
        made.entries = Store(zip(made.entries, inner, strict=True))
    elif isinstance(made, Instance):
        made.attributes = Store(zip(made.attributes, inner, strict=True))
    return made
