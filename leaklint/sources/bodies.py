"""Find the bodies of a file's functions and methods by their indentation, without a parse."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leaklint.patterns import regex
from leaklint.sources.lexing import STRING
from leaklint.sources.lines import Line

_OPENER = regex(r"[ \t]*+(?:(?:async[ \t]+)?(def)|class)[ \t]+(\w+)")
_DOCSTRING = regex(rf"[ \t]*+[rRuU]?(?:{STRING})[ \t]*\n", re.DOTALL)


class Statement(NamedTuple):
    """A logical line that stands in no function."""

    line: Line
    owner: str  # the outermost class that it opens or stands in, if any
    function: str  # the function that it opens, if any
    body: Sequence[Line]  # of that function; empty if it is on the same line


def statements(lines: Sequence[Line]) -> Iterator[Statement]:
    """Docstrings are left out wherever their block has another statement."""
    depths = [len(line.text) - len(line.text.lstrip(" \t")) for line in lines]
    depths.append(-1)
    owner, owner_depth, index = "", 0, 0
    while index < len(lines):
        line, depth = lines[index], depths[index]
        if depth <= owner_depth:
            owner = ""
        opener = _OPENER.match(line.text)
        index += 1
        if opener and depths[index] > depth and depths[index + 1] > depth and _DOCSTRING.fullmatch(lines[index].text):
            index += 1
        start = index
        if opener and opener[1]:
            while depths[index] > depth:
                index += 1
        elif opener and not owner:
            owner, owner_depth = opener[2], depth
        yield Statement(line, owner, opener[2] if opener and opener[1] else "", lines[start:index])
