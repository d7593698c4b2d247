"""What `leaklint show` prints, and the editor on hover: each evaluation as a short story."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from leaklint.findings import Finding, Place, Story, Verdict
from leaklint.report import Screen
from leaklint.report.excerpt import Pen
from leaklint.report.json import finding_item, labelled, position
from leaklint.report.places import location
from leaklint.report.words import count_of_evaluations, inert, printable

_ACCENTS = {"sound": "green", "leaky": "red", "not-followed": "yellow"}


def as_text(stories: Sequence[Story], screen: Screen) -> str:
    blocks = ["\n".join(lines(story, Pen(screen))) for story in stories]
    return inert("\n\n".join([*blocks, count_of_evaluations(Counter[Verdict](x.verdict for x in stories))]) + "\n")


def lines(story: Story, pen: Pen, folder: str | None = None) -> Iterator[str]:
    verdict = pen.paint(story.verdict.replace("-", " "), _ACCENTS[story.verdict])
    yield f"{verdict}: {printable(f'{location(story.place, folder)}: {story.title}')}"
    places = [_short(step, story.place, folder) for step in story.steps]
    width = max(map(len, places))
    for place, step in zip(places, story.steps, strict=True):
        yield printable(f"  {place:<{width}}  {step.label}")
    for leak in story.leaks:
        yield _remark(f"{leak.severity}[{leak.code}]", leak, story, folder)
    if story.lost:
        yield _remark("trail lost", story.lost, story, folder)
        yield printable(f"  = help: {story.lost.help}")


def _remark(title: str, finding: Finding, story: Story, folder: str | None) -> str:
    return printable(f"  = {title} at {_short(finding.place, story.place, folder)}: {finding.message}")


def _short(place: Place, home: Place, folder: str | None) -> str:
    if place.path != home.path:
        return location(place, folder).rpartition(":")[0]
    return f"line {place.line}" if place.cell is None else f"cell {place.cell}, line {place.line}"


def as_json(stories: Sequence[Story]) -> str:
    return inert(json.dumps([_item(story) for story in stories], indent=2) + "\n")


def _item(story: Story) -> dict[str, object]:
    lost = story.lost
    return {
        **position(story.place),
        "title": story.title,
        "verdict": story.verdict,
        "steps": [labelled(step) for step in story.steps],
        "findings": [finding_item(leak) for leak in story.leaks],
        "lost": lost
        and {
            **position(lost.place),
            "missing": story.missing,
            "call": story.lost_call,
            "message": lost.message,
            "help": lost.help,
        },
    }
