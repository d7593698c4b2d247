"""What would remove a leak, in terms of the trace. `leaklint fix` has a few templates for each kind."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from leaklint.checks.evaluations import Evaluation
from leaklint.checks.evidence import Evidence
from leaklint.facts.rows import Rows, Span, separators
from leaklint.facts.sites import Site


class HeldOut(NamedTuple):
    rows: Rows
    trained_on: Rows
    cut: Site | None  # the split, the folds, or the slice that takes the training rows
    in_folds: bool


class LearnFromTraining(NamedTuple):
    """These fits, statistics or resamplings must see only the training rows."""

    steps: tuple[Site, ...]
    held_out: tuple[HeldOut, ...]


class ReuseFit(NamedTuple):
    """The test rows must go through the fit that the training rows went through, which is one of `twins`."""

    refit: Site
    twins: tuple[Site, ...]


class KeepOrder(NamedTuple):
    split: Site
    reads_neighbours: bool  # the program itself counts on the rows being in time order
    trained_on: Rows


class KeepGroups(NamedTuple):
    split: Site
    column: str | None  # None where the split is given its groups already


class StopOnValidation(NamedTuple):
    """The fit must watch rows that are cut from its own, in the way that `split` cut the test rows."""

    fit: Site
    split: Site | None


Remedy = LearnFromTraining | ReuseFit | KeepOrder | KeepGroups | StopOnValidation


def learn_from_training(steps: Iterable[Site], spoiled: Iterable[Evaluation], evidence: Evidence) -> LearnFromTraining:
    held_out = (HeldOut(x.rows, x.trained_on, _training_cut(x, evidence), x.in_folds) for x in spoiled)
    return LearnFromTraining(tuple(dict.fromkeys(steps)), tuple(dict.fromkeys(held_out)))


def _training_cut(evaluation: Evaluation, evidence: Evidence) -> Site | None:
    if evaluation.split:
        return evaluation.split_at
    slices = [each for each in separators(evaluation.rows, evaluation.trained_on) if isinstance(each, Span)]
    sites = [evidence.filters[each].site for each in slices if each in evidence.filters]
    return max(sites, key=lambda site: site.time, default=None)
