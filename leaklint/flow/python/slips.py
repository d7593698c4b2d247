"""A line that was copied from the training set's: `test_loader = DataLoader(train_set)`, with `test_set` left over.

The names alone show it, so it holds however little is known of the rows or of the model.
"""

from __future__ import annotations

from collections.abc import Sequence

import libcst as cst

from leaklint.facts.marks import events
from leaklint.facts.sites import Fact
from leaklint.facts.trace import Fit, Score, Use, WrongSet
from leaklint.flow.domain.data import identity
from leaklint.flow.domain.values import Instance, Store, is_given
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.python.syntax import dotted_name, is_handed_on, last_name
from leaklint.models import names


def note_wrong_set(vm: Interpreter, name: str, call: cst.Call) -> None:
    """`name` is the variable that gets the result of the call, or the function that returns it."""
    role = names.set_role(name)
    if not role or not call.args or not names.matches("set-makers", last_name(call.func)):
        return
    given = dotted_name(call.args[0].value)
    store, served, own = _store_of(vm, given), vm.world.sets_served, given.rpartition(".")[2]
    if (
        store is None
        or own not in store
        or own == name
        or (role != "train" and any(map(_may_pick_rows, call.args[1:])))
    ):
        return
    if role != "train" and (names.set_role(own) or served.get((store.serial, own))) == "train":
        twins = [each for each in _twins(store, own) if names.set_role(each) == role and each != name]
        spare = next((each for each in twins if (store.serial, each) not in served), None)
        if spare and not _is_used(vm, spare):
            vm.trace.add(WrongSet(vm.at(call.args[0].value).site(), name, own, spare))
    served.setdefault((store.serial, own), role)


def note_wrong_loop(vm: Interpreter, loop: cst.For, facts: Sequence[Fact]) -> None:
    """A function scores its training batches, and leaves its held-out ones untouched. `facts` are those of the loop."""
    function, node = vm.frame.function, loop.iter
    if not function or not function.file or Score not in map(type, facts) or Fit in map(type, facts):
        return
    while type(node) is cst.Call and node.args:
        node = node.args[0].value  # `enumerate(tqdm(loader))`
    store, own, title = _store_of(vm, dotted_name(node)), last_name(node), function.name.rpartition(".")[2]
    if store is None or names.set_role(own) not in (None, "train") or not names.matches("set-makers", own):
        return
    parameters = {each.name.value for each in function.node.params.params}
    twins = [each for each in _twins(store, own) if each in parameters or names.set_role(each) == names.set_role(title)]
    others = (each for each in map(str, store) if each != own and names.matches("set-makers", each))
    if twins and not any(_is_used(vm, each) for each in others):
        vm.trace.add(WrongSet(vm.at(node).site(), title, own, twins[0], tuple(events(facts, Use))))


def _is_used(vm: Interpreter, name: str) -> bool:
    """Whether any line of the running function, or of the module, hands it on."""
    function, file = vm.frame.function, vm.frame.file
    if not file or (function and not isinstance(function.node, cst.FunctionDef)):
        return True
    node = function.node if function else None
    block = [vm.project.body_of(file, node)] if isinstance(node, cst.FunctionDef) else file.body
    return any(is_handed_on(name, each) for each in block)


def _store_of(vm: Interpreter, dotted: str) -> Store | None:
    """The variables, or the attributes of the object, among which this name is."""
    owner, _, _ = dotted.rpartition(".")
    if not owner:
        return vm.frame.scope.names
    held = vm.frame.scope.names.get(owner)
    return held.attributes if isinstance(held, Instance) else None


def _twins(store: Store, training: str) -> list[str]:
    """The held-out sets whose names differ only in their roles, as `test_data` does from `train_data`."""
    held = [(str(name), value) for name, value in store.items() if names.set_role(str(name)) not in (None, "train")]
    alike = [(name, value) for name, value in held if names.without_role(name) == names.without_role(training)]
    return [name for name, value in alike if is_given(value) and identity(value) != identity(store.get(training))]


def _may_pick_rows(arg: cst.Arg) -> bool:
    text = arg.value.raw_value if isinstance(arg.value, cst.SimpleString) else ""
    spoken = (arg.keyword.value if arg.keyword else "", last_name(arg.value))
    is_none = last_name(arg.value) == "None"
    return bool(names.set_role(text)) or (not is_none and any(names.matches("row-pickers", x) for x in spoken))
