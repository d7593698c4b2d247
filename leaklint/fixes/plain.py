"""The part of Python that the journal is exact for. A form that is not listed here counts as code that never ran."""

import libcst as cst

from leaklint.fixes.libraries import LISTS
from leaklint.fixes.source import Source
from leaklint.fixes.syntax import gives_up
from leaklint.flow.python.syntax import last_name

_FORMS = frozenset(getattr(cst, name) for name in LISTS["syntax"])


def is_plain(source: Source, node: cst.CSTNode) -> bool:
    """Of the node itself. Whatever lies inside one that is not plain is not plain either."""
    if getattr(node, "asynchronous", None):
        return False
    if type(node) is cst.GeneratorExp:  # it must be used up on the spot
        call = source.parents.get(source.parents.get(node, node))
        return isinstance(call, cst.Call) and last_name(call) in LISTS["exhausting"]
    if type(node) is cst.FunctionDef:
        return node not in source.suspended
    if type(node) is cst.ClassDef:
        return not node.keywords and all(last_name(x.decorator) in LISTS["plain_decorators"] for x in node.decorators)
    return type(node) in _FORMS


def runs_through(source: Source, block: cst.CSTNode) -> bool:
    """Whether what lies in it either runs to its end or ends the program. An `if` is told by its conditions."""
    if isinstance(block, cst.Try):
        return all(any(map(gives_up, source.walk(each.body.body[-1]))) and _is_simple(each) for each in block.handlers)
    if isinstance(block, cst.With):
        return all(last_name(each.item) in LISTS["plain_contexts"] for each in block.items)
    return not isinstance(block, cst.BooleanOperation | cst.While | cst.For | cst.BaseComp | cst.DictComp)


def _is_simple(handler: cst.ExceptHandler) -> bool:
    return all(isinstance(each, cst.SimpleStatementLine | cst.BaseSmallStatement) for each in handler.body.body)
