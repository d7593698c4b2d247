"""Questions about single LibCST nodes."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cache

import libcst as cst

from leaklint.flow.python.syntax import last_name

_LAYOUT = {
    *("lpar", "rpar", "lbracket", "rbracket", "lbrace", "rbrace", "comma", "colon", "first_colon", "second_colon"),
    *("dot", "equal", "semicolon", "star", "operator", "header", "footer", "leading_lines", "lines_after_decorators"),
}


@cache
def _code_fields(kind: type[cst.CSTNode]) -> list[str]:
    return [field.name for field in fields(kind) if field.name not in _LAYOUT and "whitespace" not in field.name]


def children(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """The child nodes that hold code."""
    for name in _code_fields(type(node)):
        value = getattr(node, name)
        if isinstance(value, tuple | list):
            yield from value
        elif value is not None and isinstance(value, cst.CSTNode):
            yield value


def find_argument(call: cst.Call, position: int | None, *keywords: str) -> cst.Arg | None:
    for index, given in enumerate(call.args):
        if given.keyword.value in keywords if given.keyword else index == position and not given.star:
            return given
    return None


def argument(call: cst.Call, position: int | None, *keywords: str) -> cst.BaseExpression | None:
    given = find_argument(call, position, *keywords)
    return given.value if given else None


def is_name(node: cst.CSTNode | None, *names: str) -> bool:
    return isinstance(node, cst.Name) and node.value in names


def elements(node: cst.CSTNode | None) -> list[cst.BaseExpression] | None:
    """The items of a list or tuple that is written out."""
    if isinstance(node, cst.List | cst.Tuple) and all(isinstance(item, cst.Element) for item in node.elements):
        return [item.value for item in node.elements]
    return None


def indices(node: cst.Subscript) -> list[cst.BaseExpression | cst.BaseSlice]:
    return [item.slice.value if isinstance(item.slice, cst.Index) else item.slice for item in node.slice]


def operations(node: cst.CSTNode) -> list[cst.BinaryOperation]:
    """Those of `a - b + c`, which the analyzer evaluates as one expression, from the last to the first."""
    chain = []
    while isinstance(node, cst.BinaryOperation):
        chain.append(node)
        node = node.left
    return chain


def gives_up(node: cst.CSTNode) -> bool:
    return type(node) is cst.Raise or (type(node) is cst.Call and last_name(node) in ("exit", "quit"))


def is_everything(index: cst.CSTNode) -> bool:
    return isinstance(index, cst.Slice) and not (index.lower or index.upper or index.step)
