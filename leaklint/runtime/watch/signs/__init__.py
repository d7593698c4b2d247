"""Tests on the data of an evaluation. None of them reads a column's name. docs/run.md gives their thresholds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leaklint.facts.marks import Copies, events
from leaklint.facts.observed import Duplicates, Observation, PartlyTrained
from leaklint.facts.rows import sides
from leaklint.facts.trace import Learned
from leaklint.runtime.watch.cases import Case
from leaklint.runtime.watch.rows.grid import Numbers, Positions
from leaklint.runtime.watch.signs import copies, entities, order, proxies, statistics
from leaklint.runtime.watch.signs.study import Study

_FEWEST_ROWS = 30
_SLIVER = 0.05
_FEW_COPIES = 0.1


class Sign(NamedTuple):
    observation: Observation
    by_row: Numbers | Positions | None = None  # the entity or the time of each row, training rows first
    features: Positions | None = None  # that hold a proxy


def signs(case: Case, study: Study) -> Iterator[Sign]:
    trained = np.isin(case.test.rows.ids, case.train.rows.ids, kind="table")
    if trained.mean() > _SLIVER:
        if case.is_scored and _is_partial(case, int(trained.sum())):
            yield Sign(PartlyTrained(case.use, int(trained.sum()), len(trained)))
        return
    if (
        study.size < _FEWEST_ROWS
        or np.isnan(study.labels).any()
        or not study.random_error
        or not _is_held_out(case, study)
    ):
        return
    related = None if events(case.use.data.history, Copies) else _related_rows(study)
    if related:
        yield related
    if found := proxies.proxy(study) or proxies.parts_of_the_target(study):
        yield Sign(found[0], features=found[1])
    is_explained = any(each.kind == "fit" for each in events(case.test.rows.marks, Learned))
    if not is_explained and (pooled := statistics.pooled_statistic(study)):
        yield Sign(pooled)


def _is_partial(case: Case, trained: int) -> bool:
    """Where one set holds the other, the score is a training score, or one on all rows."""
    are_sure = case.train.rows.is_exact and case.test.rows.is_exact
    is_within = trained > (1 - _SLIVER) * len(case.test.hashes) or trained > (1 - _SLIVER) * len(case.train.hashes)
    return are_sure and not is_within and trained >= copies.FEWEST and not case.train.rows.history


def _is_held_out(case: Case, study: Study) -> bool:
    """Rows that are only predicted may be a grid for a plot, or the rows that the model was made for."""
    is_of_one_table = any(min(x[: study.size].mean(), x[study.size :].mean()) > 0.25 for _, x in study.tables)
    return case.is_scored or any(side for _, side in sides(case.use.data.rows)) or is_of_one_table


def _stems_from_copies(key: entities.Key, copied: Duplicates) -> bool:
    """Among copies, any feature looks like an id."""
    return bool(key.study.features_of(key.name).any()) or key.shared <= 1.25 * copied.copies / copied.held_out


def _related_rows(study: Study) -> Sign | None:
    """One cause for each split: copies have a shared id too, and a panel is in time order too."""
    keys = entities.keys_of(study)
    finer = entities.finer_labels(study, keys)
    # A split that keeps the values of some column apart, or holds out the latest dates, was chosen with care.
    is_deliberate = any(key.is_kept_apart for key in keys) or order.holds_out_the_latest(study)
    copied, shared = copies.duplicates(study), None if is_deliberate else entities.shared_entities(study, keys, finer)
    if shared and any(map(shared[1].is_kept_apart_within, keys)):
        shared, is_deliberate = None, True
    mixed = None if is_deliberate or shared else order.mixed_time(study, any(x.is_contiguous for x in finer))
    if copied and mixed and copied.copies < _FEW_COPIES * copied.held_out:
        return Sign(*mixed)  # a series stands still on holidays
    if copied and (not shared or (copied.are_exact and _stems_from_copies(shared[1], copied))):
        return Sign(copied)
    if shared:
        return Sign(shared[0], shared[1].levels)
    if is_deliberate:
        return None
    if mixed:
        return Sign(*mixed)
    return Sign(windows) if (windows := order.shared_windows(study)) else None
