"""One run of the analyzer with its journal, and what templates ask of the program as a whole."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NoReturn

import libcst as cst

from leaklint.analyze import check_trace
from leaklint.checks import CHECKS
from leaklint.checks import program as checks
from leaklint.checks.links import weigh
from leaklint.checks.wording import Leak
from leaklint.facts.sites import Site
from leaklint.findings import Finding
from leaklint.fixes.libraries import LISTS
from leaklint.fixes.moments import (
    call_of,
    constant,
    given,
    last_part,
    name_of,
    receiver,
    short_name,
)
from leaklint.fixes.outside import Outside
from leaklint.fixes.result import Unproved
from leaklint.fixes.source import Source
from leaklint.fixes.unseen import Unseen
from leaklint.flow.domain.data import Number
from leaklint.flow.domain.values import Const, Seq, Value, text_of
from leaklint.flow.program import interpret
from leaklint.flow.python.journal import Journal, Moment
from leaklint.project.project import Project
from leaklint.project.workspace import Workspace
from leaklint.sources.parsing import ParsedFile


class Program:
    def __init__(self, workspace: Workspace, entry: str) -> None:
        self.workspace, self.project = workspace, Project(workspace, entry)
        self.journal = Journal(self.project, self.project.entry)
        result = interpret(self.project.entry, self.project, interpreter=self.journal)
        self.is_complete = result.limit is None
        self.leaks: dict[tuple[str, int], tuple[Leak, Finding]] = {}
        list(check_trace(result.trace, result.places, self.project.config, checks=[self._collect]))
        self.unseen = Unseen(self)
        self._sources: dict[ParsedFile, Source] = {}
        self.unseen.doubt_estimators()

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

    def origin(self, moment: Moment) -> tuple[Moment, int | None]:
        """The expression that made this value, and its position if that made several."""
        return (
            (moment, None) if self.unseen.is_rebound(moment) else self.journal.made_by.get(moment.value, (moment, None))
        )

    def readers(self, value: Value) -> Iterator[Moment]:
        """The expressions that give this value without making it, also after a branch has joined it with others."""
        maker = self.journal.made_by.get(value, (None,))[0]
        yield from (each for each in self.journal.holding.get(value, ()) if each is not maker or each.variable)
        for joined in self.journal.joined_into.get(value, ()):
            yield from self.journal.holding.get(joined, ())
        yield from self.unseen.lingering_reads(value)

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

    @cached_property
    def files(self) -> list[ParsedFile]:
        """Those whose code has run."""
        return list(dict.fromkeys(moments[0].file for moments in self.journal.of_node.values()))

    @cached_property
    def outside(self) -> Outside:
        return Outside(self.workspace, (each.path for each in self.files))

    def mentions(self, *words: str) -> bool:
        return any(word in self.source(file).mentions for file in self.files for word in words)

    def calls(self, *functions: str) -> bool:
        sources = map(self.source, self.files)
        return self.outside.imported_code_has(rf"\b({'|'.join(functions)})\(") or any(
            source.is_called(x) for source in sources for name in functions for x in source.mentions.get(name, ())
        )

    @cached_property
    def is_seeded(self) -> bool:
        names = {name for file in self.files for name in self.source(file).mentions if "seed" in name.lower()}
        return self.calls("seed", "set_seed", "set_random_seed", "seed_everything", "set_state", *names)

    @cached_property
    def has_strict_types(self) -> bool:
        return self.mentions(*LISTS["strict_words"]) or any(map(self.has_text, LISTS["strict_types"]))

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

    def is_from_length(self, value: Value) -> bool:
        """Whether it was worked out from a number of rows."""
        made = self.journal.made_by.get(value, (None,))[0]
        if not made or not isinstance(value, Number):
            return False
        parts = [each.value for each in made.parts.values() if each.value is not value]
        is_sum = isinstance(made.node, cst.BinaryOperation) or name_of(made) in LISTS["calculations"]
        return bool(value.near_length or (is_sum and any(map(self.is_from_length, parts))))

    def is_generator(self, seed: Value) -> bool:
        made = self.journal.made_by.get(seed, (None,))[0]
        return made is not None and short_name(made) in LISTS["generators"]

    def has_word(self, *words: str) -> bool:
        """Also as a part of a name or a text."""
        cells = [text.lower() for file in self.files for text in self.source(file).cells.values()]
        return any(word in text for text in cells for word in words)

    def has_text(self, text: str) -> bool:
        return text in self._texts

    @cached_property
    def _texts(self) -> set[str | None]:
        return {text_of(value) for value in self.journal.holding if isinstance(value, Const)}
