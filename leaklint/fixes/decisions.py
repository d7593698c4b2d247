"""Changed numbers are harmless until they decide something. This tells what a decision may lead to."""

from collections.abc import Iterator

import libcst as cst

from leaklint.facts.trace import Learned, Score, Use
from leaklint.fixes.libraries import LISTS, NOTHING, Change
from leaklint.fixes.moments import constant, name_of, only_shows, receiver, short_name
from leaklint.fixes.program import Program
from leaklint.fixes.syntax import gives_up
from leaklint.flow.domain.data import Data
from leaklint.flow.domain.values import Const, leaves
from leaklint.flow.python.journal import Moment

_TEXTS = (cst.SimpleString, cst.FormattedString, cst.ConcatenatedString)
_EQUALITIES = (cst.Equal, cst.NotEqual, cst.In, cst.NotIn)


def is_untouched(columns: Moment) -> bool:
    """Whether these columns of a changed table have learned from no rows."""
    is_named = columns.columns.named and not columns.columns.open
    return bool(is_named) and not any(isinstance(each, Learned | Use | Score) for each in columns.columns.marks)


def limits_of(test: Moment) -> list[Moment]:
    """The fixed values that this compares with. A test for zero only guards a division, or skips an empty sum."""
    if not isinstance(test.node, cst.Comparison) and short_name(test) not in LISTS["comparing"]:
        return []
    fixed = [each for each in test.parts.values() if all(isinstance(x, Const) for x in leaves(each.value))]
    is_whole = short_name(test) in ("isclose", "allclose", "array_equal", "equals")
    return list(test.parts.values()) if is_whole else [each for each in fixed if constant(each) not in (0, None)]


def ranked(call: Moment, operand: Moment, change: Change) -> Change:
    is_ranked = change & Change.DIRECT and short_name(call) in LISTS["ranking"] and is_figure(operand)
    return Change.RANKS if is_ranked else NOTHING


def is_exact(test: Moment) -> bool:
    if isinstance(test.node, cst.Comparison):
        return any(isinstance(each.operator, _EQUALITIES) for each in test.node.comparisons)
    return short_name(test) not in ("gt", "ge", "lt", "le", "between")


def may_give_up(program: Program, test: Moment, block: cst.CSTNode) -> bool:
    """Whether the code under a test raises or exits, also in a function that it calls."""
    nodes = [each for each in program.source(test).walk(block) if each is not test.node]
    called = program.unseen.code_behind(x.callee for node in nodes for x in program.journal.of_node.get(node, ())[:1])
    return any(map(gives_up, nodes)) or any(gives_up(each) or type(each) is cst.Assert for each in called)


def collected_under(program: Program, test: Moment, block: cst.If) -> list[Moment] | None:
    """The calls that add to a list under this test. None if it does anything else than that, or show something."""
    added: list[Moment] = []
    for statement in _statements(block):
        if isinstance(statement, cst.Pass):
            continue
        value = statement.value if isinstance(statement, cst.Expr | cst.Assign) else None
        passes = [x for x in program.journal.of_node.get(value or block, ()) if x.scope is test.scope]
        if isinstance(statement, cst.Assign) and _is_private(program, test, block, statement):
            continue
        if not isinstance(statement, cst.Expr) or not passes:
            return None
        if name_of(passes[0]) in (".append", ".add") and receiver(passes[0]):
            added += passes
        elif not only_shows(passes[0]):
            return None
    return added


def _statements(block: cst.CSTNode | None) -> Iterator[cst.CSTNode]:
    if isinstance(block, cst.If | cst.Else):
        yield from _statements(block.body)
        yield from _statements(getattr(block, "orelse", None))
    elif isinstance(block, cst.BaseSuite | cst.SimpleStatementLine):
        for each in block.body:
            yield from _statements(each)
    elif block:
        yield block


def _is_private(program: Program, test: Moment, block: cst.If, assignment: cst.Assign) -> bool:
    """Whether only this block reads the variable, or it is a text that each arm gives a value."""
    source, target = program.source(test), assignment.targets[0].target
    if len(assignment.targets) > 1 or not isinstance(target, cst.Name):
        return False
    mentions = [x for x in source.mentions[target.value] if source.binder(x) is source.binder(target)]
    if all(block in source.ancestors(each) for each in mentions):
        return True
    arms: list[cst.CSTNode] = [block]
    while rest := getattr(arms[-1], "orelse", None):
        arms.append(rest)
    texts = [x for x in _statements(block) if isinstance(x, cst.Assign) and isinstance(x.value, _TEXTS)]
    own = [each for each in texts if each.targets[0].target.deep_equals(target)]
    return isinstance(arms[-1], cst.Else) and len(own) == len(arms) and assignment in own


def is_figure(moment: Moment) -> bool:
    """Whether it sums rows up, rather than having a value for each."""
    return not moment.rows or not isinstance(moment.value, Data)
