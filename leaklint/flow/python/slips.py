"""A line that was copied from the training set's: `test_loader = DataLoader(train_set)`, with `test_set` left over.

The names alone show it, so it holds however little is known of the rows or of the model.
"""

from __future__ import annotations

import libcst as cst

from leaklint.facts.rows import SetRole
from leaklint.facts.trace import WrongSet
from leaklint.flow.domain.data import identity
from leaklint.flow.domain.values import Instance, Store, is_given
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.python.syntax import dotted_name, last_name
from leaklint.models import names


def note_wrong_set(vm: Interpreter, name: str, call: cst.Call) -> None:
    """`name` is the variable that gets the result of the call, or the function that returns it."""
    role = names.set_role(name)
    if role in (None, "train") or not call.args or not names.matches("set-makers", last_name(call.func)):
        return
    given = [dotted_name(arg.value) for arg in call.args]
    store, used = _store_of(vm, given[0]), vm.world.sets_used
    own = given[0].rpartition(".")[2]
    if store is not None and names.set_role(own) == "train" and not any(map(_may_pick_rows, call.args[1:])):
        twins = [each for each in map(str, store) if _is_twin(own, each, role) and each != name]
        spare = next((x for x in twins if is_given(store[x]) and (store.serial, x) not in used), None)
        is_passed = any(each.rpartition(".")[2] in twins for each in given)
        if spare and not is_passed and own in store and identity(store[spare]) != identity(store[own]):
            vm.trace.add(WrongSet(vm.at(call.args[0].value).site(), name, own, spare))
    if store is not None and own != name:
        used.add((store.serial, own))


def _store_of(vm: Interpreter, dotted: str) -> Store | None:
    """The variables, or the attributes of the object, among which this name is."""
    owner, _, _ = dotted.rpartition(".")
    if not owner:
        return vm.frame.scope.names
    held = vm.frame.scope.names.get(owner)
    return held.attributes if isinstance(held, Instance) else None


def _is_twin(training: str, other: str, role: SetRole | None) -> bool:
    """`train_data` and `test_data` differ only in their roles."""
    return names.set_role(other) == role and names.without_role(training) == names.without_role(other)


def _may_pick_rows(arg: cst.Arg) -> bool:
    text = arg.value.raw_value if isinstance(arg.value, cst.SimpleString) else ""
    spoken = (arg.keyword.value if arg.keyword else "", last_name(arg.value))
    is_none = last_name(arg.value) == "None"
    return bool(names.set_role(text)) or (not is_none and any(names.matches("row-pickers", x) for x in spoken))
