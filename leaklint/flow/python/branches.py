"""Conditional code: every arm that may run is run from the same state, and the results are joined."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import libcst as cst
from msgspec.structs import replace

from leaklint.facts.conditions import ALWAYS, RAISED, Conditions, Equals, agree, negated
from leaklint.facts.marks import Flag
from leaklint.facts.rows import NO_FILTERS, opposite
from leaklint.flow.context import Guard, Jump
from leaklint.flow.domain.combine import influence
from leaklint.flow.domain.data import Data, Index, Mask, identity, if_true, is_row, selects
from leaklint.flow.domain.values import Const, Either, Instance, Switch, Value, leaves, next_serial, truth_of
from leaklint.flow.effects.scores import reduce_residuals
from leaklint.flow.forking import choose_value, fork, run_arm
from leaklint.flow.interpreter import EXPRESSIONS, STATEMENTS, Interpreter, handles
from leaklint.flow.python.operators import compare
from leaklint.flow.python.syntax import does_work

Arm = tuple[Guard, Callable[[], Jump | None]]
_MOST_TESTS = 8  # of a chain of `elif`s that an arm remembers
_MOST_CONDITIONS = 32
_MOST_CALLS_TO_SWITCH = 3  # further away, a constant is part of the workings of a library


def guards(vm: Interpreter, test: Value) -> tuple[Guard | None, Guard | None]:
    """What holds where `test` is true, and where it is false. None for an outcome that cannot be."""
    if (truth := truth_of(test)) is not None:
        return (Guard(), None) if truth else (None, Guard())
    if isinstance(test, Index) and Flag.SCATTERED in test.marks:
        test = compare(vm, "==", False, test, Const(0))  # `if i % 4:`
    holds = if_true(test)
    fails = negated(holds)
    for when, value in test.alternatives if isinstance(test, Either) else ():
        holds |= negated(when) if truth_of(value) is False else ALWAYS
        fails |= negated(when) if truth_of(value) else ALWAYS
    kept = selects(test)
    if vm.world.row_tests is not None and isinstance(test, Data) and is_row(test):
        vm.world.row_tests.append(test)
    if isinstance(test, Mask) and vm.loops:
        test = reduce_residuals(vm, test) or test  # `if guess == truth:` counts hits
    others = frozenset(map(opposite, kept)) if len(kept) == 1 else NO_FILTERS
    now, marks = vm.context.guard.conditions, influence(test)
    return Guard(holds, marks, kept) if agree(holds, now) else None, Guard(fails, marks, others) if agree(
        fails, now
    ) else None


def _numbered(count: int, second: int | str = 1) -> list[Conditions]:
    """For arms of which exactly one runs, whatever decides that."""
    subject = next_serial()
    return [frozenset((Equals(subject, second if index == 1 else index, True),)) for index in range(count)]


def _branch(vm: Interpreter, arms: list[Arm]) -> Jump | None:
    """Run each arm. If only one goes on, the code that follows belongs to it."""
    jumps = fork(vm, arms)
    going_on = [guard for (guard, _), jump in zip(arms, jumps, strict=True) if not jump]
    if len(going_on) == 1 and set(jumps) - {None, Jump.RAISE} and len(vm.context.guard.conditions) < _MOST_CONDITIONS:
        vm.context = replace(vm.context, guard=vm.context.guard.plus(going_on[0]))
    return None if going_on else min(filter(None, jumps), key=lambda jump: jump.value)


def _nothing() -> None:
    return None


def _note_switch(vm: Interpreter, switch: Switch) -> None:
    """Each costs another run of the whole program. With unknown arguments, imported code tries its own switches."""
    is_far = not switch.config_file and vm.calls_away > _MOST_CALLS_TO_SWITCH
    if vm.world.run_alone_in in (None, vm.frame.file) and not is_far:
        vm.world.switches.setdefault(switch, set()).add(vm.world.started)


@handles(STATEMENTS, cst.If)
def _if(vm: Interpreter, node: cst.If) -> Jump | None:
    arms: list[Arm] = []
    failed = Guard()
    rest: cst.If | cst.Else | None = node
    while isinstance(rest, cst.If):
        test = vm.eval(rest.test)
        taken, otherwise = guards(vm.at(rest.test), test)
        if isinstance(test, Const) and test.switch and does_work(rest.orelse if taken else rest.body):
            _note_switch(vm, test.switch)
        if not otherwise:
            break
        if taken:
            arms.append((failed.plus(taken), partial(vm.run, rest.body)))
            failed = failed.plus(otherwise) if len(arms) <= _MOST_TESTS else failed
        rest = rest.orelse
    last = partial(vm.run, rest.body) if rest else _nothing
    if not arms:
        return last()
    arms.append((failed, last))
    if len(arms) > _MOST_TESTS:
        arms = [(guard.plus(Guard(own)), run) for own, (guard, run) in zip(_numbered(len(arms)), arms, strict=True)]
    return _branch(vm, arms)


@handles(STATEMENTS, cst.Match)
def _match(vm: Interpreter, node: cst.Match) -> Jump | None:
    subject = vm.eval(node.subject)
    if isinstance(subject, Const) and subject.known and subject.switch:
        for case in node.cases:
            if case.guard or (fits := _fits(vm, subject, case.pattern)) is None:
                break
            _note_switch(vm, subject.switch)
            if fits:
                return vm.run(case.body)
        else:
            return None
    runs: list[Callable[[], Jump | None]] = [*(partial(vm.run, case.body) for case in node.cases), _nothing]
    return _branch(vm, [(Guard(when), run) for when, run in zip(_numbered(len(runs)), runs, strict=True)])


def _fits(vm: Interpreter, subject: Const, pattern: cst.MatchPattern) -> bool | None:
    """None for a pattern that is more than constants and `_`."""
    if isinstance(pattern, cst.MatchOr):
        each = [_fits(vm, subject, element.pattern) for element in pattern.patterns]
        return None if None in each else any(each)
    if isinstance(pattern, cst.MatchValue | cst.MatchSingleton):
        value = vm.eval(pattern.value)
        return value.value == subject.value if isinstance(value, Const) and value.known else None
    return True if isinstance(pattern, cst.MatchAs) and not pattern.pattern and not pattern.name else None


def _is_failure(value: Value) -> bool:
    is_error = isinstance(value, Instance) and any(x.endswith(("Exception", "Error")) for x in value.of.externals)
    return is_error or all(isinstance(leaf, Const) for leaf in leaves(value))


@handles(STATEMENTS, cst.Try, cst.TryStar)
def _try(vm: Interpreter, node: cst.Try | cst.TryStar) -> Jump | None:
    """A handler starts from the state before the `try`. What it does not write itself, the body is taken to have."""

    def body() -> Jump | None:
        return vm.run(node.body) or (vm.run(node.orelse.body) if node.orelse else None)

    returns, known, progress = vm.frame.returns, len(vm.frame.returns), vm.trace.progress
    rescues = [partial(vm.run, each.body) for each in node.handlers]
    succeeds, *fails = _numbered(len(rescues) + 1, second=RAISED)
    handled = [(when, *run_arm(vm, Guard(when), run)) for when, run in zip(fails, rescues, strict=True)]
    # `except OSError: return None` gives up, so nothing goes on with what it returns.
    returns[known:] = [each for each in returns[known:] if not _is_failure(each.value)]
    recovered = [(when, changes) for when, jump, changes in handled if not jump]
    if any(changes for _, changes in recovered):
        jump, done = run_arm(vm, Guard(succeeds), body)
        vm.heap.merge([*([] if jump else [(succeeds, done)]), *((when, done | own) for when, own in recovered)])
        jump = None
    else:
        # A model that a handler falls back on is no rival of the one in the body.
        with vm.within(guard=vm.context.guard.plus(Guard(succeeds))) if vm.trace.progress > progress else nullcontext():
            jump = body()
        jump = (None if recovered else handled[0][1]) if jump is Jump.RAISE and handled else jump
    return (vm.run(node.finalbody.body) if node.finalbody else None) or jump


@handles(EXPRESSIONS, cst.IfExp)
def _conditional(vm: Interpreter, node: cst.IfExp) -> Value:
    test = vm.eval(node.test)
    taken, otherwise = guards(vm.at(node.test), test)
    if isinstance(test, Const) and test.switch and type(node.orelse if taken else node.body) in (cst.Call, cst.Name):
        _note_switch(vm, test.switch)
    if not taken or not otherwise:
        return vm.eval(node.body if taken else node.orelse)
    result = choose_value(vm, [(taken, partial(vm.eval, node.body)), (otherwise, partial(vm.eval, node.orelse))])
    if type(node.body) is type(node.orelse) is cst.SimpleString and isinstance(result, Data) and not is_row(test):
        result.known_as(id(node), identity(test))  # such as a part of a file's name
    if isinstance(test, Data) and isinstance(result, Data) and (not result.rows or _labels_a_row(node, test)):
        # `1 if row.age > 60 else 0` is a value of that row.
        return test.marked(result.marks).as_values() if test.rows else result.marked(test.marks)
    return result


def _labels_a_row(node: cst.IfExp, test: Data) -> bool:
    return is_row(test) and type(node.body) is type(node.orelse) is cst.SimpleString
