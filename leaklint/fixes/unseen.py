"""What the journal lacks: code that never ran in it, and code that it only took to have run."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import chain, takewhile
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, cast

import libcst as cst

from leaklint.facts.conditions import ALWAYS
from leaklint.findings import Place
from leaklint.fixes.libraries import LISTS
from leaklint.fixes.moments import is_blind, name_of, only_shows, receiver
from leaklint.fixes.result import Unproved
from leaklint.fixes.source import Source
from leaklint.fixes.syntax import gives_up
from leaklint.flow.domain.values import (
    NONE,
    Alternative,
    Class,
    Either,
    Estimator,
    Function,
    Instance,
    Map,
    Partial,
    Seq,
    Value,
    leaves,
)
from leaklint.flow.python.journal import Moment, Write, alternatives
from leaklint.flow.python.syntax import last_name
from leaklint.sources.parsing import ParsedFile

if TYPE_CHECKING:
    from leaklint.fixes.program import Program

_TIME = attrgetter("time")
_CODE = (Function, Class, Instance, Partial, Seq, Map)
_NEVER_EMPTY = (".split", "range", ".columns")


class _Home(NamedTuple):
    """Where the code can name a variable."""

    file: ParsedFile
    name: str
    owner: cst.CSTNode | None  # the function that it is local to
    is_attribute: bool


def _is_hook(function: cst.FunctionDef | None) -> bool:
    """Python may call it where the code shows no call."""
    return function is not None and function.name.value.startswith("__") and function.name.value != "__init__"


class Unseen:
    def __init__(self, program: "Program") -> None:
        self._program, self._journal = program, program.journal
        self._mentions, self._hedges = cache(self._find_mentions), cache(self._find_hedges)

    def read(self, write: Write) -> Place | None:
        """Where code that this run did not reach may read what was written."""
        home = self._home(write)
        return home and (self._first_read(home) or (None if home.owner else self._outside_use(home.file, home.name)))

    def reads(self, value: Value) -> bool:
        return any(map(self.read, self._journal.stored.get(value, ())))

    def check_unread(self, value: Value) -> None:
        """For a value that a rewrite changes."""
        for write in self._journal.stored.get(value, ()):
            if write.variable[1] != "fitted" and (place := self.read(write)):
                raise Unproved(f"code that was not followed may use `{write.variable[1]}`, which changes", place)

    def check_not_asserted(self, value: Value) -> None:
        """For a value of which only the numbers change."""
        outside = self._program.outside
        for home in filter(None, map(self._home, self._journal.stored.get(value, ()))):
            source = self._program.source(home.file)
            places = [source.place(x) for x in self._mentions(home) if cst.Assert in map(type, source.ancestors(x))]
            others = () if home.owner else outside.uses(home.file.path, home.name)
            for place in (*places, *(each for each in others if "assert" in outside.line(each))):
                raise Unproved(f"code that was not followed asserts something of `{home.name}`, which changes", place)

    def may_touch(self, write: Write, start: int, end: int, rebinds: bool = False) -> bool:
        """Whether such code may use the variable between these times, or else set it."""
        if not (home := self._home(write)):
            return False
        source, (start, end) = self._program.source(home.file), sorted((start, end))
        end = self.horizon(start, end)
        if (is_hidden := source.hidden_use(home.name)) and not rebinds:
            return True
        uses = [x for x in self._mentions(home) if source.is_stored_to(x) == rebinds]
        uses = [x for x in uses if source.statement(x) not in self._journal.written_by or not rebinds]
        if any(_is_hook(source.function(each)) for each in uses):
            return True
        moments = [*(x for use in uses for x in self._when(source, use)), *(self.blind_calls if is_hidden else ())]
        return any(start < each.time < end for each in moments)

    def blind_calls_on(self, value: Value) -> list[Moment]:
        """Those that may get at a value through a variable."""
        for write in self._journal.stored.get(value, ()) if self.blind_calls else ():
            if home := self._home(write):
                source = self._program.source(home.file)
                reads = (each for each in self._mentions(home) if not source.is_stored_to(each))
                if source.hidden_use(home.name) or any(self._when(source, x) is self.blind_calls for x in reads):
                    return [each for each in self.blind_calls if each.time > write.time]
        return []

    def call(self, inside: Moment, function: cst.FunctionDef) -> Place | None:
        """Where such code may call a function. One that the run never calls fits any caller."""
        if not inside.context.calls:
            return None
        source, name = self._program.source(inside), function.name.value
        holders = [each.name.value for each in source.ancestors(function) if isinstance(each, cst.ClassDef)]
        for each in self._journal.holding.get(inside.context.frame.function or NONE, ()):
            if isinstance(each.value, Function) and not (each.parent and each.parent.entered):
                return self._program.source(each).place(each.node)  # it is handed to code that may call it
        for decorator in (each.decorator for each in function.decorators):
            if last_name(decorator) not in LISTS["plain_decorators"] and not self._is_own(decorator):
                return source.place(decorator)
        if use := next((x for x in self._objects_handed_over if x[0] in holders), None):
            return self._program.source(use[1]).place(use[1].node)
        for file in self._program.files:
            # `table.age` is no call of `age`.
            for is_attribute in (False, True) if holders or file is not inside.file else (False,):
                if place := self._first_read(_Home(file, name, None, is_attribute)):
                    return place
        # A method's own name says little: any object may have one like it.
        ways = self._ways_to(holders[0] if holders else name)
        return next(filter(None, (self._outside_use(inside.file, each) for each in ways)), None)

    def _is_own(self, decorator: cst.CSTNode) -> bool:
        return any(isinstance(each.value, Function) for each in self._journal.of_node.get(decorator, ()))

    @cached_property
    def _objects_handed_over(self) -> list[tuple[str, Moment]]:
        """The classes whose objects go to a library, which may call any of their methods."""
        found = []
        for value, uses in self._journal.holding.items():
            kind = value.of if isinstance(value, Instance) else value
            for use in uses if isinstance(kind, Class) else ():
                user = use.parent
                is_inside = user and (receiver(user) is use or user.callee is value or only_shows(user))
                if user and not is_inside and not (user.entered and not name_of(user)):
                    found += [(each.name.rpartition(".")[2], use) for each in cast(Class, kind).lineage]
        return found

    def always_follows(self, first: Moment, later: Moment) -> bool:
        """Whether the later one runs whenever the first does, and ends the program if it fails."""
        is_implied = later.context.guard.conditions <= first.context.guard.conditions
        return is_implied and self._hedges(later) <= self._hedges(first)

    def lingering_reads(self, value: Value) -> Iterator[Moment]:
        """The reads that get this value after all, if a `try` fails or a loop has no pass."""
        for write in self._journal.stored.get(value, ()):
            writes, reads = self._journal.writes[write.variable], self._journal.reads.get(write.variable, [])
            for index in range(bisect_right(writes, write.time, key=_TIME), len(writes)):
                if not (hedges := self._hedges(next(iter(writes[index].beside.values()), None))):
                    break
                end = writes[index + 1].time if writes[index + 1 :] else self._journal.clock
                own = reads[bisect_left(reads, writes[index].time, key=_TIME) : bisect_left(reads, end, key=_TIME)]
                yield from (each for each in own if not hedges <= self._hedges(each))

    def doubt_estimators(self) -> None:
        """Give each read of an estimator the others that its variable may hold there, as after a branch."""
        journal = self._journal
        for value, write in ((x, y) for x, own in journal.stored.items() if isinstance(x, Estimator) for y in own):
            reads = journal.reads.get(write.variable, []) if write.context.loops else []
            earlier = (x for x in reads if x.time < write.time and self.is_rebound(x))
            for read in (*self.lingering_reads(value), *earlier):
                if all(getattr(each, "dotted", "") != value.dotted for each in alternatives(read.value)):
                    read.value = Either([Alternative(ALWAYS, x) for x in (*alternatives(read.value), value)])

    def horizon(self, start: int, end: int) -> int:
        """One pass stands for a whole loop, so the rest of a loop that began in between may run before `end`."""
        loops = self._loops[bisect_right(self._loops, (start, 1 << 62)) : bisect_right(self._loops, (end, 1 << 62))]
        return max([end, *(last for _, last in loops)])

    def is_rebound(self, read: Moment) -> bool:
        """Whether a variable may have another value here in a later pass of a loop."""
        writes = self._journal.writes.get(read.variable, []) if read.variable and read.context.loops else []
        index = bisect_left(writes, read.time, key=_TIME)
        return 0 < index < len(writes) and writes[index].time <= self.horizon(writes[index - 1].time, read.time)

    def may_be_replaced(self, read: Moment) -> bool:
        """Whether a later pass, or code that never ran, may give a variable another value here."""
        writes = self._journal.writes.get(read.variable, []) if read.variable else []
        last = writes[: bisect_left(writes, read.time, key=_TIME)][-1:]
        return self.is_rebound(read) or any(self.may_touch(x, x.time, read.time, rebinds=True) for x in last)

    @cached_property
    def _loops(self) -> list[tuple[int, int]]:
        """When each began and ended."""
        times = defaultdict(list)
        events: Iterable[Moment | Write] = chain(*self._journal.of_node.values(), *self._journal.writes.values())
        for event in events:
            for loop in event.context.loops:
                times[loop].append(event.time)
        return sorted((min(each), max(each) + 1) for each in times.values())

    def code_behind(self, functions: Iterable[Value | None]) -> Iterator[cst.CSTNode]:
        """The nodes of these functions, and of those that they are known to call."""
        pending, seen = list(functions), set()
        while pending:
            function = pending.pop()
            if isinstance(function, Partial):
                pending.append(function.callee)
            elif isinstance(function, Function) and function.file and function.node not in seen:
                seen.add(function.node)
                for node in self._program.source(function.file).walk(function.node):
                    yield node
                    pending += [each.callee for each in self._journal.of_node.get(node, ())[:1]]

    def has_effects(self, function: Value) -> bool:
        """Whether its own code changes a variable or a container from outside."""
        if not isinstance(function, Function) or not function.file:
            return not isinstance(function, Function)
        source = self._program.source(function.file)
        for node in source.walk(function.node):
            is_call = isinstance(node, cst.Attribute) and node.attr.value in (*LISTS["list_methods"], "update")
            owner = getattr(node, "value", None) if is_call or source.is_stored_to(node) else None
            if isinstance(node, cst.Global | cst.Nonlocal) or (
                isinstance(owner, cst.Name) and not source.binder(owner)
            ):
                return True
        return False

    @cached_property
    def blind_calls(self) -> list[Moment]:
        """The calls that may run code of the project which the journal does not have."""
        calls = [each for calls in self._program.library_calls.values() for each in calls if is_blind(each)]
        every = list(chain(*self._program.library_calls.values()))
        wrappers = {
            x.value for x in every if name_of(x) and any(isinstance(y.value, Function) for y in x.parts.values())
        }
        calls += [each for each in every if each.callee in wrappers and not each.entered]
        return [*calls, *(x for each in self._lazy for x in self._journal.holding[each.value] if x is not each)]

    @cached_property
    def _lazy(self) -> list[Moment]:
        """Iterators that are kept for later. The analyzer runs their code where they are made."""
        made = (moment for moment, position in self._journal.made_by.values() if position is None)
        kept = (each for each in made if isinstance(self._program.parent(each), cst.Assign | cst.Return | cst.Element))
        return [
            each
            for each in kept
            if isinstance(each.node, cst.GeneratorExp)
            or name_of(each) in ("map", "filter")
            or (
                isinstance(each.value, Seq) and each.entered and cst.Yield in map(type, self.code_behind([each.callee]))
            )
        ]

    @cached_property
    def _seen_code(self) -> set[cst.CSTNode]:
        """A function that is also run blindly may read other values there."""
        nodes, calls = self._journal.of_node.keys(), (*self.blind_calls, *self._lazy)
        blind = [*self.code_behind(x for call in calls for x in (call.callee, *(y.value for y in call.parts.values())))]
        for source in map(self._program.source, self._program.files):
            # The analyzer runs a handler before the body of its `try`, and all of a context function at once.
            early = [x for node in source.runs_later for x in source.walk(node) if x is not node]
            blind += [
                *early,
                *self.code_behind(x.callee for node in early for x in self._journal.of_node.get(node, ())),
            ]
        for each in self._lazy:
            if isinstance(each.node, cst.GeneratorExp):
                blind += self._program.source(each).walk(each.node.elt)
        return {*nodes, *(node.func for node in nodes if isinstance(node, cst.Call))}.difference(blind)

    @cached_property
    def _dictionaries(self) -> set[int]:
        return {id(each.entries) for each in self._journal.holding if isinstance(each, Map)}

    def _home(self, write: Write) -> _Home | None:
        frame, name = write.context.frame, write.variable[1]
        if not frame.file or write.variable[0] in self._dictionaries:
            return None
        is_own = write.variable == self._journal.variable(frame.scope, name)
        is_local = is_own and frame.function and write.variable[0] == id(frame.scope.names)
        return _Home(frame.file, name, frame.function.node if frame.function and is_local else None, not is_own)

    def _find_mentions(self, home: _Home) -> list[cst.CSTNode]:
        return list(self._program.source(home.file).unseen(home.name, home.owner, self._seen_code, home.is_attribute))

    def _first_read(self, home: _Home) -> Place | None:
        source = self._program.source(home.file)
        read = next((each for each in self._mentions(home) if not source.is_stored_to(each)), None)
        return source.place(read) if read else source.hidden_use(home.name)

    def _when(self, source: Source, unseen: cst.CSTNode) -> list[Moment]:
        """The moments at which code that never ran would run."""
        for node in takewhile(
            lambda x: type(x) not in (cst.FunctionDef, cst.Lambda, cst.GeneratorExp), source.ancestors(unseen)
        ):
            for part in (node, getattr(node, "test", node), getattr(node, "iter", node)):
                if part in self._seen_code and part in self._journal.of_node:
                    return self._journal.of_node[part]
        return self.blind_calls

    def _outside_use(self, file: ParsedFile, name: str) -> Place | None:
        return next(self._program.outside.uses(file.path, name), None)

    def _ways_to(self, name: str) -> list[str]:
        """A function's name, and those of the definitions and variables through which another file can get at it."""
        names = [name]
        for known in names:
            for source in map(self._program.source, self._program.files):
                for top in (source.ancestors(each)[-1] for each in source.mentions.get(known, ())):
                    if isinstance(top, cst.FunctionDef | cst.ClassDef):
                        own = [top.name.value]
                    else:
                        own = [
                            x.variable[1] for x in self._journal.written_by.get(top, ()) if isinstance(x.value, _CODE)
                        ]
                    names += [each for each in own if each not in names]
        return names

    def _find_hedges(self, moment: Moment | None) -> frozenset[cst.CSTNode]:
        """The code around it and its callers that may skip it, or go on after its error, without an `if`."""
        if not moment:
            return frozenset()
        source = self._program.source(moment)
        own = (each for each in source.ancestors(moment.node) if self._is_hedge(source, each))
        return self._hedges(moment.called_by()).union(own)

    def _is_hedge(self, source: Source, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.Try):
            return not all(any(map(gives_up, source.walk(each))) for each in node.handlers)
        if isinstance(node, cst.With):
            return any(last_name(each.item) == "suppress" for each in node.items)
        if isinstance(node, cst.For):
            passes = [x for x in self._journal.of_node.get(node.iter, ()) if name_of(x) not in _NEVER_EMPTY]
            return not all(
                isinstance(each.value, Seq | Map) and leaves(each.value) and not getattr(each.value, "open", 0)
                for each in passes
            )
        return isinstance(node, cst.BooleanOperation | cst.While)
