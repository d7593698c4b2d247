"""Parse a document into top-level statements that know where they came from."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import libcst as cst

from leaklint.findings import Finding, Place, Role
from leaklint.sources import limits
from leaklint.sources.bodies import statements
from leaklint.sources.chunks import Chunk, InvalidStatement, parse_chunks
from leaklint.sources.document import Cell, Document
from leaklint.sources.lines import Line, dedent, logical_lines
from leaklint.sources.magics import mask
from leaklint.sources.positions import Positions

_PRINTER = cst.Module(body=())
_MARIMO_APP = re.compile(r"\napp = marimo\.App\(")
# It stands in for a body that is not parsed yet, with the number of its function.
_STAND_IN = "leaklint_body_"


class ParsedFile:
    """`body` has the top-level statements of all readable cells, in run order."""

    def __init__(self, document: Document, previous: "ParsedFile | None" = None, defers: bool = False) -> None:
        """`previous` is an earlier version of the file, whose unchanged statements need no second parse.

        With `defers`, which is for valid code only, a function's body is left for `body_of` to parse.
        """
        self.path, self.path_text = document.path, str(document.path)
        self.digest = document.digest
        self.is_notebook = any(cell.is_notebook for cell in document.cells)
        self.problems: list[Finding] = []
        self._part = document.part
        self.size = 0  # characters parsed
        self._trees: dict[str, cst.Module] = {}
        self._origins: dict[cst.CSTNode, tuple[int | None, Chunk, int]] = {}
        self._positions: dict[cst.CSTNode, Positions] = {}
        self._owners: dict[cst.CSTNode, cst.CSTNode] = {}
        self._body: list[cst.BaseStatement] = []
        self.fingerprint = b""  # set by whoever caches results
        self._defers = defers
        self._unparsed: list[Sequence[Line]] = []  # by the number of the function
        self._bodies: dict[int, cst.BaseSuite] = {}
        self._inner: dict[cst.CSTNode, Chunk] = {}  # for each parsed body, a function that holds it
        self._reusable = dict(previous._trees) if previous else {}
        self._read(document, self._reusable)
        self.body: Sequence[cst.BaseStatement] = self._body
        if any(cell.number is None and _MARIMO_APP.search(cell.python) for cell in document.cells):
            self._unwrap_marimo()

    def number_of(self, function: cst.FunctionDef) -> int | None:
        """Which of the file's functions this is, if its body was left out of the tree."""
        match function.body.body[0]:
            case cst.SimpleStatementLine(body=[cst.Expr(value=cst.Name(value=name))]) if name.startswith(_STAND_IN):
                return int(name.removeprefix(_STAND_IN))
        return None

    def body_of(self, number: int) -> cst.BaseSuite:
        if number not in self._bodies:
            lines = self._unparsed[number]
            (piece,) = parse_chunks([Line("def _():\n", lines[0].number), *lines], self._reusable)
            if isinstance(piece, Chunk):
                holder = cst.ensure_type(piece.module.body[0], cst.FunctionDef)
                self._keep(piece)
                self._inner[holder], self._bodies[number] = piece, holder.body
            else:
                self._report_syntax(_skipped([piece]), None, piece)
                self._bodies[number] = cst.IndentedBlock(())
        return self._bodies[number]

    def place(self, node: cst.CSTNode, statement: cst.CSTNode, label: str = "", role: Role = "cause") -> Place:
        """The place of `node`, which lies in `statement`, a member of `body`."""
        owner = self._owners.get(statement, statement)
        cell, chunk, first_row = self._origins[owner]
        positions = self._positions_in(owner, chunk, first_row)
        if node not in positions:
            first, _, last, _ = positions.span(owner)
            bodies = (pair for pair in self._inner.items() if first <= pair[1].lines[0].number <= last)
            inner = (self._positions_in(holder, piece, 0) for holder, piece in bodies)
            positions = next((each for each in inner if node in each), positions)
        return Place(self.path_text, *positions.span(node), cell, label, role)

    def code(self, node: cst.CSTNode) -> str:
        return _PRINTER.code_for_node(node)

    def _positions_in(self, statement: cst.CSTNode, chunk: Chunk, first_row: int) -> Positions:
        if statement not in self._positions:
            self._positions[statement] = Positions(statement, chunk.lines, first_row, chunk.module.default_indent)
        return self._positions[statement]

    def _read(self, document: Document, reusable: dict[str, cst.Module]) -> None:
        if fault := document.unreadable:
            self._report(fault.code, f"this file was not checked: {fault.reason}", fault.help, None, fault.line)
        cells = [(cell, cell.logical_lines) for cell in document.cells]
        limit = limits.CODE_CHARACTERS
        if (
            sum(len(cell.text) for cell in document.cells) > limit
            and sum(limits.code_size(lines) for _, lines in cells) > limit
        ):
            message = f"this file was not checked: it has more than {limit:,} characters of code"
            self._report("LK002", message, "split it, or exclude it", None, 1)
            return
        for cell, lines in cells:
            known = len(self.problems)
            if not self._add(cell, lines, reusable) and cell.marker_lines:
                # Only now cell by cell, because a marker can also stand inside a function or a string.
                del self.problems[known:]
                for start, end in pairwise([1, *cell.marker_lines, len(cell.lines) + 1]):
                    part = mask("\n".join(cell.lines[start - 1 : end - 1]), is_notebook=True, commented_magics=True)
                    self._add(cell, logical_lines(part, start), reusable)

    def _add(self, cell: Cell, lines: list[Line], reusable: dict[str, cst.Module]) -> bool:
        lines = [line for line in lines if line.written_to == self._part]
        subject = "this cell" if cell.number or cell.marker_lines else "this file"
        if excess := limits.first_excess(lines):
            message = f"{subject} was not checked: it has {excess.description}"
            advice = "break the statement up, or exclude the file"
            self._report("LK002", message, advice, cell.number, *excess.line.locate(0))
            return False
        chunks, invalid = [], []
        if self._defers:
            lines = list(self._without_bodies(lines))
        for piece in parse_chunks(dedent(lines) if cell.is_notebook else lines, reusable):
            if isinstance(piece, Chunk):
                chunks.append(piece)
            elif cell.number or cell.marker_lines:
                self._report_syntax("this cell was", cell.number, piece)
                return False
            else:
                invalid.append(piece)
        if invalid:
            self._report_syntax(_skipped(invalid), cell.number, invalid[0])
        for chunk in chunks:
            self._keep(chunk)
            self._body += chunk.module.body
            for statement, first_row in zip(chunk.module.body, chunk.first_rows, strict=False):
                self._origins[statement] = (cell.number, chunk, first_row)
        return True

    def _without_bodies(self, lines: Sequence[Line]) -> Iterator[Line]:
        for line, _, function, body in statements(lines):
            yield line
            if body:
                indent = body[0].text[: -len(body[0].text.lstrip(" \t"))]
                yield Line(f"{indent}{_STAND_IN}{len(self._unparsed)}\n", body[-1].number)
            if function:
                self._unparsed.append(body)

    def _keep(self, chunk: Chunk) -> None:
        self._trees[chunk.text] = chunk.module
        self.size += len(chunk.text)

    def _report_syntax(self, subject: str, cell: int | None, fault: InvalidStatement) -> None:
        advice = "correct the syntax, so that the code can be checked"
        self._report("LK001", f"{subject} not checked: {fault.message}", advice, cell, fault.line, fault.column)

    def _report(self, code: str, message: str, advice: str, cell: int | None, line: int, column: int = 1) -> None:
        place = Place(self.path_text, line, column, line, column + 1, cell)
        self.problems.append(Finding(code, "warning", message, advice, place))

    def _unwrap_marimo(self) -> None:
        from leaklint.sources import marimo

        unwrapped = marimo.unwrap(self.body)
        self._owners = dict(unwrapped)
        self.body = [statement for statement, _ in unwrapped]
        self.is_notebook = True


def _skipped(invalid: Sequence[InvalidStatement]) -> str:
    """One notice for them all, since a file that is not Python would get one for each line."""
    extent, others = invalid[0].extent, len(invalid) - 1
    first = "this line" if len(extent) == 1 else f"lines {extent[0]} to {extent[-1]}"
    if others:
        return f"{first} and {others} more invalid statement{'s' * (others > 1)} were"
    return f"{first} {'was' if len(extent) == 1 else 'were'}"
