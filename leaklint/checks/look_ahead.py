"""LK302: a feature of time-ordered rows reads later rows."""

from collections.abc import Iterator

from leaklint.checks.program import Program
from leaklint.checks.wording import Leak
from leaklint.facts.marks import HOLE, LookAhead, Sorted, Timed, events, inputs
from leaklint.facts.rows import sources
from leaklint.facts.trace import Fit
from leaklint.models import names

_ADVICE = {
    "shift": "shift by a positive number of rows, so that each row reads earlier ones",
    "reversed": "sort the rows oldest first, so that a shift or a window reads earlier ones",
    "window": "use a trailing window, which ends at the row itself or before it",
    "join": 'join the latest earlier row, with `direction="backward"`',
    "fill": "fill forwards, from earlier rows only",
    "filter": "use a one-sided filter, or compute it again for each row from that row's past",
    "statistic": "compute it on the part of the window that the model is given",
}


def check(program: Program) -> Iterator[Leak]:
    evidence = program.evidence
    for fit in program.fits:
        rows, marks = fit.features.rows, fit.features.columns.marks
        if not (steps := [step for step in events(marks, LookAhead) if step.site.can_meet(fit.site)]):
            continue
        dated = any(map(evidence.is_dated, sources(rows))) or evidence.declared(rows, "time_columns")
        known_ahead = {*program.config.known_ahead_columns, *evidence.declared(rows, "known_ahead_columns")}
        for step in [each for each in steps if not (_may_only_make_target(each, fit) or _is_in_space(each, fit))]:
            # Filling the first rows of a lag from the next ones reaches no further than the lag.
            is_warm_up = step.how == "fill" and step.after_lag
            if (step.implies_order or dated or events(marks, Timed)) and not (
                step.columns and step.columns <= known_ahead
            ):
                yield Leak(
                    "LK302",
                    "error" if step.implies_order else "note" if is_warm_up else "warning",
                    f"{step.what} reads later rows and reaches the features, but a prediction cannot see ahead",
                    _ADVICE[step.how],
                    (step.site, "reads later rows", "feature"),
                    [(fit.site, f"`{fit.what}` is fitted on it here", "fit")],
                    [fit],
                )


def _is_in_space(step: LookAhead, fit: Fit) -> bool:
    before = [each for each in events(fit.features.history, Sorted) if each.site.time < step.site.time]
    return any(names.matches("places", "_".join(names.words(key))) for x in before[-1:] for key in x.keys[-1:])


def _may_only_make_target(step: LookAhead, fit: Fit) -> bool:
    """Reading ahead is how targets are made. Unless features and target are both in sight, it stays there."""
    if not fit.target:
        return step.how in ("shift", "reversed")
    if step.how == "filter" and any(each.slides for each in events(fit.features.columns.marks, Timed)):
        return False  # the windows and their targets are cut from one filtered series
    others = (
        x
        for name, x in fit.features.columns.named.items()
        if name and name in x and name not in fit.target.columns.named
    )
    if any(step in marks and HOLE not in "".join(inputs(marks)) for marks in others):
        return False  # a column that is sure to be among the features holds it too
    return not fit.features.columns.exact and step in fit.target.columns.marks
