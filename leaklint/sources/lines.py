"""The logical lines of a cell, as the parser gets them: no blank or comment lines, and wrapped code unwrapped."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from leaklint.patterns import regex
from leaklint.sources import cell_magics, magics
from leaklint.sources.lexing import STRING, logical_line_end, with_line_feeds


class Line(NamedTuple):
    """One logical line, with its line break, and where it came from."""

    text: str
    number: int
    shift: int = 0  # the columns that were cut from the front of each of its physical lines
    columns: Sequence[int] = ()  # for code out of a string literal: the column of each character
    written_to: str = ""  # for code under `%%writefile`: the file that it belongs to

    @property
    def extent(self) -> range:
        """The user's lines that it stands on."""
        return range(self.number, self.number + (1 if self.columns else self.text.count("\n")))

    def locate(self, offset: int) -> tuple[int, int]:
        """The user's line and column, both from 1, of an offset into the text."""
        if self.columns:
            return self.number, self.columns[min(offset, len(self.columns) - 1)] + 1
        column = offset - self.text.rfind("\n", 0, offset)
        return self.number + self.text.count("\n", 0, offset), max(column + self.shift, 1)


_NO_CODE = regex(r"(?:[ \t\f]*+(?:#.*+)?(?:\n|\Z))*+")
# Databricks and Colab export a cell that starts with a magic as comments.
_COMMENTED_CELL = regex(
    r"^(?=(# MAGIC))(?:# MAGIC.*\n)+"
    r"|^# Commented out IPython magic.*\n(# )%%\w.*\n(?:#.*\n)*",
    re.MULTILINE,
)
_MAGIC_LINE = regex(r"^[ \t]*%%?\w", re.MULTILINE)
_EXPORTED_MAGIC = regex(
    r"([ \t]*)(?:([\w, ]+= *))?get_ipython\(\)\."
    rf"(?:run_cell_magic\(u?'(\w+)', u?(?P<arguments>{STRING}), "
    rf"|run_line_magic\(u?'(?P<line_magic>{magics.STATEMENT_MAGICS}|run)', |magic\((?=u?.(?:time|run) ))"
    rf"u?(?P<code>{STRING})\)\s*(?:#[^\n]*\n)?",
    re.DOTALL,
)
_LITERAL_CHARACTER = regex(r"\\(?:x..|u....|U.{8}|[\\'\"abfnrtv])|.", re.DOTALL)


def logical_lines(python: str, first_number: int = 1) -> list[Line]:
    """`python` has its magics masked."""
    if not python.endswith("\n"):
        python += "\n"
    lines = list(_scan(python, first_number))
    if "get_ipython()" in python:
        lines = [inner for line in lines for inner in _unwrap_export(line) or [line]]
    if file := cell_magics.written_to(python):
        return [line._replace(written_to=file) for line in lines]
    return lines


def is_wrapped(python: str) -> bool:
    """Whether an export may have put some of the code into strings or comments."""
    return "get_ipython()" in python or _has_commented_cells(python)


def _has_commented_cells(python: str) -> bool:
    return "# MAGIC " in python or "# Commented out IPython" in python


def _scan(python: str, number: int) -> Iterator[Line]:
    has_commented_cells = _has_commented_cells(python)
    start = 0
    while start < len(python):
        no_code = _NO_CODE.match(python, start)
        assert no_code is not None
        if no_code.end() > start:
            if has_commented_cells:
                yield from _uncomment(no_code[0], number)
            number += no_code[0].count("\n")
            start = no_code.end()
        if start < len(python):
            text = python[start : logical_line_end(python, start)]
            yield Line(text, number)
            number += text.count("\n")
            start += len(text)


def _uncomment(comments: str, number: int) -> Iterator[Line]:
    for cell in _COMMENTED_CELL.finditer(comments):
        width = len("# MAGIC " if cell[1] else cell[2])
        rows = [row[width:] for row in cell[0].split("\n")]
        if cell[2]:
            rows[0] = ""
        code = "\n".join(rows)
        # Without a magic, these comments are the rest of a Markdown cell.
        if _MAGIC_LINE.search(code):
            first = number + comments.count("\n", 0, cell.start())
            for line in logical_lines(cell_magics.python_of(code), first):
                yield line._replace(shift=width)


def _unwrap_export(line: Line) -> list[Line]:
    """The code inside `get_ipython().run_cell_magic('time', '', '...')` and its kin."""
    call = _EXPORTED_MAGIC.fullmatch(line.text)
    if not call or "\n" in line.text[: call.end("code")]:
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            code = with_line_feeds(ast.literal_eval(call["code"]))
    except (SyntaxError, ValueError):
        return []
    cell_magic, arguments = call[3] or "", (call["arguments"] or "")[1:-1]
    if cell_magic and not cell_magics.holds_python(cell_magic, arguments, code):
        return []
    characters = _LITERAL_CHARACTER.finditer(line.text, call.start("code") + 1, call.end("code"))
    columns = [match.start() for match in characters]
    magic = "" if cell_magic else f"%{call['line_magic']} " if call["line_magic"] else "%"
    file = cell_magics.written_file(cell_magic, arguments)
    columns = columns[:1] * len(magic) + columns
    starts = [0, *accumulate(len(row) + 1 for row in (magic + code).split("\n"))]
    python = magics.mask(magic + code, is_notebook=True)
    lines = []
    for inner in _scan(python + "\n", 0):
        text, start = inner.text, starts[inner.number]
        if magic and text.startswith("pass;"):
            text = text[5:].lstrip()
            start += len(inner.text) - len(text)
        front = call[1] + (call[2] or "")
        own = columns[start : start + len(text)] or columns[-1:]
        lines.append(Line(front + text, line.number, columns=[*range(len(front)), *own], written_to=file))
    return lines


def dedent(lines: list[Line]) -> list[Line]:
    """IPython removes the first line's indentation from a whole cell."""
    first = lines[0].text if lines else ""
    indent = first[: len(first) - len(first.lstrip(" \t"))]
    if not indent:
        return lines
    return [_cut(line, len(indent)) if line.text.startswith(indent) and not line.columns else line for line in lines]


def _cut(line: Line, width: int) -> Line:
    text = re.sub(rf"(?m)^[ \t]{{0,{width}}}", "", line.text)
    return line._replace(text=text, shift=line.shift + width)
