"""Tell whether an edit touched the code that a program ran, and where that code stands now."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from leaklint.patterns import regex
from leaklint.project.outline import plain_python
from leaklint.sources import limits
from leaklint.sources.bodies import statements
from leaklint.sources.document import Document
from leaklint.sources.lexing import COMMENT, STRING
from leaklint.sources.lines import Line

_STRING_OR_COMMENT = regex(f"({STRING})|{COMMENT}", re.DOTALL)
_CONSTANT = regex(r"(\w+) *(?::[^=(]*)?=[^=(;]*\Z")


class Code(msgspec.Struct, array_like=True, gc=False):
    """Some lines, apart from their comments."""

    digest: int
    rows: list[int]  # the numbers of the physical lines that have code


class Piece(msgspec.Struct, array_like=True, gc=False):
    """A statement that stands in no function, or the whole of a file that was parsed whole."""

    code: Code
    binds: str = ""  # a name, if binding it is all that the statement does
    body: Code | None = None  # of the function that it opens


class Edit(NamedTuple):
    """One that left all statements outside functions as they were, but for those that only bind a name."""

    names: set[str]  # that were bound in another way, or not at all, before or after
    bodies: set[int]  # the functions whose code changed, by their numbers before
    rows: dict[int, int]  # the new number of each line of the code that stayed


def fingerprint(document: Document, by_function: bool) -> bytes:
    """Empty where only the same text is sure to give the same result."""
    python = plain_python(document)
    lines = document.cells[0].logical_lines if python else []
    if not python or limits.first_excess(lines) or len(python) > limits.CODE_CHARACTERS:
        return b""
    rows = [row.rstrip() for row in "".join(filter(None, _STRING_OR_COMMENT.split(python))).split("\n")]

    def code(own: Sequence[Line]) -> Code:
        extent = range(own[0].number, min(own[-1].extent.stop, len(rows) + 1)) if own else ()
        numbers = [number for number in extent if rows[number - 1]]
        text = "\n".join([rows[number - 1] for number in numbers])
        return Code(zlib.crc32(text.encode(errors="surrogatepass")), numbers)

    if not by_function:
        return msgspec.msgpack.encode([Piece(code(lines))])
    pieces, is_decorated = [], False
    for line, _, function, body in statements(lines):
        constant = _CONSTANT.match(rows[line.number - 1] if len(line.extent) == 1 else line.text)
        binds = "" if is_decorated or line.text[0] in " \t" else function or (constant[1] if constant else "")
        pieces.append(Piece(code([line]), binds, code(body) if function else None))
        is_decorated = line.text.startswith("@")
    return msgspec.msgpack.encode(pieces)


def edit_between(earlier: bytes, later: bytes) -> Edit | None:
    """From two fingerprints. None if the edit is of any other kind."""
    if not (earlier and later):
        return None
    old, new = (msgspec.msgpack.decode(each, type=list[Piece]) for each in (earlier, later))
    before, after = _bindings(old), _bindings(new)
    names = {name for name in before.keys() | after.keys() if before[name] != after[name]}
    kept = iter([piece for piece in new if piece.binds not in names])
    edit, number = Edit(names, set(), {}), -1
    for piece in old:
        number += piece.body is not None
        if piece.binds in names:
            edit.bodies.update([number] if piece.body else ())
            continue
        twin = next(kept, None)
        if twin is None or twin.code.digest != piece.code.digest:
            return None
        edit.rows.update(zip(piece.code.rows, twin.code.rows, strict=False))
        if piece.body and twin.body and piece.body.digest == twin.body.digest:
            edit.rows.update(zip(piece.body.rows, twin.body.rows, strict=False))
        elif piece.body:
            edit.bodies.add(number)
    return None if next(kept, None) else edit


def _bindings(pieces: Sequence[Piece]) -> defaultdict[str, list[int]]:
    found = defaultdict(list)
    for piece in pieces:
        if piece.binds:
            found[piece.binds].append(piece.code.digest)
    return found
