"""Just enough of Python's lexical rules to find strings, comments and logical lines, also in broken code.

`tokenize` is several times slower, and stops at the first magic or unclosed quote.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from leaklint.patterns import regex

STRING = (
    r'"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'(?:[^'\\\n]++|\\.)*+'?"
)
COMMENT = r"#[^\n]*+"
STRING_OR_COMMENT = regex(f"{STRING}|{COMMENT}", re.DOTALL)

_NO_STRUCTURE = rf"""[^'"#()\[\]{{}}\\\n]++|{STRING}|{COMMENT}|\\.?"""
_NEXT_STRUCTURE = regex(rf"(?:{_NO_STRUCTURE})*+(.?)", re.DOTALL)


def _brackets(depth: int) -> str:
    inner = f"|{_brackets(depth - 1)}" if depth > 1 else ""
    return rf"[(\[{{](?:{_NO_STRUCTURE}|\n{inner})*+[)\]}}]"


# Nearly every logical line, in one step.
_SHALLOW_LINE = regex(rf"(?:{_NO_STRUCTURE}|{_brackets(2)})*+\n", re.DOTALL)


def logical_line_end(text: str, start: int) -> int:
    """The offset just after the logical line that begins at `start`."""
    if line := _SHALLOW_LINE.match(text, start):
        return line.end()
    depth = 0
    for match in _NEXT_STRUCTURE.finditer(text, start):
        mark = match[1]
        if mark == "\n":
            if depth <= 0:
                return match.end()
        elif mark in "([{":
            depth += 1
        else:
            depth -= 1
    return len(text)


def logical_lines_at(text: str, offsets: Iterable[int]) -> Iterator[str]:
    """The logical lines that hold these ascending offsets, without a step in Python for each line in between."""
    end = 0
    for offset in offsets:
        while end <= offset:
            start = skip_lines(text, end, offset)
            end = logical_line_end(text, start)
            if end > offset:
                yield text[start:end]


def skip_lines(text: str, start: int, limit: int) -> int:
    """The start of a logical line, as far past the one at `start` as one step gets, and not past `limit`."""
    skipped = _shallow_lines().match(text, start, limit)
    return skipped.end() if skipped else start


@cache
def _shallow_lines() -> re.Pattern[str]:
    return re.compile(f"(?:{_SHALLOW_LINE.pattern})++", re.DOTALL)


def blank_out(text: str) -> str:
    """The text at the same offsets, with quotes in place of strings and spaces in place of comments."""
    return STRING_OR_COMMENT.sub(lambda match: (" " if match[0][0] == "#" else '"') * len(match[0]), text)


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
