"""Several steps of one chain that leak into one split are one finding."""

from collections.abc import Hashable, Iterable

from leaklint.findings import CHAIN_CODES, Finding, rank


def chained(findings: Iterable[Finding]) -> list[Finding]:
    """`findings` are those of one program. The most severe step leads, and among equals the first."""
    chains: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        chains.setdefault(_chain(finding), []).append(finding)
    return [_joined(chain) for chain in chains.values()]


def _chain(finding: Finding) -> Hashable:
    ends = [next((x.span for x in finding.related if x.role == role), None) for role in ("split", "score")]
    if finding.code not in CHAIN_CODES or not ends[0]:
        return finding
    # Copies need another remedy than what was learned, and a note must not hide in a warning.
    return finding.code == "LK501", finding.severity == "note", *ends


def _joined(chain: list[Finding]) -> Finding:
    first, *others = sorted(chain, key=lambda x: (-rank(x.severity), x.place.path, x.place.cell or 0, x.place[1:3]))
    steps = {each.place.span: each.place._replace(label=f"also leaks: {each.place.label}") for each in others}
    steps.pop(first.place.span, None)
    if not steps:
        return first
    known = {place.span for place in first.places} | steps.keys()
    calls = {x.span: x for each in others for x in each.related if x.role == "call" and x.span not in known}
    more = "1 more step" if len(steps) == 1 else f"{len(steps)} more steps"
    return first._replace(
        help=f"{first.help}; do the same for {more} before this split",
        related=(*(x for x in first.related if x.span not in steps), *steps.values(), *calls.values()),
    )
