"""Which sets of rows a piece of code speaks of, and what else the code around it does with them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import libcst as cst

from leaklint.facts.rows import SetRole
from leaklint.flow.domain.values import Instance, Store
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.python.syntax import dotted_name, last_name, targets_in
from leaklint.models import names

_ABOUT_SIZE = frozenset(("shape", "size", "dtype", "ndim", "columns", "classes"))


class Mention(NamedTuple):
    node: cst.CSTNode
    role: SetRole
    text: str
    is_variable: bool  # or else a key, a flag or a text, as in `parts["test"]` and `train=False`


def mentions(node: Any) -> Iterator[Mention]:
    """Those in an expression. Lengths and settings, such as `train_transform`, hold no rows."""
    kind = type(node)
    if kind is cst.Name or kind is cst.Attribute:
        name = last_name(node)
        if (role := names.set_role(name)) and not names.matches("not-sets", name):
            yield Mention(node, role, dotted_name(node), True)
        elif kind is cst.Attribute and not role and name not in _ABOUT_SIZE and not names.matches("not-sets", name):
            yield from mentions(node.value)
    elif kind is cst.SimpleString:
        if node.raw_value.isalpha() and (role := names.set_role(node.raw_value)):
            yield Mention(node, role, node.raw_value, False)
    elif kind is cst.Call and last_name(node.func) != "len":
        yield from mentions(node.func.value) if type(node.func) is cst.Attribute else ()
        for arg in node.args:
            yield from _of_argument(arg)
    elif kind is cst.Subscript:
        for part in (node.value, *(getattr(each.slice, "value", None) for each in node.slice)):
            yield from mentions(part)
    elif kind in (cst.Tuple, cst.List, cst.Dict):
        for element in node.elements:
            yield from mentions(element.value)
    elif kind is cst.BinaryOperation:
        yield from (*mentions(node.left), *mentions(node.right))
    elif kind is cst.Comparison:
        yield from mentions(node.comparisons[0].comparator)  # `table["part"] == "test"`
    elif kind is cst.IfExp:
        yield from (*mentions(node.body), *mentions(node.orelse))
    elif kind is cst.ListComp:
        yield from (*mentions(node.elt), *mentions(node.for_in.iter))


def _of_argument(arg: cst.Arg) -> Iterator[Mention]:
    keyword, flag = arg.keyword.value if arg.keyword else "", last_name(arg.value)
    if flag in ("True", "False") and names.matches("training-flags", keyword):
        yield Mention(arg.value, "train" if flag == "True" else "test", f"{keyword}={flag}", False)
    elif flag == "True" and (role := names.set_role(keyword)):
        yield Mention(arg.value, role, f"{keyword}={flag}", False)
    elif not names.matches("not-sets", keyword):
        yield from mentions(arg.value)


def may_pick_rows(node: Any) -> bool:
    """Whether an expression may keep only some rows of the sets that it mentions."""
    if type(node) is cst.Subscript:
        keys = [getattr(each.slice, "value", None) for each in node.slice]
        is_plain = (type(each) in (cst.SimpleString, cst.Integer) or any(mentions(each)) for each in keys)
        return may_pick_rows(node.value) or not all(is_plain)
    if type(node) is cst.Attribute:
        return may_pick_rows(node.value)
    if type(node) is cst.BinaryOperation:
        # `items - seen_in_training` takes rows away.
        is_difference = type(node.operator) is cst.Subtract and not any(mentions(node.left))
        return is_difference or may_pick_rows(node.left)
    if type(node) in (cst.Tuple, cst.List):
        return any(may_pick_rows(each.value) for each in node.elements)
    if type(node) is not cst.Call:
        return False
    if names.matches("picking-calls", last_name(node.func)):
        return True
    receiver = node.func.value if type(node.func) is cst.Attribute else None
    return may_pick_rows(receiver) or any(map(_is_picker, node.args))


def _is_picker(arg: cst.Arg) -> bool:
    if last_name(arg.value) == "None" or [each.node for each in _of_argument(arg)] == [arg.value]:
        return False  # `split="train"` and `sampler=train_sampler` say which rows
    spoken = (arg.keyword.value if arg.keyword else "", last_name(arg.value))
    return bool(arg.star) or any(names.matches("row-pickers", each) for each in spoken) or may_pick_rows(arg.value)


def store_of(vm: Interpreter, dotted: str) -> Store | None:
    """The variables, or the attributes of the object, among which this name is."""
    (first, *rest), scope = dotted.split("."), vm.frame.scope
    while first not in scope.names and scope.parent:
        scope = scope.parent
    held = scope.names.get(first)
    if held is None or rest[1:]:
        return None
    return scope.names if not rest else held.attributes if isinstance(held, Instance) else None


def any_use(vm: Interpreter, dotted: str, counts: Callable[[Any], bool] = bool, converting: bool = False) -> bool:
    """Whether a statement that `counts` does more with this variable than measure or test it.

    `X = scale(X)` is such a use only if `converting`.
    """
    function, file, name = vm.frame.function, vm.frame.file, dotted.rpartition(".")[2]
    if not file:
        return True
    is_local = name == dotted and name in vm.frame.scope.names
    pending: list[tuple[Any, Any]] = [(x, x) for x in ([function.node] if function and is_local else file.body)]
    while pending:
        node, line = pending.pop()
        kind = type(node)
        if (kind is cst.Name or kind is cst.Attribute) and last_name(node) == name:
            if counts(line):
                return True
        elif kind is cst.FunctionDef:
            pending.append((vm.project.body_of(file, node), line))
        else:
            line = node if kind in (cst.Assign, cst.Expr, cst.Return) else line
            is_conversion = kind is cst.Assign and not converting and name in map(last_name, _targets(node))
            pending += () if is_conversion else ((each, line) for each in _used_parts(node))
    return False


def _targets(node: cst.Assign) -> list[cst.CSTNode]:
    return [each for target in node.targets for each in targets_in(target.target)]


def _used_parts(node: Any) -> list[Any]:
    kind = type(node)
    if kind is cst.Del or (kind is cst.Attribute and node.attr.value in _ABOUT_SIZE):
        return []
    if kind is cst.Call and last_name(node.func) == "len":
        return []
    if kind is cst.Arg or kind is cst.Attribute:
        return [node.value]
    if kind is cst.Assign:
        return [node.value, *(x.value for x in _targets(node) if type(x) is cst.Attribute or type(x) is cst.Subscript)]
    return [child for child in node.children if kind is not cst.If or child is not node.test]
