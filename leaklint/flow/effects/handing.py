"""The moments at which the program says what a set is for: it serves, saves, returns or passes it on under a role."""

from __future__ import annotations

from leaklint.facts.marks import Collected, Flag, Listed
from leaklint.facts.rows import SetRole
from leaklint.facts.trace import Handed, Score, Use
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import tables_in
from leaklint.flow.domain.data import Table, Unknown, is_blank
from leaklint.flow.domain.values import Map, Seq, Value
from leaklint.flow.interpreter import Interpreter
from leaklint.models import names


def hand(vm: Interpreter, value: Value, name: str | None, role: SetRole | None = None) -> None:
    if not isinstance(value, Table | Unknown) or not (role := role or names.set_role(name)):
        return
    if is_blank(value) and not any(isinstance(each, Listed | Collected) for each in value.history):
        return  # it need not be rows at all
    is_set = (
        value.rows and Flag.LABELS not in value.history and not any(isinstance(x, Use | Score) for x in value.marks)
    )
    if is_set and not names.matches("not-sets", name) and not names.matches("whole-sets", name):
        vm.trace.add(Handed(vm.site(), name or "", value.sample(), role))


def hand_results(vm: Interpreter, result: Value) -> None:
    """`return train, test`, of a function whose callers are out of sight."""
    if isinstance(result, Map):
        for key, item in result.entries.items():
            hand(vm, item, str(key))
    for item in result.items if isinstance(result, Seq) else ():
        hand(vm, item, item.name)


def hand_arguments(vm: Interpreter, call: Call) -> None:
    """Of an unknown call, those that a keyword gives a role, and the one set that it trains or scores on."""
    for key, value in call.kwargs.items():
        hand(vm, value, key)
    tables = [each for each in call.args if isinstance(each, Table | Unknown) and not is_blank(each) and each.rows]
    trains = names.matches("training-calls", call.name) and len({each.rows for each in tables}) == 1
    if tables and len({x.rows for x in tables_in(call.values) if x.rows and not is_blank(x)}) == 1:
        vm.world.wrapped = vm.frame.node, tables[0]
    for each in tables:
        role = names.set_role(each.name)
        if role not in (None, "train"):
            hand(vm, each, each.name)
        elif trains or (role and len({table.rows for table in tables}) > 1):
            hand(vm, each, each.name, "train")
