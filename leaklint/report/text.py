"""The default output: a diagnostic with source excerpts for each finding, then a summary."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from leaklint.catalog import FIXABLE_CODES, RULES, UNCHECKED_CODES
from leaklint.findings import SEVERITIES, Finding, Place
from leaklint.report import Context
from leaklint.report.excerpt import Pen, excerpt
from leaklint.report.places import location
from leaklint.report.words import count_of_evaluations, counted, printable

ACCENTS = {"error": "red", "warning": "yellow", "note": "cyan"}
PLACES_PER_ROLE = 4


def render(findings: Sequence[Finding], context: Context) -> str:
    notes = [finding for finding in findings if finding.severity == "note"]
    findings = [finding for finding in findings if finding.severity != "note"]
    blocks = [_diagnostic(finding, context) for finding in findings]
    if notes:
        blocks.append(_brief(finding, context) for finding in notes)
    blocks.append(_summary([*findings, *notes], context))
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _diagnostic(finding: Finding, context: Context) -> Iterator[str]:
    rule = RULES[finding.code]
    places = _shown_places(finding)
    pen = Pen(context.screen, ACCENTS[finding.severity], len(str(max(place.end_line for place in places))))
    title = rule.summary if rule.is_leak else finding.message
    yield pen.paint(f"{finding.severity}[{finding.code}]", pen.accent) + pen.paint(f": {printable(title)}")

    sections: dict[tuple[str, int | None], list[Place]] = defaultdict(list)
    for place in places:
        sections[place.path, place.cell].append(place)
    for section in sections.values():
        head = section[0] if section[0] is finding.place else min(section, key=lambda place: (place.line, place.column))
        arrow = pen.paint("-->" if head is finding.place else ":::", "blue")
        yield f"{' ' * pen.gutter}{arrow} {printable(location(head))}"
        if any(context.texts.line(place, place.line) or place.label for place in section):
            yield pen.row()
            yield from excerpt(section, finding.place, context.texts, pen)
            yield pen.row()

    left_out = len(finding.places) - len(places)
    notes = {
        "why": finding.message if rule.is_leak else "",
        "measured": finding.measured,
        "help": finding.help,
        **(context.offers or {}).get(finding, {}),
        "note": f"`--format json` lists {counted(left_out, 'more place')}" if left_out else "",
    }
    for kind, text in notes.items():
        if text:
            yield _note(kind, text, pen)


def _brief(finding: Finding, context: Context) -> str:
    title = Pen(context.screen).paint(f"{finding.severity}[{finding.code}]", ACCENTS[finding.severity])
    return f"{title}: {printable(f'{location(finding.place)}: {finding.full_message}')}"


def _shown_places(finding: Finding) -> list[Place]:
    seen: Counter[str] = Counter()
    places = [finding.place]
    for place in finding.related:
        seen[place.role] += 1
        if seen[place.role] <= PLACES_PER_ROLE:
            places.append(place)
    return places


def _note(kind: str, text: str, pen: Pen) -> str:
    indent = pen.gutter + len(f" = {kind}: ")
    body = ("\n" + " " * indent).join(_wrap(printable(text), pen.screen.width - indent))
    return f"{' ' * pen.gutter} {pen.paint('=', 'blue')} {pen.paint(kind)}: {body}"


@lru_cache(maxsize=256)
def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _summary(findings: Sequence[Finding], context: Context) -> Iterator[str]:
    severities = Counter(finding.severity for finding in findings)
    counts = [counted(severities[name], name) for name in reversed(SEVERITIES) if severities[name]]
    found = " and ".join(filter(None, (", ".join(counts[:-1]), *counts[-1:])))
    if not found:
        found = "no new findings" if context.known else "no findings"
    known = f" ({counted(context.known, 'known finding')} not shown)" if context.known else ""
    caveat = "" if context.complete else " The check is incomplete: see the errors that follow."
    yield Pen(context.screen).paint(f"Checked {counted(context.files, 'file')}: {found}{known}.{caveat}")
    if unchecked := sorted({finding.code for finding in findings} & UNCHECKED_CODES):
        yield f"Some code was not checked ({', '.join(unchecked)}), which fails the run at any `fail-on`."
    # Whether one finding can be mended shows only by trying, which costs more than the check.
    if mended := sum("fix" in lines for lines in (context.offers or {}).values()):
        which = "it" if len(findings) == 1 else f"{mended} of them"
        yield f"`leaklint fix` can mend {which}; add `--diff` to preview."
    elif context.offers is None and any(finding.code in FIXABLE_CODES for finding in findings):
        yield "Run `leaklint fix --diff` to see what it can mend."
    leak = next((finding.code for finding in findings if RULES[finding.code].is_leak), None)
    if leak:
        yield f"Run `leaklint explain {leak}` for the rule's page, and `leaklint demo {leak}` to see the leak measured."
    elif findings:
        yield f"Run `leaklint explain {findings[0].code}` for the rule's page."
    if context.evaluations:
        yield count_of_evaluations(context.evaluations)
