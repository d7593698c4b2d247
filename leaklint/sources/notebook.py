"""The `.ipynb` format: the code cells, and where each of their lines stands in the JSON text."""

import codecs
import json
from collections.abc import Iterable, Iterator

import msgspec

from leaklint.patterns import regex
from leaklint.sources.cell_magics import asks_for_python
from leaklint.sources.lexing import with_line_feeds

# What an editor writes when it does not know the language.
_NO_LANGUAGE = frozenset({"", "plaintext", "text", "plain", "raw", "markdown", "unknown", "none"})
_OTHER_KERNELS = regex(r"(?:ir|julia|bash|scala|octave)(?![a-z])")


class _Language(msgspec.Struct):
    name: str | None = None
    language: str | None = None


class _Metadata(msgspec.Struct):
    language_info: _Language | None = None
    kernelspec: _Language | None = None


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] | None = None
    input: str | list[str] | None = None  # format 3


class _Worksheet(msgspec.Struct):
    cells: list[_Cell]


class _Notebook(msgspec.Struct):
    """Outputs are not declared, so the decoder skips them without building anything."""

    cells: list[_Cell] | None = None
    worksheets: list[_Worksheet] = []  # format 3
    metadata: _Metadata | None = None


def code_cells(data: bytes) -> list[tuple[int, str]]:
    """The number and text of each cell of Python code. Raises ValueError."""
    notebook = _decode(data.removeprefix(codecs.BOM_UTF8))
    if notebook.cells is None and not notebook.worksheets:
        raise ValueError("it has no list of cells")
    if any(sheet.cells for sheet in notebook.worksheets[1:]):
        raise ValueError("it has several worksheets")
    metadata = notebook.metadata or _Metadata()
    info, kernel = metadata.language_info or _Language(), metadata.kernelspec or _Language()
    runs_python = is_python([info.name, kernel.language], kernel.name)
    cells = notebook.worksheets[0].cells if notebook.cells is None else notebook.cells
    code = [
        (number, "".join(cell.source or cell.input or ""))
        for number, cell in enumerate(cells, 1)
        if cell.cell_type == "code"
    ]
    return [(number, text) for number, text in code if runs_python or asks_for_python(text)]


def _decode(data: bytes) -> _Notebook:
    try:
        try:
            return msgspec.json.decode(data, type=_Notebook)
        except msgspec.DecodeError:
            # Jupyter writes NaN and lone surrogates, which strict JSON lacks. `json` also names the line of a fault.
            return msgspec.convert(json.loads(data), _Notebook)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(str(error)) from error


def is_python(languages: Iterable[str | None], kernel: str | None) -> bool:
    """Metadata goes stale, so a notebook is passed over only if it names a language and nothing in it says Python."""
    named = {(language or "").lower() for language in languages} - _NO_LANGUAGE
    if not named:
        return not _OTHER_KERNELS.match(kernel or "")
    return any(word in language for language in named for word in ("python", "pyspark"))


def file_lines(data: bytes) -> dict[int, list[int]]:
    """For each cell of a valid notebook, the line of the file on which each of its lines begins."""
    text = with_line_feeds(data.decode(json.detect_encoding(data), "surrogatepass"))
    top = dict(members(text, 0))
    if "cells" not in top or text[top["cells"]] != "[":
        top = dict(members(text, dict(members(text, top["worksheets"]))[0]))
    result: dict[int, list[int]] = {}
    line, counted = 1, 0
    for number, (_, cell) in enumerate(members(text, top["cells"]), 1):
        fields = dict(members(text, cell))
        source = fields.get("source", fields.get("input", cell))
        lines = result[number] = []
        at_line_start = True
        for start in [start for _, start in members(text, source)] if text[source] == "[" else [source]:
            line, counted = line + text.count("\n", counted, start), start
            piece = with_line_feeds(_DECODER.raw_decode(text, start)[0]) if text[start] == '"' else ""
            if piece:
                lines += [line] * (at_line_start + piece.count("\n", 0, -1))
                at_line_start = piece.endswith("\n")
        lines.append(line)
    return result


_DECODER = json.JSONDecoder()
_PUNCTUATION = regex(r"[\s,:]*")


def members(text: str, start: int) -> Iterator[tuple[str | int, int]]:
    """The key or index, and the offset of the value, of each member of the object or array at `start`."""

    def skip(offset: int) -> int:
        match = _PUNCTUATION.match(text, offset)
        assert match is not None
        return match.end()

    start = skip(start)
    offset, index = skip(start + 1), 0
    while text[offset] not in "]}":
        key: str | int = index
        if text[start] == "{":
            key, offset = _DECODER.raw_decode(text, offset)
            offset = skip(offset)
        yield key, offset
        offset, index = skip(_DECODER.raw_decode(text, offset)[1]), index + 1
