"""`# leaklint: ignore[LK101]` and `# noqa: LK101`."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from leaklint.catalog import DATA_CODES, RULES, RUN_ONLY_CODES, UNCHECKED_CODES
from leaklint.findings import Finding, Place
from leaklint.patterns import regex
from leaklint.project.index import Index
from leaklint.sources.document import Cell
from leaklint.sources.lexing import STRING_OR_COMMENT

_IGNORE = regex(r"#\s*leaklint:\s*ignore(?:\s*\[([^\]]*)\]?|(?![\w-]))")
# As flake8 reads it: without valid codes it covers every rule.
_NOQA = regex(r"#\s*noqa(?::\s?((?:[A-Z]+[0-9]+[,\s]*)+))?", re.IGNORECASE)
_EVERY_RULE = ""
# The steps of a leak at which it can be accepted. A score is its victim, and can have several causes.
SUPPRESSING_ROLES = frozenset({"split", "fit", "statistic", "resample", "call"})
_DISPATCHES = regex(r"(?<![\w.])(?:getattr|eval|exec)\(")
_SPLITS_OR_FITS = regex(r"(?:split|cross_val\w*|\.fit|\btrain)\(")


@dataclass
class _Comment:
    place: Place
    lines: range  # that it covers
    statement: str
    selectors: list[str]  # codes, prefixes and rule names
    is_ours: bool
    used: set[str] = field(default_factory=set)


class Suppressions:
    def __init__(self, index: Index, noqa: bool) -> None:
        self._noqa = noqa
        self._index = index
        self._comments: dict[str, list[_Comment]] = {}

    def suppress(self, finding: Finding) -> bool:
        """Whether a comment covers the finding. Each one that does counts as used."""
        is_covered = False
        for place in (finding.place, *(place for place in finding.related if place.role in SUPPRESSING_ROLES)):
            for comment in self._in(place.path):
                if comment.place.cell == place.cell and place.line in comment.lines:
                    for selector in comment.selectors:
                        # A bare comment is too blunt to reach beyond its own statement, or to hide that it is unused.
                        is_too_blunt = selector == _EVERY_RULE and (place != finding.place or finding.code == "LK003")
                        if finding.code in _codes(selector) and not is_too_blunt:
                            comment.used.add(selector)
                            is_covered = True
        return is_covered

    def unused(self, path: str, enabled: frozenset[str], is_followed: bool) -> Iterator[Finding]:
        """Call it after every finding with a place in this file has been through `suppress`."""
        for comment in self._in(path) if self._index.summary(path).has_ignore else ():
            idle = [name for name in comment.selectors if name not in comment.used and _can_judge(name, enabled)]
            idle = [name for name in idle if not _may_serve_a_run(name, comment.statement, is_followed)]
            if comment.is_ours and idle:
                yield _unused_finding(comment, idle)

    def _in(self, path: str) -> list[_Comment]:
        if path not in self._comments:
            summary = self._index.summary(path)
            cells = self._index.document(path).cells if summary.has_ignore or summary.has_noqa else ()
            comments = (comment for cell in cells for comment in _read(path, cell))
            self._comments[path] = [comment for comment in comments if comment.is_ours or self._noqa]
        return self._comments[path]


def _codes(selector: str) -> set[str]:
    """Only a full code or a name accepts that code goes unchecked."""
    prefix = selector.upper()
    return {
        rule.code
        for rule in RULES.values()
        if prefix == rule.code
        or selector == rule.name
        or (rule.code.startswith(prefix) and rule.code not in UNCHECKED_CODES)
    }


def _can_judge(selector: str, enabled: frozenset[str]) -> bool:
    """Not while a rule that it may be there for is switched off."""
    codes = _codes(selector)
    if codes and codes <= RUN_ONLY_CODES:
        return False
    return codes != {"LK003"} and all(code in enabled for code in codes if len(codes) == 1 or RULES[code].on_by_default)


def _may_serve_a_run(selector: str, statement: str, is_followed: bool) -> bool:
    """`leaklint run` reports at calls: what only the data shows, and any leak in code that `check` cannot follow."""
    codes = _codes(selector)
    if "(" not in statement or not any(RULES[code].is_leak for code in codes):
        return False
    if not is_followed or _DISPATCHES.search(statement) or codes <= {"LK301", "LK401"}:  # any helper may hold the split
        return True
    return bool(codes & DATA_CODES and _SPLITS_OR_FITS.search(statement))


def _unused_finding(comment: _Comment, idle: list[str]) -> Finding:
    names = ", ".join(idle)
    advice = f"remove {names} from the comment" if len(idle) < len(comment.selectors) else "remove the comment"
    if unknown := [selector for selector in idle if not _codes(selector)]:
        message = f"this comment names {', '.join(unknown)}, which is no rule"
        advice = "correct the code; `leaklint explain` lists the rules"
    else:
        message = f"this comment suppresses no {names} finding" if names else "this comment suppresses no finding"
    return Finding("LK003", "warning", message, advice, comment.place)


def _read(path: str, cell: Cell) -> Iterator[_Comment]:
    text = cell.python
    statements = [line.extent for line in cell.logical_lines]
    starts = [statement.start for statement in statements]
    number, counted = 1, 0
    for token in STRING_OR_COMMENT.finditer(text):
        if token[0][0] != "#":
            continue
        for match in (*_IGNORE.finditer(token[0]), *_NOQA.finditer(token[0])):
            number, counted = number + text.count("\n", counted, token.start()), token.start()
            column = token.start() - text.rfind("\n", 0, token.start())
            place = Place(path, number, column + match.start(), number, column + match.end(), cell.number)
            selectors = list(dict.fromkeys((match[1] or "").replace(",", " ").split()))
            is_ours = match.re.pattern == _IGNORE.pattern
            after = bisect_right(starts, number)
            if not selectors and not is_ours:
                lines = range(number, number + 1)  # it is usually meant for another tool
            elif after and number in statements[after - 1]:
                lines = statements[after - 1]
            elif after < len(starts) and all(line.strip() for line in cell.lines[number : starts[after] - 1]):
                lines = statements[after]
            else:
                lines = range(number, number + 1)
            statement = STRING_OR_COMMENT.sub("", "\n".join(cell.lines[lines.start - 1 : lines.stop - 1]))
            yield _Comment(place, lines, statement, selectors or [_EVERY_RULE], is_ours)
