"""What the journal lacks. A mention of a name is accounted for only if it ran, in plain code, at a known time."""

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
from leaklint.fixes.moments import name_of, only_shows, receiver
from leaklint.fixes.plain import is_plain, runs_through
from leaklint.fixes.result import Unproved
from leaklint.fixes.source import Source
from leaklint.flow.domain.values import (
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


class Unseen:
    def __init__(self, program: "Program") -> None:
        self._program, self._journal = program, program.journal
        self._mentions, self._hedges = cache(self._find_mentions), cache(self._find_hedges)
        self._callers: dict[cst.CSTNode, Place | None] = {}

    def read(self, write: Write, may_be_off: bool = False) -> Place | None:
        """Where code that this run did not reach may read what was written."""
        if not (home := self._home(write)):
            return None
        since = self._journal.clock if may_be_off else 0 if write.context.loops else write.time
        return self._first_read(home, since) or (None if home.owner else self._outside_use(home.file, home.name))

    def reads(self, value: Value) -> bool:
        return any(map(self.read, self._journal.stored.get(value, ())))

    def check_unread(self, value: Value, may_be_off: bool = False) -> None:
        """For a value that a rewrite changes. With `may_be_off`, a branch that is switched off does not count."""
        for write in self._journal.stored.get(value, ()):
            if write.variable[1] != "fitted" and (place := self.read(write, may_be_off)):
                raise Unproved(f"code that was not followed may use `{write.variable[1]}`, which changes", place)

    def may_touch(self, write: Write, start: int, end: int, rebinds: bool = False) -> bool:
        """Whether such code may use the variable between these times, or else set it."""
        if not (home := self._home(write)):
            return False
        source, (start, end) = self._program.source(home.file), sorted((start, end))
        times = (x for use, when in self._mentions(home) if source.is_stored_to(use) == rebinds for x in when or [0])
        return bool(source.hidden_use(home.name)) or any(not x or start < x < self.horizon(start, end) for x in times)

    def is_loose(self, value: Value) -> bool:
        """Whether code whose time is not known may get at it through a variable."""
        for home in filter(None, map(self._home, self._journal.stored.get(value, ()))):
            source = self._program.source(home.file)
            if any(not (when or source.is_stored_to(use)) for use, when in self._mentions(home)):
                return True
            if source.hidden_use(home.name):
                return True
        return False

    def call(self, source: Source, function: cst.FunctionDef | cst.Lambda) -> Place | None:
        """Where a function may be called, other than by the calls that the journal has followed."""
        if function not in self._callers:
            self._callers[function] = None
            self._callers[function] = self._find_caller(source, function)
        return self._callers[function]

    def _find_caller(self, source: Source, function: cst.FunctionDef | cst.Lambda) -> Place | None:
        if use := self._handed_over.get(function):
            return self._program.source(use).place(use.node)
        if isinstance(function, cst.Lambda):
            return None
        name = function.name.value
        holders = [each.name.value for each in source.ancestors(function) if isinstance(each, cst.ClassDef)]
        for decorator in (each.decorator for each in function.decorators):
            if last_name(decorator) not in LISTS["plain_decorators"] and not self._is_own(decorator):
                return source.place(decorator)
        if name.startswith("__") and name not in ("__init__", "__post_init__"):
            return source.place(function.name)
        if use := next(filter(None, map(self._objects_handed_over.get, holders)), None):
            return self._program.source(use).place(use.node)
        for file in self._program.files:
            # `table.age` is no call of `age`.
            for is_attribute in (False, True) if holders or file is not source.parsed else (False,):
                own = holders[0] if holders and name == "__init__" else name
                if place := self._first_read(_Home(file, own, source.function(function), is_attribute)):
                    return place
        # A method's own name says little: any object may have one like it.
        ways = self._ways_to(holders[0] if holders else name)
        return next(filter(None, (self._outside_use(source.parsed, each) for each in ways)), None)

    @cached_property
    def _handed_over(self) -> dict[cst.CSTNode, Moment]:
        """The functions that go to anything but a call which is known to be done with them when it returns."""
        found: dict[cst.CSTNode, Moment] = {}
        for moments in self._journal.of_node.values():
            for each in moments:
                user = each.parent
                is_spent = user and user.entered and (not name_of(user) or name_of(user) in LISTS["applying"])
                is_named = isinstance(self._program.parent(each), cst.Assign | cst.Return) and not each.variable
                for code in (None if is_spent or is_named else each.value, None if each.entered else each.callee):
                    while isinstance(code, Partial):
                        code = code.callee
                    if isinstance(code, Function) and code.file:
                        found.setdefault(code.node, each)
        return found

    def _is_own(self, decorator: cst.CSTNode) -> bool:
        return any(isinstance(each.value, Function) for each in self._journal.of_node.get(decorator, ()))

    @cached_property
    def _objects_handed_over(self) -> dict[str, Moment]:
        """The classes whose objects go to a library, which may call any of their methods."""
        found: dict[str, Moment] = {}
        for value, uses in self._journal.holding.items():
            kind = value.of if isinstance(value, Instance) else value
            for use in uses if isinstance(kind, Class) else ():
                user = use.parent
                is_inside = user and (receiver(user) is use or user.callee is value or only_shows(user))
                if user and not is_inside and not (user.entered and not name_of(user)):
                    found |= {each.name.rpartition(".")[2]: use for each in cast(Class, kind).lineage}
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

    @cached_property
    def _ran(self) -> set[cst.CSTNode]:
        nodes = self._journal.of_node.keys()
        return {*nodes, *(node.func for node in nodes if isinstance(node, cst.Call))}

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

    def _find_mentions(self, home: _Home) -> list[tuple[cst.CSTNode, list[int]]]:
        """Those that are not accounted for, each with the times at which it would run. Without any, it may at all."""
        source, found = self._program.source(home.file), list[tuple[cst.CSTNode, list[int]]]()
        for use in source.uses(home.name, home.owner, home.is_attribute):
            around = source.ancestors(use)
            inner = list(takewhile(lambda each: each is not home.owner, around))
            functions = [each for each in inner if isinstance(each, cst.FunctionDef | cst.Lambda)]
            has_run = use in self._ran or (
                source.is_stored_to(use) and source.statement(use) in self._journal.written_by
            )
            if not all(is_plain(source, x) for x in around) or any(self.call(source, x) for x in functions):
                found.append((use, []))
            elif not has_run and not self._is_dead(around[-1]):
                found.append((use, self._when(around)))
        return found

    def _is_dead(self, top: cst.CSTNode) -> bool:
        sources = map(self._program.source, self._program.files)
        return type(top) is cst.FunctionDef and sum(len(x.mentions.get(top.name.value, ())) for x in sources) == 1

    def _first_read(self, home: _Home, since: int = 0) -> Place | None:
        source = self._program.source(home.file)
        later = (use for use, when in self._mentions(home) if not when or when[-1] > since)
        read = next((each for each in later if not source.is_stored_to(each)), None)
        return source.place(read) if read else source.hidden_use(home.name)

    def _when(self, around: list[cst.CSTNode]) -> list[int]:
        """The times at which a branch or a loop that was skipped would run."""
        for node in takewhile(lambda each: type(each) not in (cst.FunctionDef, cst.Lambda), around):
            for part in (node, getattr(node, "test", node), getattr(node, "iter", node)):
                if part in self._journal.of_node:
                    return [each.time for each in self._journal.of_node[part]]
        return []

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
        if isinstance(node, cst.For):
            passes = [x for x in self._journal.of_node.get(node.iter, ()) if name_of(x) not in _NEVER_EMPTY]
            return not all(
                isinstance(each.value, Seq | Map) and leaves(each.value) and not getattr(each.value, "open", 0)
                for each in passes
            )
        return not runs_through(source, node)
