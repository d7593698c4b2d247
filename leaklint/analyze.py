"""From one parsed file to its findings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from leaklint.checks import CHECKS
from leaklint.checks.evidence import Evidence
from leaklint.checks.program import Program
from leaklint.checks.stories import Tally
from leaklint.checks.verdicts import graded
from leaklint.checks.wording import Leak, Locate
from leaklint.facts.trace import Trace
from leaklint.findings import Analysis, Finding
from leaklint.flow.program import Interpretation, interpret

if TYPE_CHECKING:
    from leaklint.config import Config
    from leaklint.project.project import Project
    from leaklint.sources.parsing import ParsedFile

_MOST_SWITCHES = 4  # each costs another run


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
        leaks, steps = [graded(leak) for check in checks for leak in check(program)], program.shown_at
        for leak in [*leaks, *(tally.add(program, leaks) if tally else ())]:
            if (key := (leak.code, steps.get(leak.at[0], leak.at[0]).spot)) not in seen:
                seen.add(key)
                yield run.function, leak.finding(locate, steps)


def analyze(entry: ParsedFile, project: Project, with_stories: bool = False) -> Analysis:
    """Interpret `entry` as a program, and apply every rule to what it does."""
    result = interpret(entry, project)
    tally = Tally(result.places if with_stories else None)
    found = list(check_trace(result.trace, result.places, project.config, tally=tally))
    for switch in result.switches[:_MOST_SWITCHES]:
        flipped, known = interpret(entry, project, switch), {(each.code, each.place[:6]) for _, each in found}
        for function, finding in check_trace(flipped.trace, flipped.places, project.config):
            if (finding.code, finding.place[:6]) not in known:
                message = f"if {switch} is {'flipped' if switch.endswith('`') else 'changed'}, {finding.message}"
                found.append((function, finding._replace(severity="note", message=message)))
    findings = [finding for function, finding in found if function is None]
    if result.limit:
        message = f"the analysis stopped at its limit of {result.limit.limit}, so later leaks may be missed"
        help = "split the program into smaller ones, or exclude it"
        findings.append(
            Finding("LK002", "warning", message, help, result.places(result.limit.site, "stopped here", "cause"))
        )
    assumed = tuple((function, finding) for function, finding in found if function)
    called = sorted(name for name in result.called if not name.startswith((f"{entry.path}::", "::")))
    return Analysis(
        tuple(findings), assumed, tuple(called), tuple(tally.outcomes), _config_used(result, project.config)
    )


def _config_used(result: Interpretation, config: Config) -> tuple[tuple[str, str], ...]:
    evidence = Evidence(result.trace.about_data if config.data else (), config)
    data_sets = {key for source in result.sources for key in evidence.data_sets(source)}
    return (*(("models", key) for key in sorted(result.models_used)), *(("data", key) for key in sorted(data_sets)))
