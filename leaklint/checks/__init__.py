"""The rules: a trace in, findings out."""

from collections.abc import Callable, Iterable

from leaklint.checks import (
    early_stopping,
    gap,
    groups,
    handed_sets,
    look_ahead,
    post_outcome,
    preprocessing,
    resampling,
    reuse,
    target_in_features,
    time_order,
    trained_on_test,
    training_score,
    tuned_score,
    wrong_set,
)
from leaklint.checks.program import Program
from leaklint.checks.wording import Leak

CHECKS: tuple[Callable[[Program], Iterable[Leak]], ...] = (
    preprocessing.check,
    reuse.check,
    early_stopping.check,
    tuned_score.check,
    time_order.check,
    look_ahead.check,
    gap.check,
    groups.check,
    resampling.check,
    trained_on_test.check,
    wrong_set.check,
    handed_sets.check,
    training_score.check,
    target_in_features.check,
    post_outcome.check,
)
