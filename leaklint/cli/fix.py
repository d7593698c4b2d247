"""`leaklint fix`: rewrite the leaks that have a safe fix, and say why the others have none."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import unified_diff
from pathlib import Path

import click

import leaklint
from leaklint.cache import Cache
from leaklint.catalog import UNCHECKED_CODES
from leaklint.cli import terminal
from leaklint.cli.check import CLEAN, FAILED, FINDINGS, split_codes
from leaklint.cli.offers import remember
from leaklint.findings import Place, rank
from leaklint.fixes import Fixed, Left, is_candidate, plan, within
from leaklint.fixes.edits import split_lines
from leaklint.fixes.files import Original
from leaklint.fixes.result import Unproved
from leaklint.report.places import location, relative
from leaklint.report.words import counted, printable
from leaklint.sources.document import load

_BY_HAND = "not fixed: this rule has no rewrite, since the remedy is a person's choice"


@click.command("fix")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option("--diff", is_flag=True, help="Print the changes and write nothing.")
@click.option(
    "--select", multiple=True, callback=split_codes, metavar="CODES", help="Only these rules, such as LK1,LK301."
)
@click.option("--ignore", multiple=True, callback=split_codes, metavar="CODES", help="Leave these rules out.")
@click.option("--force-exclude", is_flag=True, help="Apply the config's `exclude` to files named here, too.")
def command(
    paths: tuple[str, ...], diff: bool, select: tuple[str, ...], ignore: tuple[str, ...], force_exclude: bool
) -> None:
    """Rewrite scripts and notebooks to remove leaks.

    A fix changes the score that the code reports, so read the change and run the code again. The default PATH is
    the working folder. The exit status is 0 when no finding is left, 1 when some are or --diff shows a change,
    and 2 for wrong usage, an internal error or a file that could not be written.
    """
    paths = paths or (".",)
    with terminal.progress("Checking") as progress:
        report = leaklint.check(
            paths, select=select or None, ignore=ignore, progress=progress, force_exclude=force_exclude
        )
    errors = [f"Internal error: {error}" for error in report.errors]
    # Read before planning, so that a file which is saved meanwhile is noticed.
    originals = _read({place.path for each in report.findings if is_candidate(each) for place in each.places})
    is_named = within(paths)
    planned = plan(
        report.findings,
        {each.path: each.text for each in originals.values()},
        lambda name: name in originals and is_named(name),
    )
    if diff:
        remember(planned, {}, Cache.of_user(), paths)
    unwritten = _show(originals, planned.texts) if diff else _write(originals, planned.texts)
    errors += unwritten.values()
    fixed, unfixed = 0, []
    for finding in report.findings:
        outcomes = {} if finding.place.path in unwritten else planned.outcomes.get(finding, {})
        for step, outcome in outcomes.items():
            if isinstance(outcome, Fixed):
                terminal.say(
                    f"{location(step)}: {finding.code} {'would be fixed' if diff else 'fixed'}: {outcome.title}"
                )
            else:
                _explain(f"{location(planned.moved(step))}: {finding.code}", outcome, planned.moved)
                errors += [f"Internal error: {relative(step.path)} was not fixed"] if outcome.is_fault else []
        if outcomes and Left not in map(type, outcomes.values()):
            fixed += 1
        elif finding.severity != "note":
            unfixed.append(finding)
            if not is_candidate(finding):
                reason = f"not checked: {finding.message}" if finding.code in UNCHECKED_CODES else _BY_HAND
                terminal.say(f"{location(planned.moved(finding.place))}: {finding.code} {reason}")
    for message in (*errors, _summary(fixed, len(unfixed), diff)):
        terminal.say(message)
    is_left = any(finding.fails(min(report.fail_on, "warning", key=rank)) for finding in unfixed)
    raise SystemExit(FAILED if errors else FINDINGS if is_left or (diff and planned.texts) else CLEAN)


def _summary(fixed: int, left: int, diff: bool) -> str:
    if not fixed and not left:
        return "Nothing to fix."
    done = f"{'Would fix' if diff else 'Fixed'} {counted(fixed, 'finding')}"
    rest = f"; {left} left to fix by hand, as `leaklint check` describes" if left else ""
    return f"{done}{rest}." + (" Run the code again: its scores will change." if fixed and not diff else "")


def _explain(head: str, left: Left, moved: Callable[[Place], Place]) -> None:
    where = f" ({location(moved(left.look_at))})" if left.look_at else ""
    terminal.say(f"{head} not fixed: {left.reason}{where}")
    for line in (
        (f"Suggestion, if that is safe: {left.suggestion}", *(f"  {x}" for x in left.code)) if left.code else ()
    ):
        terminal.say(f"  {line}")


def _read(paths: Iterable[str]) -> dict[str, Original]:
    originals = {}
    for path in paths:
        with contextlib.suppress(Unproved):
            originals[path] = Original.read(Path(path))
    return originals


def _write(originals: Mapping[str, Original], texts: Mapping[str, str]) -> dict[str, str]:
    """Returns the error for each file that is left as it was."""
    errors = {}
    for path, text in texts.items():
        try:
            originals[path].replace(text)
        except (OSError, UnicodeError) as error:
            errors[path] = f"Error: {relative(path)} was left as it is: {getattr(error, 'strerror', '') or error}"
    return errors


def _show(originals: Mapping[str, Original], texts: Mapping[str, str]) -> dict[str, str]:
    for line in (line for path, text in texts.items() for line in _diff(originals[path], text)):
        if terminal.screen().colour:
            colour = {"+": "green", "-": "red", "@": "cyan"}.get(line[0])
            line = click.style(printable(line.rstrip("\r\n")), fg=colour) + "\n"
        terminal.write(line)
    return {}


def _diff(original: Original, new_text: str) -> Iterator[str]:
    """A unified diff; for a notebook, of each changed cell."""
    name = printable(relative(str(original.path)))
    for old, new in zip(*(load(original.path, text).cells for text in (original.text, new_text)), strict=True):
        label = name if old.number is None else f"{name}:cell {old.number}"
        ending = "" if old.number is None else "\n"
        for line in unified_diff(
            split_lines(old.text + ending), split_lines(new.text + ending), f"a/{label}", f"b/{label}"
        ):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
