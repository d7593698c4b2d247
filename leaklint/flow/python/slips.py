"""A line that was copied from another set's: `test_loader = DataLoader(train_set)`, with `test_set` left over.

The names alone show it, so it holds however little is known of the rows or of the model. Each kind has a second sign
beside the names: the right set is left over, the training set is made alike, or the result is called a test score.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import libcst as cst

from leaklint.facts.marks import events
from leaklint.facts.rows import NO_ROWS, SetRole
from leaklint.facts.sites import Fact
from leaklint.facts.trace import Fit, Handed, Score, Slip, Use, WrongSet
from leaklint.flow.domain.combine import as_data
from leaklint.flow.domain.data import Number, Table, identity
from leaklint.flow.domain.values import Const, Estimator, Function, Store, Value, is_given
from leaklint.flow.effects.handing import hand
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.python.mentions import Mention, any_use, may_pick_rows, mentions, store_of
from leaklint.flow.python.syntax import dotted_name, last_name, targets_in
from leaklint.models import names


def _note(vm: Interpreter, given: Mention, name: str, slip: Slip, spare: str = "", **more: Any) -> None:
    outer = vm.frame.node
    made = vm.trace.add(WrongSet(vm.at(given.node).site(), name, given.text, spare, slip, **more))
    if slip == "serves":
        vm.trace.about_data.setdefault((WrongSet, made.site.spot), made)  # for the scripts that read what this saves
    vm.at(outer)


def note_assignment(vm: Interpreter, target: cst.CSTNode, node: cst.BaseExpression, value: Value, known: int) -> None:
    """`known` is the number of facts before `node` was run."""
    spoken = [name for each in targets_in(target) if names.set_role(name := _name_of(each))]
    if spoken and len(set(map(names.set_role, spoken))) == 1:
        note_result(vm, dotted_name(target) or spoken[0], node, value, known)


def _name_of(target: cst.CSTNode) -> str:
    key = getattr(target.slice[0].slice, "value", None) if type(target) is cst.Subscript else None
    return key.raw_value if type(key) is cst.SimpleString else last_name(target)


def note_result(vm: Interpreter, dotted: str, node: cst.BaseExpression, value: Value, known: int) -> None:
    """`dotted` is the variable or the key that gets the value of `node`, or the function that returns it."""
    name = dotted.rpartition(".")[2]
    role = names.set_role(name)
    if not role or not vm.frame.file or isinstance(value, Const | Function | Estimator):
        return
    if type(node) is cst.Call:
        _hand_made_set(vm, dotted, role, node, value)
    found = [] if names.matches("not-sets", name) else list(mentions(node)) or _unnamed_set(vm, role, node)
    facts = vm.trace.facts[known:]
    if not found:
        for use in events(facts, Use)[:1] if role == "test" and _is_scoring(name, node) and len(facts) < 3 else ():
            vm.trace.add(Handed(use.site, use.data.name or "", use.data, role))  # `test_score = model.score(X, y)`
        return
    if role == "train":
        if all(each.text != dotted for each in found):  # `X_train = scale(X_train)` makes no set
            vm.world.training_sets.add(_recipe(vm, name, node, found))
        _note_training_set(vm, name, node, found)
    elif any(each.role == role for each in found) or Fit in map(type, facts) or may_pick_rows(node):
        return
    elif _is_scoring(name, node) and {each.role for each in found} == {"train"}:
        _note_figure(vm, name, role, found, facts)
    elif spare := _left_over(vm, found, role, but=name):
        if spare[0].role == "train" or role == "validation":
            _note(vm, spare[0], name, "serves" if spare[0].role == "train" else "validates", spare[1])
    elif _recipe(vm, name, node, found) in vm.world.training_sets and _may_be_set(node, value):
        _note_made_alike(vm, dotted, node, found, value)


def _hand_made_set(vm: Interpreter, dotted: str, role: SetRole, node: cst.Call, value: Value) -> None:
    """A loader is final. A data set may be cut later, so it needs more than its name."""
    name, maker = dotted.rpartition(".")[2], last_name(node)
    if names.matches("loaders", maker):
        inner = (
            _wrapped_by(vm, node.args[0].value, name) if node.args and not any(map(_asks_for_part, node.args)) else None
        )
        hand(vm, inner or value, name)
    elif inner := _wrapped_by(vm, node, name):
        if not _is_cut_afterwards(vm, dotted):
            hand(vm, inner, name)
    elif names.matches("batches", name) and names.matches("batches", maker):
        hand(vm, value, name)  # `train_loader = make_loader(rows)`
    elif names.matches("set-makers", maker) and isinstance(value, Table):
        # `load_dataset(name, split="train+test")`
        parts = [source.role for source, filters in value.rows if not filters]
        if parts == [role] == ["test"] or ("test" in parts and role in parts and not _is_cut_afterwards(vm, dotted)):
            hand(vm, value, name)


def _wrapped_by(vm: Interpreter, node: cst.BaseExpression, name: str) -> Value | None:
    """The rows in `train_set = Windows(rows)`, of a class that cannot be read."""
    if type(node) is not cst.Call or not vm.world.wrapped or vm.world.wrapped[0] is not node:
        return None
    maker = last_name(node)
    is_maker = names.matches("set-makers", maker) or (maker[:1].isupper() and names.matches("sets", name))
    return vm.world.wrapped[1] if is_maker and not any(map(_asks_for_part, node.args)) else None


def _asks_for_part(arg: cst.Arg) -> bool:
    """`split=0.8` or `"train"`"""
    spoken = (arg.keyword.value if arg.keyword else "", last_name(arg.value))
    is_picker = bool(arg.star) or any(names.matches("row-pickers", each) for each in spoken)
    return is_picker or any(not each.is_variable for each in mentions(arg.value))


def _is_cut_afterwards(vm: Interpreter, dotted: str) -> bool:
    return any_use(vm, dotted, lambda line: may_pick_rows(getattr(line, "value", None)), converting=True)


def _unnamed_set(vm: Interpreter, role: SetRole, node: cst.BaseExpression) -> list[Mention]:
    """`dataset` is the training set after `train_loader = DataLoader(dataset)`."""
    if type(node) is not cst.Call or not node.args or not names.matches("set-makers", last_name(node)):
        return []
    given = Mention(node.args[0].value, "train", dotted_name(node.args[0].value), True)
    key = vm.frame.scope.names.serial, given.text
    if role == "train":
        vm.world.training_sets.add(key)
    return [given] if role != "train" and given.text and key in vm.world.training_sets else []


def _may_be_set(node: cst.BaseExpression, value: Value) -> bool:
    return not isinstance(value, Number) or (type(node) is cst.Call and names.matches("set-makers", last_name(node)))


def _recipe(vm: Interpreter, name: str, node: cst.BaseExpression, found: list[Mention]) -> tuple[Any, ...]:
    """Equal for two sets that are made of the same things, by the same call."""
    first = node.args[0].value if type(node) is cst.Call and node.args else node
    while type(first) is cst.Subscript:
        first = first.value
    origin = first.raw_value if type(first) is cst.SimpleString else dotted_name(first)
    said = tuple(each.text for each in found)
    return vm.frame.scope.names.serial, names.without_role(name), last_name(node), origin, said


def _note_made_alike(vm: Interpreter, dotted: str, node: Any, found: list[Mention], value: Value) -> None:
    """`test_set = Birds(root, "train")` is fine if it is cut afterwards, or serves to score the training rows."""
    name = dotted.rpartition(".")[2]
    is_loader = names.matches("batches", name) or names.matches("batches", last_name(node))
    if {each.role for each in found} != {"train"} or (is_loader and names.matches("loose-roles", name)):
        return

    def cuts(line: Any) -> bool:
        if type(line) is cst.Return and type(line.value) is not cst.Call:
            return names.set_role(name) != "test"  # its caller may cut a validation set from it
        changes = type(line) is cst.Assign and dotted_name(line.targets[0].target).startswith(f"{dotted}.")
        return changes or may_pick_rows(getattr(line, "value", None))

    if is_loader or not any_use(vm, dotted, cuts, converting=True):
        _note(vm, found[0], name, "repeats", rows=NO_ROWS if is_loader else as_data(value).rows)


def _is_scoring(name: str, node: cst.BaseExpression) -> bool:
    callee = last_name(node) if type(node) is cst.Call else ""
    is_figure = names.matches("results", name) or names.set_role(name) == "test"
    return is_figure and names.matches("scoring-calls", callee) and not names.matches("loose-roles", name)


def _note_figure(vm: Interpreter, name: str, role: SetRole, found: list[Mention], facts: Sequence[Fact]) -> None:
    """`test_loss = evaluate(model, train_loader)`, where there is a `test_loader`."""
    uses = tuple(events(facts, Use))
    scored = {use.data.rows for each in events(facts, Score) for use in each.uses}
    if len({each.site.spot for each in uses}) > 1 and len(scored) != 1:
        return  # it takes a further set from elsewhere, as a score by nearest neighbours does
    for each in found:
        twins = _twins(vm, each, role) if each.is_variable else []
        if twins or (scored and not (each.is_variable and store_of(vm, each.text))):
            _note(vm, each, name, "scores", twins[0] if twins else "", uses=uses)
            return


def _note_training_set(vm: Interpreter, name: str, node: cst.BaseExpression, found: list[Mention]) -> None:
    if type(node) is not cst.Call or not names.matches("set-makers", last_name(node)) or may_pick_rows(node):
        return
    if not any(each.role == "train" for each in found):
        if spare := _left_over(vm, found, "train", but=name):
            _note(vm, spare[0], name, "trains", spare[1])
        return
    # `DataLoader(train_set + test_set)`. A setting may well ask to train on the validation set too.
    for joined in _joins(node):
        training = [each for each in mentions(joined) if each.role == "train" and each.is_variable]
        for each in [each for each in mentions(joined) if each.role != "train" and each.is_variable]:
            is_twin = any(_without_role(each) == _without_role(other) for other in training)
            is_asked_for = each.role == "validation" and vm.context.guard.conditions
            if is_twin and not is_asked_for and any_use(vm, each.text, partial(_makes_set, each.role)):
                _note(vm, each, name, "joins")


def _joins(call: cst.Call) -> Iterator[cst.BaseExpression]:
    for node in (call, *(each.value for each in call.args[:2])):
        is_sum = type(node) is cst.BinaryOperation and type(node.operator) is cst.Add
        if is_sum or (type(node) is cst.Call and names.matches("joining-calls", last_name(node))):
            yield node


def _makes_set(role: SetRole, line: Any) -> bool:
    is_made = type(line) is cst.Assign and names.matches("set-makers", last_name(line.value))
    return is_made and names.set_role(_name_of(line.targets[0].target)) == role


def note_arguments(vm: Interpreter, node: cst.Call, callee: Value) -> None:
    """`fit(X, y, validation_data=(X_train, y_train))` or `train(model, test_loader)`, with the right set left over."""
    spelled = [each.name.value for each in callee.node.params.params] if type(callee) is Function else []
    for place, arg in enumerate(node.args):
        name = arg.keyword.value if arg.keyword else spelled[place] if place < len(spelled) else ""
        role = names.set_role(name)
        if role in (None, "train") or names.matches("not-sets", name) or not (found := list(mentions(arg.value))):
            continue
        beside = [each for other in node.args if other is not arg for each in mentions(other.value)]
        if len({each.role for each in found}) > 1 or not beside or may_pick_rows(arg.value):
            continue
        if found[0].role == "train":
            # A test set without labels is no use for validation.
            has_test = all(_twins(vm, each, "test") and not _twins(vm, each, "validation") for each in found)
            if spare := _left_over(vm, found, "test" if has_test else "validation"):
                _note(vm, spare[0], name, "serves", spare[1])
            elif not found[0].is_variable and _is_given_twice(node, arg):
                _note(vm, found[0], name, "repeats")
        elif (found[0].role, role) == ("test", "validation") and (spare := _left_over(vm, found, role)):
            _note(vm, spare[0], name, "validates", spare[1])
    if names.matches("training-calls", title := last_name(node)):
        found = list(mentions(node))
        tested = [each for each in found if each.role == "test"]
        is_meant = any(each.role == "train" or not each.is_variable for each in found)
        if not is_meant and (spare := _left_over(vm, tested, "train", counts=_may_train)):
            _note(vm, spare[0], title, "trains", spare[1])


def _may_train(line: Any) -> bool:
    """Whether a statement does more with a set than score it."""
    call = getattr(line, "value", None)
    if type(call) is cst.Call and last_name(call) == "print":
        return False
    return type(call) is not cst.Call or not names.matches("scoring-calls", last_name(call))


def _is_given_twice(call: cst.Call, arg: cst.Arg) -> bool:
    """`Trainer(train_dataset=parts["train"], eval_dataset=parts["train"])`"""
    others = (each for each in call.args if each.keyword and names.set_role(each.keyword.value) == "train")
    return type(arg.value) is cst.Subscript and any(each.value.deep_equals(arg.value) for each in others)


def note_wrong_loop(vm: Interpreter, loop: cst.For, facts: Sequence[Fact]) -> None:
    """A function scores its training batches, and leaves its held-out ones untouched. `facts` are those of the loop."""
    function, node = vm.frame.function, loop.iter
    if not function or not function.file or Score not in map(type, facts) or Fit in map(type, facts):
        return
    while type(node) is cst.Call and node.args:
        node = node.args[0].value  # `enumerate(tqdm(loader))`
    given, title = Mention(node, "train", dotted_name(node), True), function.name.rpartition(".")[2]
    store, own = store_of(vm, given.text), last_name(node)
    if store is None or names.set_role(own) not in (None, "train") or not names.matches("set-makers", own):
        return
    parameters = {each.name.value for each in function.node.params.params}
    held = [each for role in ("validation", "test") for each in _twins(vm, given, role)]
    twins = [each for each in held if each in parameters or names.set_role(each) == names.set_role(title)]
    others = (each for each in map(str, store) if each != own and names.matches("set-makers", each))
    if twins and not any(any_use(vm, _beside(given, each)) for each in others):
        _note(vm, given, title, "scores", twins[0], uses=tuple(events(facts, Use)))


def _without_role(mention: Mention) -> tuple[str, ...]:
    return names.without_role(mention.text.rpartition(".")[2])


def _beside(mention: Mention, name: str) -> str:
    """`self.test_set` for `test_set` beside `self.train_set`."""
    return "".join((*mention.text.rpartition(".")[:2], name))


def _twins(vm: Interpreter, given: Mention, role: str) -> list[str]:
    """The sets with this role whose names differ only in that, as `test_data` does from `train_data`."""
    store = store_of(vm, given.text) or Store()
    own = identity(store.get(given.text.rpartition(".")[2]))
    held = [(str(name), value) for name, value in store.items() if names.set_role(str(name)) == role]
    alike = [(name, value) for name, value in held if names.without_role(name) == _without_role(given)]
    return [x for x, value in alike if is_given(value) and not isinstance(value, Function) and identity(value) != own]


def _left_over(
    vm: Interpreter, found: list[Mention], role: SetRole, but: str = "", counts: Callable[[Any], bool] = bool
) -> tuple[Mention, str] | None:
    """One of these variables, with its twin of that role, which no statement that `counts` uses."""
    for given in [each for each in found if each.is_variable]:
        for twin in _twins(vm, given, role):
            if twin != but and not any_use(vm, _beside(given, twin), counts):
                return given, twin
    return None
