"""Changed numbers are harmless until they decide something. This tells what a decision may lead to."""

from collections.abc import Iterator

import libcst as cst

from leaklint.fixes.libraries import LISTS, NOTHING, Change
from leaklint.fixes.moments import name_of, only_reads, only_shows, receiver, short_name
from leaklint.fixes.program import Program
from leaklint.fixes.source import Source
from leaklint.flow.domain.data import Data
from leaklint.flow.domain.values import Const, leaves
from leaklint.flow.python.journal import Moment

_TEXTS = (cst.SimpleString, cst.FormattedString, cst.ConcatenatedString)
_HARMLESS = (cst.Expr, cst.Assign, cst.AugAssign, cst.Pass, cst.Break, cst.Continue)
_EQUALITIES = (cst.Equal, cst.NotEqual, cst.In, cst.NotIn)


def limits_of(test: Moment) -> list[Moment]:
    """The fixed values that this compares with."""
    return [each for each in test.parts.values() if all(isinstance(x, Const) for x in leaves(each.value))]


def compares(test: Moment) -> bool:
    return isinstance(test.node, cst.Comparison) or short_name(test) in LISTS["comparing"]


def ranked(call: Moment, operand: Moment, change: Change) -> Change:
    is_ranked = change & Change.DIRECT and short_name(call) in LISTS["ranking"] and is_figure(operand)
    return Change.RANKS if is_ranked else NOTHING


def is_exact(test: Moment) -> bool:
    if isinstance(test.node, cst.Comparison):
        return any(isinstance(each.operator, _EQUALITIES) for each in test.node.comparisons)
    return short_name(test) not in ("gt", "ge", "lt", "le", "between")


def may_go_either_way(program: Program, test: Moment, block: cst.CSTNode) -> bool:
    """Whether the code under a test makes only known calls, and sets only names that have a value without it."""
    source, journal = program.source(test), program.journal
    for statement in _statements(block):
        if not isinstance(statement, _HARMLESS):
            return False
        for node in source.walk(statement):
            if type(node) is cst.Call and not all(map(_is_known, journal.of_node.get(node, [None]))):
                return False
            if type(node) is cst.Name and source.is_stored_to(node) and not _is_set_anyway(program, test, block, node):
                return False
    return True


def _is_known(call: Moment | None) -> bool:
    return bool(call and name_of(call) and only_reads(call))


def collected_under(program: Program, test: Moment, block: cst.If) -> list[Moment] | None:
    """The calls that add to a list under this test. None if it does anything else than that, or show something."""
    added: list[Moment] = []
    for statement in _statements(block):
        if isinstance(statement, cst.Pass):
            continue
        value = statement.value if isinstance(statement, cst.Expr | cst.Assign) else None
        passes = [x for x in program.journal.of_node.get(value or block, ()) if x.scope is test.scope]
        name = statement.targets[0].target if isinstance(statement, cst.Assign) and not statement.targets[1:] else None
        if isinstance(name, cst.Name) and (
            _is_private(program.source(test), block, name) or _is_in_each_arm(block, name, _TEXTS)
        ):
            continue
        if not isinstance(statement, cst.Expr) or not passes:
            return None
        if name_of(passes[0]) in (".append", ".add") and receiver(passes[0]):
            added += passes
        elif not only_shows(passes[0]):
            return None
    return added


def _is_set_anyway(program: Program, test: Moment, block: cst.CSTNode, name: cst.Name) -> bool:
    variable, source = program.journal.variable(test.scope, name.value), program.source(test)
    is_old = variable and any(each.time < test.time for each in program.journal.writes.get(variable, ())[:1])
    return bool(is_old) or _is_in_each_arm(block, name, cst.BaseExpression) or _is_private(source, block, name)


def _statements(block: cst.CSTNode | None) -> Iterator[cst.CSTNode]:
    if isinstance(block, cst.If | cst.Else):
        yield from _statements(block.body)
        yield from _statements(getattr(block, "orelse", None))
    elif isinstance(block, cst.BaseSuite | cst.SimpleStatementLine):
        for each in block.body:
            yield from _statements(each)
    elif block:
        yield block


def _is_private(source: Source, block: cst.CSTNode, name: cst.Name) -> bool:
    return all(block in source.ancestors(each) for each in source.uses(name.value, source.binder(name), False))


def _is_in_each_arm(block: cst.CSTNode, name: cst.Name, kinds: type | tuple[type, ...]) -> bool:
    """Whether each arm gives the variable a value of this kind, and nothing else does."""
    arms = [block]
    while rest := getattr(arms[-1], "orelse", None):
        arms.append(rest)
    own = [x for x in _statements(block) if isinstance(x, cst.Assign) and x.targets[0].target.deep_equals(name)]
    return isinstance(arms[-1], cst.Else) and len(own) == len(arms) and all(isinstance(x.value, kinds) for x in own)


def is_figure(moment: Moment) -> bool:
    """Whether it sums rows up, rather than having a value for each."""
    return not moment.rows or not isinstance(moment.value, Data)
