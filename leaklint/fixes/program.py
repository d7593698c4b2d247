"""One run of the analyzer with its journal, and what templates ask of the program as a whole."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import takewhile
from typing import NamedTuple, NoReturn

import libcst as cst

from leaklint.analyze import check_trace
from leaklint.checks import CHECKS
from leaklint.checks import program as checks
from leaklint.checks.links import weigh
from leaklint.checks.wording import Leak
from leaklint.facts.sites import Site
from leaklint.findings import Finding, Place
from leaklint.fixes.moments import (
    call_of,
    constant,
    given,
    is_blind,
    last_part,
    name_of,
    receiver,
    short_name,
)
from leaklint.fixes.result import Unproved
from leaklint.fixes.source import Source
from leaklint.fixes.syntax import gives_up
from leaklint.flow.domain.values import NONE, Const, Function, Map, Seq, Value, text_of
from leaklint.flow.program import interpret
from leaklint.flow.python.journal import Journal, Moment, Write
from leaklint.flow.python.syntax import last_name
from leaklint.project.project import Project
from leaklint.project.workspace import Workspace
from leaklint.sources.parsing import ParsedFile


class _Home(NamedTuple):
    """Where the code can name a variable."""

    file: ParsedFile
    name: str
    owner: cst.CSTNode | None  # the function that it is local to
    is_attribute: bool


class Program:
    def __init__(self, workspace: Workspace, entry: str) -> None:
        self.workspace, self.project = workspace, Project(workspace, entry)
        self.journal = Journal(self.project, self.project.entry)
        result = interpret(self.project.entry, self.project, interpreter=self.journal)
        self.is_complete = result.limit is None
        self.leaks: dict[tuple[str, int], tuple[Leak, Finding]] = {}
        list(check_trace(result.trace, result.places, self.project.config, checks=[self._collect]))
        self._mentions = cache(self._find_mentions)
        self._sources: dict[ParsedFile, Source] = {}

    def _collect(self, run: checks.Program) -> list[Leak]:
        for leak in weigh(run, (leak for check in CHECKS for leak in check(run)))[0]:
            if (key := (leak.code, leak.at[0].spot)) not in self.leaks:
                self.leaks[key] = leak, leak.finding(self.journal.places, run.shown_at)
        return []

    def source(self, where: Moment | ParsedFile) -> Source:
        file = where.file if isinstance(where, Moment) else where
        if file not in self._sources:
            document = self.workspace.index.document(str(file.path))
            if document.markdown is not None:
                raise Unproved("notebooks in Markdown are not rewritten")
            self._sources[file] = Source(document, file, self.project)
            if "marimo" in self._sources[file].mentions:
                raise Unproved("marimo notebooks are not rewritten, since a cell cannot assign another cell's names")
        return self._sources[file]

    def at(self, site: Site | None) -> Moment:
        if site not in self.journal.at_site:
            place = self.journal.places(site, "", "cause") if site else None
            raise Unproved("no template covers this way of splitting or fitting", place)
        return self.journal.at_site[site]

    def text(self, moment: Moment) -> str:
        return self.source(moment).text(moment.node)

    def parent(self, moment: Moment) -> cst.CSTNode | None:
        return self.source(moment).parents.get(moment.node)

    def refuse(self, moment: Moment, reason: str) -> NoReturn:
        """`{}` in the reason stands for the code."""
        source = self.source(moment)
        raise Unproved(reason.replace("{}", source.brief(moment.node)), source.place(moment.node))

    def passes(self, moment: Moment) -> list[Moment]:
        """Every evaluation of the same code."""
        return self.journal.of_node[moment.node]

    def agreed(self, moment: Moment, texts: Iterable[str]) -> str:
        if len(distinct := set(texts)) != 1:
            self.refuse(moment, "{} runs several times, on rows that would each need another rewrite")
        return distinct.pop()

    def always_follows(self, first: Moment, later: Moment) -> bool:
        """Whether the later one runs whenever the first does, and ends the program if it fails."""
        return later.context.guard.conditions <= first.context.guard.conditions and self._hedges(later) <= self._hedges(
            first
        )

    def _hedges(self, moment: Moment | None) -> set[cst.CSTNode]:
        """The code around it and its callers that may skip it, or go on after its error, without an `if`."""
        if not moment:
            return set()
        source = self.source(moment)
        return {each for each in source.ancestors(moment.node) if self._is_hedge(source, each)} | self._hedges(
            moment.called_by()
        )

    def _is_hedge(self, source: Source, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.Try):
            return not all(any(map(gives_up, source.walk(each))) for each in node.handlers)
        if isinstance(node, cst.With):
            return any(last_name(each.item) == "suppress" for each in node.items)
        if isinstance(node, cst.For):
            tables = (x for x in self.journal.of_node.get(node.iter, ()) if name_of(x) not in (".split", "range"))
            return any(each.rows for each in tables)  # a table may have no rows, or no such columns
        return isinstance(node, cst.BooleanOperation)

    def origin(self, moment: Moment) -> tuple[Moment, int | None]:
        """The expression that made this value, and its position if that made several."""
        return self.journal.made_by.get(moment.value, (moment, None))

    def readers(self, value: Value) -> Iterator[Moment]:
        """The expressions that give this value without making it, also after a branch has joined it with others."""
        maker = self.journal.made_by.get(value, (None,))[0]
        yield from (each for each in self.journal.holding.get(value, ()) if each is not maker or each.variable)
        for joined in self.journal.joined_into.get(value, ()):
            yield from self.journal.holding.get(joined, ())

    def pieces(self, moment: Moment) -> list[Value]:
        return list(moment.value.items) if isinstance(moment.value, Seq) else [moment.value]

    def plain_call(self, moment: Moment, most: int, *keywords: str) -> cst.Call:
        """The call, if it has no more than these arguments."""
        for position, each in enumerate(call_of(moment).args):
            if each.star or (each.keyword.value not in keywords if each.keyword else position >= most):
                self.refuse(
                    moment, f"the effect of `{each.keyword.value if each.keyword else '*'}` in {{}} is not known"
                )
        return call_of(moment)

    def unseen_read(self, write: Write) -> Place | None:
        """Where code that this run did not reach may read what was written."""
        if not (home := self._home(write)):
            return None
        return self._unseen(*home) or (None if home.owner else self.outside_use(home.file, home.name))

    def _home(self, write: Write) -> "_Home | None":
        frame, name = write.context.frame, write.variable[1]
        if not frame.file or write.variable[0] in self._dictionaries:
            return None
        is_own = write.variable == self.journal.variable(frame.scope, name)
        is_local = is_own and frame.function and write.variable[0] == id(frame.scope.names)
        return _Home(frame.file, name, frame.function.node if frame.function and is_local else None, not is_own)

    def may_touch(self, write: Write, start: int, end: int, rebinds: bool = False) -> bool:
        """Whether code that this run did not reach may use the variable between these times, or else set it."""
        if not (home := self._home(write)):
            return False
        source, (start, end) = self.source(home.file), sorted((start, end))
        if source.hidden_use(home.name) and not rebinds:
            return True
        uses = [x for x in self._mentions(*home) if source.is_stored_to(x) == rebinds]
        uses = [x for x in uses if source.statement(x) not in self.journal.written_by or not rebinds]
        moments = [x for use in uses for x in self._when(source, use)]
        moments += self.blind_calls if source.hidden_use(home.name) else []
        return any(start < each.time < end for each in moments)

    def _when(self, source: Source, unseen: cst.CSTNode) -> list[Moment]:
        """The moments at which code that never ran would run."""
        for node in takewhile(lambda x: type(x) not in (cst.FunctionDef, cst.Lambda), source.ancestors(unseen)):
            for part in (node, getattr(node, "test", node), getattr(node, "iter", node)):
                if part in self.journal.of_node:
                    return self.journal.of_node[part]
        return self.blind_calls

    @cached_property
    def blind_calls(self) -> list[Moment]:
        """The calls that may run code of the project which the journal does not have."""
        return [each for calls in self.library_calls.values() for each in calls if is_blind(each)]

    def blind_calls_on(self, value: Value) -> list[Moment]:
        """Those that may get at a value through a variable."""
        homes = [(x.time, home) for x in self.journal.stored.get(value, ()) if (home := self._home(x))]
        since = [time for time, home in homes if self._is_used_blindly(home)]
        return [each for each in self.blind_calls if since and each.time > since[0]]

    def _is_used_blindly(self, home: "_Home") -> bool:
        source = self.source(home.file)
        reads = (each for each in self._mentions(*home) if not source.is_stored_to(each))
        return bool(source.hidden_use(home.name)) or any(self._when(source, x) is self.blind_calls for x in reads)

    def is_out_of_sight(self, value: Value) -> bool:
        return any(map(self.unseen_read, self.journal.stored.get(value, ())))

    def check_in_sight(self, value: Value) -> None:
        """For a value that a rewrite changes."""
        for write in self.journal.stored.get(value, ()):
            if write.variable[1] != "fitted" and (place := self.unseen_read(write)):
                raise Unproved(f"code that was not followed may use `{write.variable[1]}`, which changes", place)

    def _unseen(self, file: ParsedFile, name: str, owner: cst.CSTNode | None, is_attribute: bool) -> Place | None:
        source = self.source(file)
        read = next((x for x in self._mentions(file, name, owner, is_attribute) if not source.is_stored_to(x)), None)
        return source.place(read) if read else source.hidden_use(name)

    def _find_mentions(
        self, file: ParsedFile, name: str, owner: cst.CSTNode | None, is_attribute: bool
    ) -> list[cst.CSTNode]:
        return list(self.source(file).unseen(name, owner, self._seen_code, is_attribute))

    def unseen_call(self, inside: Moment, function: cst.FunctionDef) -> Place | None:
        """Where code that this run did not reach may call a function. One that the run never calls fits any caller."""
        if not inside.context.calls:
            return None
        source, name = self.source(inside), function.name.value
        holders = [each.name.value for each in source.ancestors(function) if isinstance(each, cst.ClassDef)]
        for each in self.journal.holding.get(inside.context.frame.function or NONE, ()):
            user = each.parent
            if isinstance(each.value, Function) and not (user and user.entered):
                return self.source(each).place(each.node)  # it is handed to code that may call it
        for file in self._files:
            # `table.age` is no call of `age`.
            for is_attribute in (False, True) if holders or file is not inside.file else (False,):
                if place := self._unseen(file, name, None, is_attribute):
                    return place
        return self.outside_use(inside.file, holders[0] if holders else name)

    @cached_property
    def _dictionaries(self) -> set[int]:
        return {id(each.entries) for each in self.journal.holding if isinstance(each, Map)}

    @cached_property
    def _seen_code(self) -> set[cst.CSTNode]:
        nodes = self.journal.of_node.keys()
        return {*nodes, *(node.func for node in nodes if isinstance(node, cst.Call))}

    def outside_use(self, file: ParsedFile, name: str) -> Place | None:
        """Where a file that imports this one, and is no part of this run, has this name."""
        ran = {str(each.path) for each in self._files}
        for path in () if file.path.suffix == ".ipynb" else self.workspace.graph.importers(str(file.path)):
            for cell in self.workspace.index.document(path).cells if path not in ran else ():
                for number, line in enumerate(cell.lines, 1):
                    if name in line and name in re.findall(r"\w+", line):
                        return Place(path, number, 1, number, len(line) + 1, cell.number)
        return None

    @cached_property
    def _files(self) -> list[ParsedFile]:
        """Those whose code has run."""
        return list(dict.fromkeys(moments[0].file for moments in self.journal.of_node.values()))

    def mentions(self, *words: str) -> bool:
        return any(word in self.source(file).mentions for file in self._files for word in words)

    def calls(self, *functions: str) -> bool:
        sources = map(self.source, self._files)
        return any(
            source.is_called(x) for source in sources for name in functions for x in source.mentions.get(name, ())
        )

    def counted(self, moment: Moment) -> Moment | None:
        """`rows` for `len(rows)` and `rows.shape[0]`."""
        shape = receiver(moment) if isinstance(moment.node, cst.Subscript) else None
        if shape and name_of(shape) == ".shape" and constant(last_part(moment)) == 0:
            return receiver(shape)
        return given(moment, 0) if name_of(moment) == "len" else None

    @cached_property
    def library_calls(self) -> dict[str, list[Moment]]:
        """By `name_of`."""
        found = defaultdict(list)
        for node, moments in self.journal.of_node.items():
            for each in moments if type(node) is cst.Call else ():
                found[name_of(each)].append(each)
        return dict(found)

    def is_generator(self, seed: Value) -> bool:
        made = self.journal.made_by.get(seed, (None,))[0]
        return made is not None and short_name(made) in ("RandomState", "default_rng", "check_random_state")

    def has_text(self, text: str) -> bool:
        return text in self._texts

    @cached_property
    def _texts(self) -> set[str | None]:
        return {text_of(value) for value in self.journal.holding if isinstance(value, Const)}
