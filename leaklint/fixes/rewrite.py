"""Collects the changes of one rewrite, as pieces of text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, takewhile

import libcst as cst

from leaklint.fixes.libraries import Change
from leaklint.fixes.lineage import Lineage
from leaklint.fixes.moments import (
    call_of,
    is_inert,
    receiver,
)
from leaklint.fixes.plain import is_plain
from leaklint.fixes.program import Program
from leaklint.fixes.result import Unproved
from leaklint.fixes.source import Source, Span
from leaklint.fixes.syntax import find_argument
from leaklint.fixes.units import Units
from leaklint.fixes.uses import Proof
from leaklint.flow.domain.values import Import, Value
from leaklint.flow.python.journal import Moment
from leaklint.flow.python.syntax import dotted_name
from leaklint.sources.document import CELL_MARKER

_LONG_LINE = 100
_GUARD = '"""A column may be constant in the training rows."""'
_FILE_HEADER = re.compile(r"#!|#.*coding[:=]|# Databricks notebook source")


class Round:
    """The rewrites that are made from one run of the analyzer."""

    def __init__(self, program: Program, wanted: set[cst.CSTNode]) -> None:
        self.program, self.lineage = program, Lineage(program)
        self.wanted = wanted  # the steps that the user asked to have fixed
        self.units = Units(program, wanted)
        self.settled: dict[tuple[Value, Change], int] = {}
        self.names: dict[tuple[object, ...], str] = {}  # the new ones, by what they stand for
        self.taken: defaultdict[object, set[str]] = defaultdict(set)  # the same, by file
        self.numbers: dict[tuple[object, ...], int] = {}  # up to which `name_2`, `name_3` and so on are taken
        self.imported: dict[tuple[object, ...], int] = {}  # the new imports, with the time of their first use
        self.edited: set[cst.CSTNode] = set()
        self.relied_on: set[cst.CSTNode] = set()

    def admits(self, rewrite: "Rewrite") -> bool:
        """Two rewrites of one statement wait for each other."""
        if rewrite.edited & self.relied_on or (rewrite.edited | rewrite.relied_on) & self.edited:
            return False
        self.edited |= rewrite.edited
        self.relied_on |= rewrite.relied_on
        self.names |= rewrite.names
        for (path, *_), name in rewrite.names.items():
            self.taken[path].add(name)
        self.imported |= rewrite.imported
        return True


class Rewrite:
    def __init__(self, round: Round) -> None:
        self.round, self.program, self.lineage = round, round.program, round.lineage
        self.proof = Proof(self.lineage, round.units, round.settled)
        self.title = ""
        self.is_written = False  # all its pieces are there, and only the proof is to come
        self.pieces: list[tuple[Span, str]] = []
        self.names: dict[tuple[object, ...], str] = {}
        self.imported: dict[tuple[object, ...], int] = {}
        self.edited: set[cst.CSTNode] = set()
        self.relied_on: set[cst.CSTNode] = set()
        self.removed: set[cst.CSTNode] = set()
        self.retired: set[str] = set()  # imported names that may have lost their last use
        self._enclosing: cst.FunctionDef | None = None

    def builtin(self, at: Moment, name: str) -> str:
        if self.program.source(at).binds(name):
            self.program.refuse(at, f"the rewrite of {{}} needs Python's own `{name}`, which the file redefines")
        return name

    def put(self, span: Span, text: str) -> None:
        if (span, text) not in self.pieces:
            self.pieces.append((span, text))

    def replace(self, moment: Moment, text: str, node: cst.CSTNode | None = None) -> None:
        """Replace the moment's expression, or another node of its statement."""
        source = self._edit(moment)
        if not node and self.program.unseen.may_be_replaced(moment):
            self.program.refuse(
                moment, "{} may have another value in a later pass, or after code that was not followed"
            )
        self.put(source.span(node or moment.node), text)

    def _edit(self, moment: Moment) -> Source:
        source = self.program.source(moment)
        self.edited.add(source.statement(moment.node))
        if odd := next((x for x in source.ancestors(moment.node) if not is_plain(source, x)), None):
            raise Unproved(f"code inside this kind of `{type(odd).__name__}` is not rewritten", source.place(odd))
        function = source.function(moment.node)
        if function and (place := self.program.unseen.call(source, function)):
            doubt = Unproved(f"`{function.name.value}` may also be called from code that was not followed", place)
            if function is not self._enclosing:
                raise doubt
            self.proof.unseen_callers[function] = doubt
        return source

    def pair(self, step: Moment, others: Sequence[Moment]) -> None:
        """If these always run along with the step, in one function, the rewrite suits each caller of it."""
        source = self.program.source(step)
        function, ran = source.function(step.node), self.program.journal.of_node
        holders = self.program.journal.holding.get(maker.value, ()) if (maker := receiver(step)) else ()
        if maker and maker.value.estimator and any(x.parent and x.parent.entered for x in holders):
            return  # another caller may pass another estimator
        if function and all(x.scope is step.scope and source.runs_with(x.node, step.node, ran) for x in others):
            self._enclosing = function

    def only_serves(self, use: Moment) -> bool:
        """Whether the code that makes this value may be edited, since what it makes is used nowhere else."""
        program = self.program
        values = [each.value for each in program.passes(program.origin(use)[0])]
        holders = (x for value in values for x in self.lineage.sharing.holders(value) if not x.estimator)
        is_read_here = all(each.node is use.node for value in values for each in program.readers(value))
        return is_read_here and not any(holders) and not any(map(program.unseen.reads, values))

    def rely_on(self, moment: Moment) -> None:
        self.relied_on.add(self.program.source(moment).statement(moment.node))

    def set_argument(self, call: Moment, keyword: str, text: str, position: int | None = None) -> None:
        node, source = call_of(call), self._edit(call)
        if known := find_argument(node, position, keyword):
            self.replace(call, text, known.value)
        elif node.args:
            self.put(self._end_of(source, node.args[-1]), f", {keyword}={text}")
        else:
            self.replace(call, f"{source.text(node.func)}({keyword}={text})")

    def drop_argument(self, call: Moment, keyword: str) -> None:
        node, source = call_of(call), self._edit(call)
        if known := find_argument(node, None, keyword):
            previous = node.args[[other is known for other in node.args].index(True) - 1]
            span = self._end_of(source, known)._replace(start=self._end_of(source, previous).start)
            if "#" not in source.cells[span.cell][span.start : span.end]:
                self.put(span, "")
            elif keyword != "random_state":  # an idle seed may stay beside its comment
                self.replace(call, "None", known.value)

    def _end_of(self, source: Source, argument: cst.Arg) -> Span:
        span = source.span(argument.value)
        return span._replace(start=span.end)

    def insert_before(self, moment: Moment, lines: Sequence[str], node: cst.CSTNode | None = None) -> None:
        """Add statements above a statement and its comments."""
        source, node = self.program.source(moment), node or moment.node
        if type(source.statement(node)) is cst.If and type(source.parents.get(source.statement(node))) is cst.If:
            self.program.refuse(moment, "there is no room for a statement above {}")
        span = _with_comments(source, node)
        self.put(span._replace(end=span.start), _indented(source, node, lines))

    def insert_after(self, moment: Moment, lines: Sequence[str]) -> None:
        source = self._edit(moment)
        span = source.line_span(self.own_line(moment))
        self.put(span._replace(start=span.end), _indented(source, moment.node, lines))

    def own_line(self, moment: Moment) -> cst.SimpleStatementLine:
        """The statement, which must have its lines to itself and evaluate this expression exactly once."""
        source = self.program.source(moment)
        line = source.statement(moment.node)
        inner = takewhile(lambda each: each is not line, source.ancestors(moment.node))
        is_nested = any(
            isinstance(each, cst.BaseComp | cst.Lambda | cst.IfExp | cst.BooleanOperation) for each in inner
        )
        if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1 or is_nested:
            self.program.refuse(moment, "{} is not a statement of its own")
        source.indent(line)
        return line

    def spell_out(self, moment: Moment, code: str, name: str) -> None:
        """Put `code` in place of the expression, under a name of its own where the line would grow long."""
        source = self.program.source(moment)
        place = source.place(moment.node)
        if len(source.document.line(place.line, place.cell)) + len(code) - len(source.text(moment.node)) > _LONG_LINE:
            code = self.named(moment, code, name)
        self.replace(moment, code)

    def named(self, moment: Moment, code: str, name: str) -> str:
        """A variable for code that stands for part of this expression, or the code itself where there is no room."""
        inner = moment
        while outer := inner.parent:
            if not all(is_inert(each) for each in outer.parts.values() if each.time < inner.time):
                return code
            inner = outer
        try:
            span = self.program.source(moment).line_span(self.own_line(moment))
        except Unproved:
            return code
        name = self.fresh(moment, name, moment.node)
        self.put(
            span._replace(end=span.start), _indented(self.program.source(moment), moment.node, [f"{name} = {code}"])
        )
        return name

    def chained(self, moment: Moment, links: Sequence[str], name: str | None) -> str:
        """A long chain of calls, with a line for each link if there is room, and maybe under a name."""
        try:
            indent = self.program.source(moment).indent(self.own_line(moment))
        except Unproved:
            return "".join(links)
        unit = "\t" if indent.startswith("\t") else "    "
        code = "(\n" + "".join(f"{indent}{unit}{link}\n" for link in links) + f"{indent})"
        variable = self.named(moment, code, name) if name else code
        return "".join(links) if name and variable == code else variable

    def remove(self, moment: Moment, keep_comments: bool = True) -> list[str]:
        """Remove a statement. Its comments stay, or are returned to be placed elsewhere."""
        source, line = self._edit(moment), self.own_line(moment)
        own, whole = source.line_span(line), _with_comments(source, line)
        if own.cell is not None and source.cells[own.cell].lstrip().startswith("%%"):
            self.program.refuse(moment, "{} would have to leave a cell that a magic runs")
        above = [text.strip() for text in source.cells[own.cell][whole.start : own.start].split("\n")[:-1]]
        inner = [part.value for part in _descendants(line) if isinstance(part, cst.Comment)]
        block = source.parents.get(line)
        self.removed.add(line)
        is_last = isinstance(block, cst.IndentedBlock) and self.removed.issuperset(block.body)
        stays = [*(inner if keep_comments else ()), *(["pass"] if is_last else ())]
        self.put(own if keep_comments else whole, _indented(source, line, stays))
        return [] if keep_comments else above + inner

    def fresh(self, at: Moment, wanted: str, *meaning: object) -> str:
        """A name that the file does not use yet. One meaning gets one name."""
        source = self.program.source(at)
        key = (source.path, wanted, *(meaning or (object(),)))
        if key not in self.names and key not in self.round.names:
            own, taken = set(self.names.values()), self.round.taken[source.path]
            for number in count(self.round.numbers.get(key[:2], 1)):
                if (name := wanted if number == 1 else f"{wanted}_{number}") in taken or self._is_in_use(source, name):
                    self.round.numbers[key[:2]] = number
                elif name not in own:
                    break
            self.names[key] = name
        return self.names.get(key) or self.round.names[key]

    def _is_in_use(self, source: Source, name: str) -> bool:
        outside, path = self.program.outside, source.parsed.path
        return source.has_name(name) or (outside.takes_all(path) and any(outside.uses(path, name)))

    def require(self, at: Moment, module: str, name: str, alias: str = "") -> str:
        """How to write `module.name` at this moment. It is imported if need be, as `alias` where `name` is taken."""
        journal, source = self.program.journal, self.program.source(at)
        package, _, last = module.rpartition(".")
        ways: list[tuple[str, object, str]] = [(name, (module, name), name), (last, (package, last), f"{last}.{name}")]
        ways += [("np", ("numpy", None), f"np.{name}")] * (module == "numpy") + [(alias, (module, name), alias)]
        for known, origin, spelling in ways:
            variable = journal.variable(at.scope, known)
            writes = journal.writes.get(variable, []) if variable else []
            is_sure = any(each.time < at.time and not each.context.guard.conditions for each in writes)
            if is_sure and known not in source.deleted and all(_imported(each.value) == origin for each in writes):
                return spelling
        variable = journal.variable(at.scope, name)
        others = [_imported(each.value) != (module, name) for each in journal.writes.get(variable or (0, ""), ())]
        is_new = name in self.round.taken[source.path] or name in self.names.values()
        is_rival = is_new and name != self.names.get(key := (source.path, name, module), self.round.names.get(key))
        is_local = variable and at.context.frame.function and variable[0] == id(at.scope.names)
        is_taken = (
            any(others) or name in source.deleted or is_rival or is_local or (source.has_name(name) and not others)
        )
        spelling = self.fresh(at, alias or f"sk_{name}", module) if is_taken else name
        self.names.setdefault((source.path, name, module), spelling)
        line = source.path, source.place(at.node).cell, module, spelling
        if at.time < self.imported.get(line, self.round.imported.get(line, at.time + 1)):
            self.imported[line] = at.time
            self._add_import(source, module, name if spelling == name else f"{name} as {spelling}", at.node)
        return spelling

    def guard(self, divisor: Moment) -> None:
        """Divide by 1 where the figure of the training rows is 0, as scikit-learn's scalers do."""
        source = self.program.source(divisor)
        if _GUARD in "".join(source.cells.values()) and source.text(divisor.node).startswith("or_one"):
            return
        top, span = source.ancestors(divisor.node)[-1], source.span(divisor.node)
        if getattr(top, "decorators", ()) or any(map(source.binder, source.mentions.get("np", ()))):
            self.program.refuse(divisor, "there is no room for a function above {}")
        self._edit(divisor)
        above = source.cells[span.cell][: source.line_span(top).start]
        known = re.findall(rf"(?m)^def (or_one\w*)\(spread\):\s*{re.escape(_GUARD)}", above)
        name = known[0] if known else self.fresh(divisor, "or_one", "guard")
        key = source.path, span.cell, name
        if not known and len(above) < self.imported.get(key, self.round.imported.get(key, 1 << 62)):
            self.imported[key] = len(above)
            # A span of time takes no number, not even `False`.
            count = self.require(divisor, "numpy", "count_nonzero")
            body = f"spread + (spread == 0) if {count}(spread == 0) else spread"
            self.define(divisor, top, f"{name}(spread)", _GUARD, body)
        is_enclosed = bool(getattr(divisor.node, "lpar", ()))
        self.put(span._replace(end=span.start), name + "(" * (not is_enclosed))
        self.put(span._replace(start=span.end), ")" * (not is_enclosed))

    def define(self, at: Moment, below: cst.CSTNode, head: str, docstring: str, result: str) -> None:
        source = self.program.source(at)
        unit = "\t" if source.indent(below).startswith("\t") else "    "
        lines, span = [f"def {head}:", f"{unit}{docstring}", f"{unit}return {result}", ""], source.line_span(below)
        above = re.sub(r"(?m)^\s*#.*\n", "", source.cells[span.cell][max(span.start - 500, 0) : span.start])
        is_apart = not above.strip() or above.endswith(("\n\n", ":\n"))
        is_apart = is_apart or any(
            x == _with_comments(source, below)._replace(end=x.start) for x, text in self.pieces if text.endswith("\n\n")
        )
        self.insert_before(at, lines if is_apart else ["", *lines], below)

    def _add_import(self, source: Source, module: str, entry: str, user: cst.CSTNode) -> None:
        top = source.ancestors(user)[-1]
        lines = takewhile(lambda line: line is not top, source.parsed.body)
        earlier = [(line, found) for line in lines if (found := _module_of(source, line)) is not None]
        # The cell that needs the import is the one that the user will run again.
        earlier = [pair for pair in earlier if source.place(pair[0]).cell == source.place(top).cell] or earlier
        related = [pair for pair in earlier if pair[1].startswith(("sklearn", "imblearn"))]
        preceding = [x for x, found in related if found == module] or [x for x, found in related if found <= module]
        if related and not preceding:
            span = source.line_span(related[0][0])
            at = span.start
        elif earlier:
            span = source.line_span(preceding[-1] if preceding else earlier[-1][0])
            at = span.end
        elif getattr(top, "decorators", ()):
            raise Unproved("there is no import to put a new one beside", source.place(user))
        else:
            at = (span := _with_comments(source, top)).start
        piece = span._replace(start=at, end=at), f"from {module} import {entry}\n"
        if piece not in self.pieces:
            self.pieces.insert(0, piece)


def _imported(value: Value) -> tuple[str, str | None] | None:
    return (value.module, value.member) if isinstance(value, Import) else None


def _module_of(source: Source, line: cst.CSTNode) -> str | None:
    """For a line with just an import: what it imports from, if anything."""
    first = line.body[0] if isinstance(line, cst.SimpleStatementLine) else None
    if not isinstance(first, cst.Import | cst.ImportFrom):
        return None
    place = source.place(line)
    is_plain = source.document.line(place.line, place.cell).startswith(("import ", "from "))
    return dotted_name(getattr(first, "module", None)) if is_plain else None


def _indented(source: Source, node: cst.CSTNode, lines: Sequence[str]) -> str:
    indent = source.indent(node)
    return "".join(f"{indent}{line}\n" if line else "\n" for line in lines)


def _with_comments(source: Source, node: cst.CSTNode) -> Span:
    span = source.line_span(node)
    text, start = source.cells[span.cell], span.start
    while start:
        above = text.rfind("\n", 0, start - 1) + 1
        line = text[above:start]
        if not line.lstrip().startswith("#") or CELL_MARKER.match(line) or _FILE_HEADER.match(line):
            break
        if '"""' in line or "'''" in line:  # the end of a string that only looks like a comment
            break
        start = above
    return span._replace(start=start)


def _descendants(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    for child in node.children:
        yield child
        yield from _descendants(child)
