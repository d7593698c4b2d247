"""From one parsed file to its findings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from leaklint.checks import CHECKS
from leaklint.checks.evidence import Evidence
from leaklint.checks.links import weigh
from leaklint.checks.program import Program
from leaklint.checks.stories import Tally
from leaklint.checks.wording import Leak, Locate
from leaklint.facts.trace import Trace
from leaklint.findings import Analysis, Detail, Finding
from leaklint.flow.domain.values import Switch
from leaklint.flow.interpreter import Variant
from leaklint.flow.program import Interpretation, interpret
from leaklint.models import names

if TYPE_CHECKING:
    from leaklint.config import Config
    from leaklint.project.project import Project
    from leaklint.sources.parsing import ParsedFile

# Each switch costs another run, and can only give a note. After the first, they are flipped while the runs stay short.
_STEPS_FOR_SWITCHES = 12_000


def check_trace(
    trace: Trace,
    locate: Locate,
    config: Config,
    tally: Tally | None = None,
    checks: Sequence[Callable[[Program], Iterable[Leak]]] = CHECKS,
) -> Iterator[tuple[str | None, Finding]]:
    """Each finding, with the function that was run with unknown arguments to find it."""
    runs = [run for run in trace.runs if run.facts]
    evidence, seen = Evidence(trace.about_data if runs else (), config), set()
    for run in runs:
        program = Program(run, evidence)
        leaks, doubted = weigh(program, (leak for check in checks for leak in check(program)))
        steps = program.shown_at
        for leak in [*leaks, *(tally.add(program, leaks, doubted) if tally else ())]:
            if (key := (leak.code, steps.get(leak.at[0], leak.at[0]).spot)) not in seen:
                seen.add(key)
                yield run.function, leak.finding(locate, steps)


def analyze(entry: ParsedFile, project: Project, detail: Detail = Detail.COUNT) -> Analysis:
    """Interpret `entry` as a program, and apply every rule to what it does."""
    result = interpret(entry, project, Variant(puts_off_writers=not project.entry_shows_model()))
    tally = Tally(result.places, detail)
    found = list(check_trace(result.trace, result.places, project.config, tally=tally))
    known = {(each.code, each.place.span) for _, each in found}
    for switches, flipped in _flip_switches(entry, project, result):
        for function, finding in check_trace(flipped.trace, flipped.places, project.config):
            if (key := (finding.code, finding.place.span)) not in known:
                known.add(key)
                message = f"if {' and '.join(map(str, switches))}, {finding.message}"
                found.append((function, finding._replace(severity="note", message=message)))
    findings = [finding for function, finding in found if function is None]
    if result.limit:
        message = f"the analysis stopped at its limit of {result.limit.limit}, so later leaks may be missed"
        help = "split the program into smaller ones, or exclude it"
        findings.append(
            Finding("LK002", "warning", message, help, result.places(result.limit.site, "stopped here", "cause"))
        )
    assumed = tuple((function, finding) for function, finding in found if function)
    # A unit test is no caller. It would hide the findings of what it tests, and its own count for little.
    is_test = any(names.matches("unit-tests", run.function) for run in result.trace.runs)
    called = [] if is_test else sorted(name for name in result.called if not name.startswith((f"{entry.path}::", "::")))
    return Analysis(
        tuple(findings), assumed, tuple(called), tuple(tally.outcomes), _config_used(result, project.config)
    )


def _flip_switches(
    entry: ParsedFile, project: Project, as_written: Interpretation
) -> Iterator[tuple[tuple[Switch, ...], Interpretation]]:
    """A run for each switch that keeps code from running. One that stands behind another is flipped along with it."""
    waiting = [Variant((switch,), frozenset(starts)) for switch, starts in as_written.switches.items()]
    met, steps = set(as_written.switches), 0
    for variant in waiting:
        result = interpret(entry, project, variant._replace(puts_off_writers=not as_written.needs_writers))
        yield variant.flipped, result
        behind = {switch: starts for switch, starts in result.switches.items() if switch not in met}
        waiting += (Variant((*variant.flipped, switch), frozenset(starts)) for switch, starts in behind.items())
        met.update(behind)
        steps += result.steps
        if steps + result.steps > _STEPS_FOR_SWITCHES:
            return


def _config_used(result: Interpretation, config: Config) -> tuple[tuple[str, str], ...]:
    evidence = Evidence(result.trace.about_data if config.data else (), config)
    data_sets = {key for source in result.sources for key in evidence.data_sets(source)}
    return (*(("models", key) for key in sorted(result.models_used)), *(("data", key) for key in sorted(data_sets)))
