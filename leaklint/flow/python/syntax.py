"""Small questions about the tree, answered without visitors or metadata."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import libcst as cst

_BLOCKS = frozenset((cst.IndentedBlock, cst.SimpleStatementSuite, cst.SimpleStatementLine))
_COMPOUND = frozenset((cst.If, cst.For, cst.While, cst.Try, cst.With, cst.Else))
_LITERALS = frozenset((cst.Integer, cst.Float, cst.SimpleString, cst.FormattedString))


def last_name(node: cst.CSTNode) -> str:
    """The last identifier of a name, attribute or call."""
    # LibCST's nodes are abstract classes, for which `isinstance` is slow.
    while type(node) is cst.Call:
        node = node.func
    if type(node) is cst.Attribute:
        return node.attr.value
    return node.value if type(node) is cst.Name else ""


def dotted_name(node: cst.CSTNode | None) -> str:
    pieces = []
    while type(node) is cst.Attribute:
        pieces.append(node.attr.value)
        node = node.value
    if type(node) is cst.Name:
        pieces.append(node.value)
    return ".".join(reversed(pieces))


def targets_in(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if type(node) is cst.Tuple or type(node) is cst.List:
        for element in node.elements:
            yield from targets_in(element.value)
    else:
        yield node


def _simple_statements(block: cst.CSTNode | None) -> Iterator[Any]:
    """Those of a block and of the blocks inside it, nested definitions apart."""
    pending: list[Any] = [block]
    while pending:
        node = pending.pop()
        if type(node) in _BLOCKS:
            pending += node.body
        elif type(node) in _COMPOUND:
            pending += (node.body, getattr(node, "orelse", None))
        else:
            yield node


def assigned_in(block: cst.CSTNode) -> list[str]:
    """The dotted names that a block assigns to."""
    found: dict[str, None] = {}
    for node in _simple_statements(block):
        if type(node) is cst.Assign:
            found.update((dotted_name(leaf), None) for each in node.targets for leaf in targets_in(each.target))
        elif type(node) is cst.AugAssign or type(node) is cst.AnnAssign:
            found[dotted_name(node.target)] = None
    return list(found)


def does_work(block: cst.CSTNode | None) -> bool:
    """Whether a block does more than print, and set constants."""
    values = (getattr(node, "value", None) for node in _simple_statements(block))
    return any(type(value) not in _LITERALS and last_name(value) != "print" for value in values if value)


def assigns_to(block: cst.CSTNode, place: cst.CSTNode) -> bool:
    """Whether a block assigns to this variable, attribute or entry, or to the container of that entry."""
    places = (place, place.value) if type(place) is cst.Subscript else (place,)
    assignments = (node for node in _simple_statements(block) if type(node) is cst.Assign)
    targets = (leaf for node in assignments for each in node.targets for leaf in targets_in(each.target))
    return any(_is_same_place(target, each) for target in targets for each in places)


def _is_same_place(first: cst.CSTNode, second: cst.CSTNode) -> bool:
    """A key is the same in either kind of quotes."""
    if type(first) is not cst.Subscript or type(second) is not cst.Subscript:
        return first.deep_equals(second)
    one, other = (getattr(each.slice[0].slice, "value", None) for each in (first, second))
    if type(one) is cst.SimpleString and type(other) is cst.SimpleString:
        return one.raw_value == other.raw_value and _is_same_place(first.value, second.value)
    return first.deep_equals(second)
