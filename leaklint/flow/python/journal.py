"""An interpreter that also writes down each expression that it evaluates, and each variable that it sets.

The trace says what happened to rows. The journal says which code held which value, which is what a rewrite must know.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

import libcst as cst

from leaklint.facts.columns import NO_COLUMNS
from leaklint.facts.conditions import Conditions
from leaklint.facts.rows import NO_ROWS
from leaklint.facts.sites import Site
from leaklint.flow.context import Context, Jump
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.data import Data
from leaklint.flow.domain.heap import Changes, Heap
from leaklint.flow.domain.values import NONE, Const, Either, Estimator, Method, Scope, Seq, Store, Value, leaves
from leaklint.flow.interpreter import Interpreter

if TYPE_CHECKING:
    from leaklint.project.project import Project
    from leaklint.sources.parsing import ParsedFile

_OPERATIONS = (cst.Call, cst.Attribute, cst.Subscript, cst.UnaryOperation, cst.BinaryOperation)
_CHOICES = (cst.BooleanOperation, cst.IfExp)
Variable = tuple[int, str]  # the identity of a scope or an object, and a name in it


class Moment:
    """One evaluation of one expression."""

    value: Value = NONE
    rows, columns = NO_ROWS, NO_COLUMNS  # as they were then
    callee: Value | None = None
    variable: Variable | None = None  # that a name reads
    state: Value | None = None  # what the estimator that it gives, or whose method it calls, then remembers
    entered = False  # it ran a function of the project

    def __init__(self, node: cst.CSTNode, context: Context, time: int, outer: Moment | None) -> None:
        frame = context.frame
        assert frame.file
        self.node, self.context, self.file, self.scope = node, context, frame.file, frame.scope
        self.line, self.time, self.end = frame.line, time, time
        is_part = outer is not None and outer.context.frame is frame
        self.parent = outer if is_part else None
        self.caller = None if is_part else outer
        self.parts: dict[cst.CSTNode, Moment] = {}
        self.beside: dict[cst.CSTNode, Moment] = {}  # the outermost expressions of its statement

    def called_by(self) -> Moment | None:
        """The call that runs the function in which this stands."""
        return self.parent.called_by() if self.parent else self.caller

    def __getitem__(self, node: cst.CSTNode) -> Moment:
        return self.parts[node]


class Write(NamedTuple):
    time: int
    variable: Variable
    value: Value
    context: Context
    line: cst.CSTNode
    beside: dict[cst.CSTNode, Moment]


def alternatives(value: Value) -> list[Value]:
    return [each.value for each in value.alternatives] if isinstance(value, Either) else [value]


class Journal(Interpreter):
    def __init__(self, project: Project, entry: ParsedFile) -> None:
        super().__init__(project, entry)
        self.heap = _WatchedHeap(self)
        self.clock = 0
        self.of_node: defaultdict[cst.CSTNode, list[Moment]] = defaultdict(list)
        self.holding: defaultdict[Value, list[Moment]] = defaultdict(list)  # in the order in which they end
        self.made_by: dict[Value, tuple[Moment, int | None]] = {}  # with its position, if it came as one of several
        self.joined_from: dict[Value, list[Value]] = {}
        self.joined_into: defaultdict[Value, list[Value]] = defaultdict(list)
        self.reads: defaultdict[Variable, list[Moment]] = defaultdict(list)
        self.writes: defaultdict[Variable, list[Write]] = defaultdict(list)
        self.stored: defaultdict[Value, list[Write]] = defaultdict(list)
        self.written_by: defaultdict[cst.CSTNode, list[Write]] = defaultdict(list)
        self.at_site: dict[Site, Moment] = {}
        self._open: Moment | None = None
        self._beside: dict[cst.CSTNode, Moment] = {}
        self._stores: dict[int, Store] = {}

    def variable(self, scope: Scope | None, name: str) -> Variable | None:
        """The variable that a name means in this scope."""
        while scope and name not in scope.names and (id(scope.names), name) not in self.writes:
            scope = scope.parent
        return (id(self._stores.setdefault(id(scope.names), scope.names)), name) if scope else None

    def step(self, statement: cst.CSTNode) -> Jump | None:
        outer, self._beside = self._beside, {}
        if self._open and self.frame.file and self.frame.function:
            self._open.entered = True
        try:
            return super().step(statement)
        finally:
            self._beside = outer

    def eval(self, node: cst.CSTNode) -> Value:
        if not self.frame.file:
            return super().eval(node)
        self.clock += 1
        if self._open and self.frame.function and self._open.context.frame is not self.frame:
            self._open.entered = True  # a lambda has no statement
        outer, moment = self._open, Moment(node, self.context, self.clock, self._open)
        moment.beside, self._open = self._beside, moment
        (moment.parent.parts if moment.parent else self._beside)[node] = moment
        self.of_node[node].append(moment)
        try:
            moment.value = super().eval(node)
        finally:
            self._open = outer
        is_choice = type(node) in _CHOICES and type(moment.value) is Const
        if is_choice or (
            type(node) in _OPERATIONS and isinstance(moment.value, Const | Data | Seq) and not moment.entered
        ):
            # The interpreter lets `int(x)` and `x.values` be `x`, which would make one look like the other.
            is_passed_through = any(moment.value is part.value for part in moment.parts.values())
            moment.value = moment.value.copy() if is_passed_through else moment.value
        self._close(moment)
        return moment.value

    def _close(self, moment: Moment) -> None:
        self.clock += 1
        moment.end, value, node = self.clock, moment.value, moment.node
        if tables := [each for each in alternatives(value) if isinstance(each, Data)]:
            moment.rows, moment.columns = tables[0].rows, tables[0].columns
        if type(node) is cst.Name and (variable := self.variable(moment.scope, node.value)):
            moment.variable = variable
            self.reads[variable].append(moment)
        held = dict.fromkeys((value, *alternatives(value)))
        for each in list(held):
            self.made_by.setdefault(each, (moment, None))
            if each.estimator:
                moment.state = each.estimator.memory["fitted"]
                held.update(dict.fromkeys(leaves(moment.state)))
        if isinstance(moment.callee, Method) and isinstance(owner := moment.callee.receiver, Estimator):
            moment.state = owner.memory["fitted"]
        for each in held:
            self.holding[each].append(moment)
        for position, item in enumerate(value.items if type(value) is Seq and type(node) is cst.Call else ()):
            self.made_by.setdefault(item, (moment, position))

    def call(self, callee: Value, call: Call) -> Value:
        if (moment := self._open) and moment.callee is None and moment.node is self.frame.node:
            moment.callee = callee
        return super().call(callee, call)

    def site(self) -> Site:
        made = super().site()
        if self._open and self._open.node is self.frame.user.node:
            self.at_site[made] = self._open
        return made

    def note_write(self, store: Store, name: str, value: Value) -> None:
        self.clock += 1
        self._stores[id(store)] = store
        # When an unrolled loop sets its variable again, the frame still stands at the last line of the body.
        first = next(iter(self._beside.values()), None)
        line = first.line if first and first.context.frame is self.frame else self.frame.line
        write = Write(self.clock, (id(store), name), value, self.context, line, self._beside)
        for index in (self.writes[write.variable], self.stored[value], self.written_by[write.line]):
            index.append(write)


class _WatchedHeap(Heap):
    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self._journal = journal

    def write(self, store: Store, key: Hashable, value: Value) -> None:
        super().write(store, key, value)
        if isinstance(key, str):
            self._journal.note_write(store, key, value)

    def merge(self, arms: list[tuple[Conditions, Changes]]) -> None:
        slots = {where: slot for _, changes in arms for where, slot in changes.items()}
        joins = [
            (store, slot.key, [own[where].content if where in own else store.get(slot.key) for _, own in arms])
            for where, slot in slots.items()
            if isinstance(store := slot.owner, Store)
        ]
        super().merge(arms)
        for store, key, contents in joins:
            olds = [each for content in contents if content for each in alternatives(content)]
            for new in alternatives(store[key]) if key in store else ():
                if new not in olds:
                    self._journal.joined_from[new] = olds
                    for old in olds:
                        self._journal.joined_into[old].append(new)
