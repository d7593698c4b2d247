"""The limits on input. LibCST's native parser recurses without a check of its own, so these go before it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leaklint.patterns import regex
from leaklint.sources.lexing import COMMENT, STRING, STRING_OR_COMMENT
from leaklint.sources.lines import Line

SCRIPT_BYTES = 20_000_000
NOTEBOOK_BYTES = 500_000_000
CODE_CHARACTERS = 1_000_000  # outside strings and comments
NESTED_BRACKETS = 200  # Python's own limit
CHAINED_OPERATIONS = 5_000
CHAINED_ELIFS = 5_000
ADJACENT_STRINGS = 3_000  # LibCST's own limit

_TOKEN = regex(
    rf"(?P<prefix>[rR]?[fFtT][rR]?)?(?P<string>{STRING})|{COMMENT}|(?P<open>[(\[{{])|(?P<close>[)\]}}])|(?P<next>[,;])"
    r"|(?P<operation>\b(?:and|or|not|if|for|lambda|await)\b|\*\*|//|<<|>>|[-+*/%@&|^~.])|\d[\w.]*|\w+",
    re.DOTALL,
)


class Excess(NamedTuple):
    description: str
    line: Line


def code_size(lines: Sequence[Line]) -> int:
    return sum(len(STRING_OR_COMMENT.sub('"', line.text)) for line in lines)


def first_excess(lines: Sequence[Line]) -> Excess | None:
    elifs: list[tuple[int, int]] = []  # indentation, and the elifs so far at or outside it
    counts_elifs = len(lines) > CHAINED_ELIFS
    for line in lines:
        if len(line.text) > NESTED_BRACKETS and (description := _expression_excess(line.text)):
            return Excess(description, line)
        if counts_elifs:
            code = line.text.lstrip()
            indent = len(line.text) - len(code)
            continues = code.startswith(("elif", "else"))
            while elifs and elifs[-1][0] >= indent + continues:
                elifs.pop()
            if continues:
                elifs.append((indent, elifs[-1][1] + code.startswith("elif") if elifs else 1))
                if elifs[-1][1] > CHAINED_ELIFS:
                    return Excess(f"more than {CHAINED_ELIFS:,} `elif` branches in a row", line)
    return None


def _expression_excess(text: str, outer_depth: int = 0) -> str | None:
    if len(text) <= CHAINED_OPERATIONS and outer_depth + sum(map(text.count, "([{")) <= NESTED_BRACKETS:
        return None
    outer: list[int] = []  # the operations so far in each enclosing expression
    operations = strings = 0
    for token in _TOKEN.finditer(text):
        kind = token.lastgroup
        if kind == "string":
            strings += 1
            if strings > ADJACENT_STRINGS:
                return f"more than {ADJACENT_STRINGS:,} adjacent string literals"
            for field in _fields(token["string"]) if token["prefix"] else ():
                if description := _expression_excess(field, outer_depth + len(outer) + 1):
                    return description
        elif token[0][0] != "#":
            strings = 0
        if kind == "open":
            operations += 1
            outer.append(operations)
        elif kind == "close" and outer:
            operations = outer.pop()
        elif kind == "next":
            operations = outer[-1] if outer else 0
        elif kind == "operation":
            operations += 1
        if outer_depth + len(outer) > NESTED_BRACKETS:
            return f"more than {NESTED_BRACKETS} nested brackets"
        if operations > CHAINED_OPERATIONS:
            return f"more than {CHAINED_OPERATIONS:,} chained operations in one expression"
    return None


def _fields(f_string: str) -> Iterator[str]:
    depth = start = 0
    for brace in re.finditer(r"\{\{|[{}]", f_string):
        if brace[0] == "}":
            if depth == 1:
                yield f_string[start : brace.start()]
            depth = max(depth - 1, 0)
        elif depth or brace[0] == "{":
            start = start if depth else brace.end()
            depth += len(brace[0])
    if depth:
        yield f_string[start:]
