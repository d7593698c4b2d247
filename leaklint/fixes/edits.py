"""Apply edits to the text of a script, or to the source strings of a notebook."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from leaklint.fixes.result import Edit, Unproved
from leaklint.sources import notebook
from leaklint.sources.lexing import with_line_feeds

Piece = tuple[int, int, str]  # new text for a span
_BREAK = r"\r\n|\r|\n"


def split_lines(text: str) -> list[str]:
    """The lines with their breaks. `str.splitlines` would also break at a form feed, which Python does not."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def apply(text: str, cells: Mapping[int | None, Sequence[Piece]]) -> str:
    """`text` is a whole file without a byte order mark; for a notebook, its JSON."""
    if None in cells:
        return _apply_to_code(text, cells[None])
    sources = _source_offsets(text)
    return splice(text, (_new_source(text, sources[(cell or 0) - 1], pieces) for cell, pieces in cells.items()))


def _line_break(text: str) -> str:
    return found[0] if (found := re.search(_BREAK, text)) else "\n"


def _apply_to_code(text: str, pieces: Iterable[Piece]) -> str:
    """The pieces count each line break as one character, and one more after the last line."""
    line_break = _line_break(text)
    doubled = [found.start() - index for index, found in enumerate(re.finditer("\r\n", text + line_break))]
    spans = [
        (start + bisect_left(doubled, start), end + bisect_left(doubled, end), new.replace("\n", line_break))
        for start, end, new in pieces
    ]
    return re.sub(rf"({_BREAK})\Z", "", splice(text + line_break, spans), count=1)


def splice(text: str, pieces: Iterable[Piece]) -> str:
    """Put each piece in place of its span. Insertions at one offset keep their order."""
    result, done = [], 0
    for start, end, piece in sorted(pieces, key=lambda item: item[:2]):
        if start < done:
            raise Unproved("the rewrite would have to change the same code in two ways")
        result += [text[done:start], piece]
        done = end
    return "".join(result) + text[done:]


def _source_offsets(text: str) -> list[int]:
    top = dict(notebook.members(text, 0))
    if "cells" not in top:
        top = dict(notebook.members(text, dict(notebook.members(text, top["worksheets"]))[0]))
    cells = [dict(notebook.members(text, start)) for _, start in notebook.members(text, top["cells"])]
    return [cell.get("source", cell.get("input", 0)) for cell in cells]


def _new_source(text: str, start: int, pieces: Sequence[Piece]) -> Piece:
    """Change one `source` value. The strings that stay keep their spelling, and new ones follow its layout."""
    decoder = json.JSONDecoder()
    source, end = decoder.raw_decode(text, start)
    code = _apply_to_code("".join(source), pieces)
    escapes = text.isascii()
    if isinstance(source, str):
        return start, end, json.dumps(code, ensure_ascii=escapes)
    spans = [(offset, decoder.raw_decode(text, offset)[1]) for _, offset in notebook.members(text, start)]
    spellings = {line: text[first:last] for line, (first, last) in zip(source, spans, strict=True)}
    opening, closing = text[start : spans[0][0]], text[spans[-1][1] : end]
    separator = text[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + opening[1:]
    lines = [spellings.get(line) or json.dumps(line, ensure_ascii=escapes) for line in split_lines(code)]
    return start, end, opening + separator.join(lines) + closing if lines else "[]"


def line_edits(cell: int | None, old: str, new: str) -> Iterator[Edit]:
    """The changed lines, with the line break that the cell uses."""
    line_break = _line_break(old)
    before, after = (split_lines(with_line_feeds(text)) for text in (old, new))

    def position(index: int) -> tuple[int, int]:
        is_open_end = index == len(before) and before and not before[-1].endswith("\n")
        return (index, len(before[-1]) + 1) if is_open_end else (index + 1, 1)

    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            yield Edit(
                cell, *position(start), *position(end), "".join(after[new_start:new_end]).replace("\n", line_break)
            )
