"""The user's text behind the nodes of one file."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import libcst as cst

from leaklint.findings import Place
from leaklint.fixes.edits import splice
from leaklint.fixes.libraries import LISTS
from leaklint.fixes.result import Unproved
from leaklint.fixes.syntax import children
from leaklint.flow.python.syntax import assigned_in, last_name, targets_in
from leaklint.project.project import Project
from leaklint.sources.document import Document
from leaklint.sources.parsing import ParsedFile

_FORMULA = re.compile(r"[\w.() ]+~")
_SHELL_LINE = re.compile(r"[^!%]*(!|%(pip|conda|mamba|cd|ls)\b)")
# What holds a name without reading it.
_NAMING = (cst.Param, cst.ImportAlias, cst.ImportFrom, cst.AsName, cst.FunctionDef, cst.ClassDef, cst.NameItem)


class Span(NamedTuple):
    """Offsets into a cell's text with line feeds."""

    path: str
    cell: int | None
    start: int
    end: int


def parses(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError):
        return False
    return True


class Text:
    """The cells of a file, each with a line feed after its last line too, so that every line is alike."""

    def __init__(self, document: Document) -> None:
        self.document, self.path = document, str(document.path)
        self.cells = {cell.number: "\n".join(cell.lines) + "\n" for cell in document.cells}
        self.starts = {cell.number: [0, *accumulate(len(line) + 1 for line in cell.lines)] for cell in document.cells}

    def offset(self, cell: int | None, line: int, column: int) -> int:
        starts = self.starts.get(cell, [0])
        return starts[min(line, len(starts)) - 1] + column - 1


class Source(Text):
    def __init__(self, document: Document, parsed: ParsedFile, project: Project) -> None:
        super().__init__(document)
        self.parsed, self._project = parsed, project
        self.parents: dict[cst.CSTNode, cst.CSTNode] = {}
        self.mentions: defaultdict[str, list[cst.Name]] = defaultdict(list)
        self._places: dict[cst.CSTNode, Place] = {}
        for statement in parsed.body:
            for node in self.walk(statement):
                if type(node) is cst.Name:
                    self.mentions[node.value].append(node)

    def walk(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        pending = [node]
        while pending:
            yield (node := pending.pop())
            inner = list(children(node))
            if type(node) is cst.FunctionDef:
                inner = [self.body_of(node) if each is node.body else each for each in inner]
            self.parents.update(dict.fromkeys(inner, node))
            pending += inner

    def body_of(self, function: cst.FunctionDef) -> cst.BaseSuite:
        return self._project.body_of(self.parsed, function)

    def ancestors(self, node: cst.CSTNode) -> list[cst.CSTNode]:
        """The node, its parent, and so on up to its top-level statement."""
        chain = [node]
        while chain[-1] in self.parents:
            chain.append(self.parents[chain[-1]])
        return chain

    def statement(self, node: cst.CSTNode) -> cst.CSTNode:
        return next(each for each in self.ancestors(node) if isinstance(each, cst.BaseStatement))

    def function(self, node: cst.CSTNode) -> cst.FunctionDef | None:
        return next((each for each in self.ancestors(node)[1:] if type(each) is cst.FunctionDef), None)

    def runs_with(self, node: cst.CSTNode, other: cst.CSTNode, seen: Container[cst.CSTNode]) -> bool:
        """Whether the node runs whenever the other does in their function, with only seen code between them."""
        around, function = self.ancestors(other), self.function(node)
        if not function or any(
            isinstance(x, cst.BaseSuite | cst.IfExp) and x not in around for x in self.ancestors(node)
        ):
            return False
        first, last = sorted(self.span(self.statement(each)).start for each in (node, other))
        doubts = (
            x
            for x in self.walk(function)
            if type(x) in (cst.Return, cst.Continue, cst.Break)
            or (isinstance(x, cst.Assign | cst.AugAssign | cst.Expr) and x.value not in seen)
        )
        return not any(first < self.span(self.statement(each)).start < last for each in doubts)

    def outermost(self, node: cst.CSTNode) -> cst.CSTNode:
        """The statement around the node that stands directly in its function, or in the file."""
        chain, function = self.ancestors(node), self.function(node)
        return chain[chain.index(function) - 2] if function else chain[-1]

    def target_of(self, node: cst.CSTNode) -> cst.CSTNode | None:
        """`a` for the value in `a = value`."""
        owner = self.parents.get(node)
        return owner.targets[0].target if isinstance(owner, cst.Assign) and len(owner.targets) == 1 else None

    def is_stored_to(self, node: cst.CSTNode) -> bool:
        """Whether it is the target of an assignment, a loop or `del`."""
        owner = self.parents.get(node)
        if isinstance(owner, cst.Element | cst.StarredElement):
            return self.is_stored_to(self.parents[owner])
        return getattr(owner, "target", None) is node

    def is_called(self, name: cst.Name) -> bool:
        """`name(...)` or `a.name(...)`"""
        node = parent if getattr(parent := self.parents[name], "attr", None) is name else name
        return getattr(self.parents.get(node), "func", None) is node

    @cached_property
    def deleted(self) -> set[str]:
        """The names that may be unset, or set in a way that the analyzer passes over, and those of a `nonlocal`."""
        found: list[cst.CSTNode | None] = []
        for node in self.parents:
            if isinstance(node, cst.Del):
                found += targets_in(node.target)
            elif isinstance(node, cst.Nonlocal):
                found += [each.name for each in node.names]
            elif isinstance(node, cst.MatchAs | cst.MatchStar | cst.ExceptHandler):
                found.append(getattr(node.name, "name", node.name))
        return {last_name(each) for each in found if each and not isinstance(each, cst.Subscript)}

    @cached_property
    def suspended(self) -> set[cst.CSTNode | None]:
        """The functions that stop halfway, or set the variables of another."""
        return {self.function(each) for each in self.parents if isinstance(each, cst.Yield | cst.Nonlocal)}

    def has_star_import(self, after: cst.CSTNode, before: cst.CSTNode) -> bool:
        stars = [self.place(self.statement(each)) for each in self._stars]
        first, last = (
            sorted((x.cell or 0, x.line) for x in map(self.place, (after, before))) if stars else ((0, 0),) * 2
        )
        return any(first < (each.cell or 0, each.line) < last for each in stars)

    @cached_property
    def _stars(self) -> list[cst.CSTNode]:
        return [each for each in self.parents if type(each) is cst.ImportStar]

    def uses(self, name: str, owner: cst.CSTNode | None, is_attribute: bool) -> Iterator[cst.CSTNode]:
        """Where an attribute, or a variable of the function `owner` or of the file, is set or read."""
        for node in self.mentions.get(name, ()):
            parent = self.parents[node]
            names_attribute = type(parent) is cst.Attribute and parent.attr is node
            use = parent if names_attribute else node
            if names_attribute != is_attribute or getattr(parent, "keyword", None) is node:
                continue
            if not isinstance(parent, _NAMING) and (is_attribute or self.binder(node) is owner):
                yield use

    def hidden_use(self, name: str) -> Place | None:
        """Where text that is not parsed as Python has this name, or code looks names up."""
        return self._hidden.get(name) or self._introspection

    @cached_property
    def _introspection(self) -> Place | None:
        mentions = (node for name in LISTS["introspection"] for node in self.mentions.get(name, ()))
        found: list[cst.CSTNode] = [x for x in mentions if self._looks_names_up(x)]
        found += [x for x in self.mentions.get("modules", ()) if "sys" in self.parsed.code(self.parents[x])]
        hooks = (
            x for x in self.mentions if x.startswith("__") and x.endswith("__") and x not in LISTS["plain_dunders"]
        )
        found += [node for name in (*LISTS["namespaces"], *hooks) for node in self.mentions.get(name, ())]
        return self.place(found[0]) if found else None

    def _looks_names_up(self, builtin: cst.Name) -> bool:
        """`model.eval()`, `dir(model)` and a variable called `dir` do not."""
        parent = self.parents[builtin]
        if getattr(parent, "attr", None) is builtin:
            return builtin.value == "eval" and last_name(getattr(parent, "value", parent)) in ("pd", "pandas")
        if builtin.value in ("vars", "dir"):
            return isinstance(parent, cst.Call) and parent.func is builtin and not parent.args
        return getattr(parent, "keyword", None) is not builtin

    def binder(self, node: cst.Name) -> cst.CSTNode | None:
        """The function whose variable this name is."""
        for each in self.ancestors(node):
            if isinstance(each, cst.FunctionDef | cst.Lambda):
                own = [param.name.value for param in children(each.params) if isinstance(param, cst.Param)]
                body = self.body_of(each) if isinstance(each, cst.FunctionDef) else None
                if node.value in own or (not self._has_globals and body and node.value in assigned_in(body)):
                    return each
            if isinstance(each, cst.BaseComp) and any(map(node.deep_equals, targets_in(each.for_in.target))):
                return each
        return None

    @cached_property
    def _has_globals(self) -> bool:
        return any(type(node) in (cst.Global, cst.Nonlocal) for node in self.parents)

    def binds(self, name: str) -> bool:
        return any(self.is_stored_to(x) or isinstance(self.parents[x], _NAMING) for x in self.mentions.get(name, ()))

    def has_name(self, name: str) -> bool:
        """Whether the file has a variable of this name. Keywords, attributes and modules do not count."""
        for node in self.mentions.get(name, ()):
            parent = self.parents[node]
            if node not in (getattr(parent, "attr", None), getattr(parent, "keyword", None)):
                return True
        return name in self._hidden

    @cached_property
    def _hidden(self) -> dict[str, Place]:
        """The words that may be code, but were not parsed: in magics, shell lines, broken cells and some texts."""
        hidden: dict[str, Place] = {}
        for node in (node for name in ("query", "eval") for node in self.mentions.get(name, ())):
            names = re.findall(r"@(\w+)", self.parsed.code(self.statement(node)))
            hidden |= dict.fromkeys(names, self.place(node)) if names else {}
        for text in (x for x in self.parents if type(x) is cst.SimpleString and _FORMULA.match(x.raw_value)):
            hidden |= dict.fromkeys(re.findall(r"\w+", text.value), self.place(text))
        for node in self.mentions.get("__all__", ()):
            hidden |= dict.fromkeys(re.findall(r"\w+", self.parsed.code(self.statement(node))), self.place(node))
        broken = {problem.place.cell for problem in self.parsed.problems}
        for cell in self.document.cells:
            for number, (line, masked) in enumerate(zip(cell.lines, cell.python.split("\n"), strict=False), 1):
                if cell.number in broken or line != masked:
                    code = " ".join(re.findall(r"\$\w+|\{.*\}", line)) if _SHELL_LINE.match(line) else line
                    seen = () if cell.number in broken else re.findall(r"\w+", masked)
                    place = Place(self.path, number, 1, number, len(line) + 1, cell.number)
                    hidden |= dict.fromkeys(set(re.findall(r"\w+", code)).difference(seen), place)
        return hidden

    def place(self, node: cst.CSTNode) -> Place:
        if node not in self._places:
            self._places[node] = self.parsed.place(node, self.ancestors(node)[-1])
        return self._places[node]

    def span(self, node: cst.CSTNode) -> Span:
        """The node with its own parentheses."""
        if isinstance(node, cst.BaseExpression) and node.lpar:
            self.parents.update(dict.fromkeys((node.lpar[0], node.rpar[-1]), node))
            return self.span(node.lpar[0])._replace(end=self.span(node.rpar[-1]).end)
        _, line, column, end_line, end_column, cell, *_ = place = self.place(node)
        if re.match(r"\s*#|.*get_ipython\(\)", self.document.line(line, cell)):
            raise Unproved("the code stands inside an exported magic", place)
        return Span(self.path, cell, self.offset(cell, line, column), self.offset(cell, end_line, end_column))

    def line_span(self, node: cst.CSTNode) -> Span:
        """The whole lines of the statement around the node, with the last line break."""
        place = self.place(self.statement(node))
        starts = self.starts[place.cell]
        return Span(self.path, place.cell, starts[place.line - 1], starts[place.end_line])

    def indent(self, node: cst.CSTNode) -> str:
        """The indentation of the statement around the node, which must start its line."""
        statement, inner = self.statement(node), self.ancestors(node)
        span = self.span(statement)
        indent = self.cells[span.cell][self.line_span(node).start : span.start]
        if indent.strip() or any(type(part) is cst.SimpleStatementSuite for part in inner[: inner.index(statement)]):
            raise Unproved("the line holds more than one statement, or a magic", self.place(node))
        return indent

    def text(self, node: cst.CSTNode, changes: Mapping[cst.CSTNode, str] | None = None) -> str:
        """The node as the user wrote it, with other text for the nodes in `changes`."""
        _, cell, start, end = self.span(node)
        spans = [(self.span(part), text) for part, text in (changes or {}).items()]
        text = splice(self.cells[cell][start:end], [(x.start - start, x.end - start, new) for x, new in spans])
        # A line break may have relied on brackets further out.
        needs_brackets = "\n" in text and isinstance(node, cst.BaseExpression) and not parses(f"_ = {text},")
        return f"({text})" if needs_brackets else text

    def brief(self, node: cst.CSTNode) -> str:
        """The node in backticks, for a message."""
        code = " ".join(self.parsed.code(node).split())
        return f"`{code if len(code) <= 50 else code[:47] + '...'}`"

    def quoted(self, text: str) -> str:
        """A string literal, with the quotation mark that the file prefers."""
        return repr(text) if self._prefers_single_quotes or '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'

    @cached_property
    def _prefers_single_quotes(self) -> bool:
        return sum(text.count("'") - text.count('"') for text in self.cells.values()) > 0


def operand(code: str) -> str:
    """The text of an expression, fit to be followed by a dot or a bracket."""
    node = ast.parse(f"({code})", mode="eval").body
    is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.List | ast.JoinedStr)
    is_literal = isinstance(node, ast.Constant) and type(node.value) is not int  # `1.real` is no attribute
    is_enclosed = code.startswith("(") and node.col_offset > 1
    return code if is_atom or is_literal or is_enclosed else f"({code})"
