"""LK602: a feature is known only after the outcome."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from leaklint.checks.program import Program
from leaklint.checks.target_in_features import target_names
from leaklint.checks.wording import Leak, column, quoted
from leaklint.facts.marks import inputs
from leaklint.facts.trace import Fit
from leaklint.models import names


def check(program: Program) -> Iterator[Leak]:
    for fit in program.fits:
        declared = program.evidence.declared(fit.features.rows, "post_outcome_columns")
        known_ahead = program.evidence.declared(fit.features.rows, "known_ahead_columns")
        targets = target_names(fit.target) if fit.target else []
        for name in _features(program, fit, declared):
            listed = name in declared or name in program.config.post_outcome_columns
            if name in (*targets, *known_ahead) or not (
                listed or any(_follows(name, target) for target in targets[:1])
            ):
                continue
            reason = (
                "is listed as known only after the outcome" if listed else "seems to be known only after the outcome"
            )
            comes_in = (declared | program.evidence.columns(fit.features.rows)).get(name)
            yield Leak(
                "LK602",
                "error" if listed else "warning",
                f"the feature {column(name)} {reason}, so it will be missing when a prediction is needed",
                f"drop {column(name)} from {quoted(fit.features.name, 'the features')} before the fit",
                (fit.site, f"fitted with {column(name)}", "fit"),
                [(comes_in, "the column comes in here", "feature")],
                [fit],
            )


def _features(program: Program, fit: Fit, declared: Iterable[str]) -> list[str]:
    """The columns that surely are, or make, features."""
    columns, original = fit.features.columns, program.evidence.columns(fit.features.rows, original=True)
    return sorted(inputs(columns.marks).union(filter(columns.surely_has, (*original, *declared))))


def _follows(feature: str, target: str) -> bool:
    if not names.matches("records-outcome", feature) or names.matches("looks-back", feature):
        return False
    return any(
        all(any(word.startswith(tuple(stems.split("|"))) for word in names.words(name)) for name in (feature, target))
        for stems in names.listed("outcomes")
    )
