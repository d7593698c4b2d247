"""Which calls are not followed, though the project defines them.

In a library, nearly all of a run would go into the checks and conversions around the few calls that handle rows, once
more for each caller. A helper that is given no rows, and makes none nearby, is checked as part of its own module.
"""

import re
from typing import NamedTuple

from leaklint.facts.marks import events
from leaklint.facts.rows import sides
from leaklint.facts.trace import Learned, Score, Use
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import all_marks
from leaklint.flow.domain.data import Data
from leaklint.flow.domain.values import Class, Estimator, Function, Instance, Partial, Value, leaves
from leaklint.flow.interpreter import Interpreter


class _Limits(NamedTuple):
    weight: int  # of a helper that is always followed, in the measure of `Definition.weight`
    depth: int  # how many further calls away it may load, split or fit


# By the number of calls on the way that lie outside the program's own file. The last holds for all further ones.
# A helper that builds a path, a config or an estimator stays below the least weight.
_WITH_UNKNOWN_ARGUMENTS = (_Limits(6, 1), _Limits(6, 0))
_WHILE_IMPORTING = (_Limits(6, 2),)
_IN_A_LONG_RUN = (_Limits(100, 3), _Limits(30, 2), _Limits(6, 1))
_LONG_RUN = 2000  # steps
# Deep inside one very long call, such as an AutoML library's `fit`, a leak would be too doubtful to report.
_LONG_CALL, _BURIED = 5000, 4  # steps, and calls away
_WHATEVER_IT_DOES = -2
_BURIED_HELPER, _TESTED_HELPER = _Limits(6, _WHATEVER_IT_DOES), _Limits(30, _WHATEVER_IT_DOES)
_UNIT_TESTS = re.compile(r"test_.*|.*_test|conftest")  # the modules that pytest collects
_LONG_TESTS = 1000  # steps


def _limits(vm: Interpreter, away: int) -> _Limits | None:
    script, entry = vm.world.script[0], vm.world.run_alone_in
    if vm.context.is_importing:
        limits: tuple[_Limits, ...] = _WHILE_IMPORTING
    elif entry and entry.path == script:
        limits = _WITH_UNKNOWN_ARGUMENTS
    elif vm.steps > _LONG_RUN:
        limits = _IN_A_LONG_RUN
    else:
        return None
    return limits[min(away, len(limits) - 1)]


def is_passed_over(vm: Interpreter, function: Function, call: Call) -> bool:
    """Whether a large helper has no rows of its own nearby, and is given none that we know of."""
    is_closure = function.name.count(".") != bool(function.owner)
    if not function.file or is_closure or vm.frame.node is function.node:
        return False
    if not (away := vm.calls_away):
        vm.world.left_script_at = vm.steps
    if not (limits := _limits(vm, away)):
        return False
    home = function
    receiver = call.args[0] if function.owner and call.args else None
    cls = receiver.of if isinstance(receiver, Instance) else receiver
    if isinstance(cls, Class) and function.owner in cls.lineage:
        # A subclass may override what the method calls.
        members = (member for each in cls.lineage for member in each.members.values())
        home = next((each for each in members if isinstance(each, Function) and each.file and each.owner), function)
    assert home.file
    if function.name.endswith(".__init__") and home.file is vm.world.run_alone_in:
        return False  # the methods that are run next need what it stores
    if vm.frame.file is vm.world.run_alone_in and events(all_marks(call.values), Learned):
        return False  # `evaluate(X - X.mean())`, however far off the split is
    owner, name = home.owner.name if home.owner else "", function.name.rpartition(".")[2]
    if away >= _BURIED and vm.steps - vm.world.left_script_at > _LONG_CALL:
        return vm.project.is_large_helper(home.file, owner, name, *_BURIED_HELPER)
    if _is_under_test(vm, function, call) and vm.project.is_large_helper(home.file, owner, name, *_TESTED_HELPER):
        return True
    return vm.project.is_large_helper(home.file, owner, name, *limits) and not any(map(_is_followed, call.values))


def _is_under_test(vm: Interpreter, function: Function, call: Call) -> bool:
    """Whether one of many unit tests calls the project's code, and brings no split or learned step of its own."""
    tests = vm.world.run_alone_in
    if not tests or function.file is tests or vm.steps <= _LONG_TESTS or tests.path != vm.world.script[0]:
        return False
    given = (each for each in call.values if isinstance(each, Data))
    return bool(_UNIT_TESTS.fullmatch(tests.path.stem)) and not any(
        sides(each.rows) or events(each.marks, Learned) for each in given
    )


def _is_followed(value: Value, inside: bool = False) -> bool:
    """Whether a value holds rows with a past, predictions, an estimator, or code that the helper may call."""
    for leaf in leaves(value):
        if isinstance(leaf, Data):
            has_past = any(source.kind == "loaded" and source.site for source, _ in leaf.rows) or sides(leaf.rows)
            if has_past or any(isinstance(mark, Use | Score) for mark in leaf.marks):
                return True
        elif isinstance(leaf, Instance):
            if not inside and any(_is_followed(each, inside=True) for each in leaf.attributes.values()):
                return True
        elif isinstance(leaf, Estimator | Function | Partial) and not inside:
            return True
    return False
