"""Tell copies of a row from rows that are equal by chance."""

from __future__ import annotations

import copy

import numpy as np

from leaklint.facts.observed import Duplicates
from leaklint.runtime.watch.rows.grid import (
    Hashes,
    Numbers,
    among,
    bits,
    distinct_counts,
    hash_rows,
    multipliers,
    spread,
)
from leaklint.runtime.watch.signs.study import Study, squared_distances

LEAST_SHARE, FEWEST = 0.02, 5  # of the held-out rows
# A copy has its original's label. This share of a random row's error allows for a few that were labelled again.
RELABELLED = 0.15
_EXAMINED = 60
_NEAR = 0.02  # of the distance to the next row but a few
_GAP = 3
_NEIGHBOURS = 10
_STRAIGHT, _CURVED = 1e-6, 0.9  # cosines: how far from 1 on a line, and the most that is usual among free rows
_APART = 0.01  # standard deviations
_FEWEST_MEASUREMENTS = 5


def duplicates(study: Study) -> Duplicates | None:
    if found := _exact_copies(study):
        return found
    if (blind := _without_serial_numbers(study)) and (found := _exact_copies(blind)):
        return Duplicates(study.use, found.copies, found.held_out, are_exact=False)
    return _near_copies(study)


def _without_serial_numbers(study: Study) -> Study | None:
    """A copy gets a number of its own. Only a table that is all in the sample can be hashed again."""
    both = np.concatenate([study.train.sample, study.test.sample])
    is_serial = (distinct_counts(both) == len(both)) & np.all(both == np.round(both), axis=0)
    if len(both) < len(study.ids) or not 0 < is_serial.sum() <= min(2, both.shape[1] - 3):
        return None
    blind = copy.copy(study)
    blind.train, blind.test = copy.copy(study.train), copy.copy(study.test)
    for part in (blind.train, blind.test):
        part.sample = np.ascontiguousarray(part.sample[:, ~is_serial])
        part.hashes = hash_rows(part.sample)
    return blind


def _exact_copies(study: Study) -> Duplicates | None:
    known = np.sort(study.train.hashes)
    is_copy = among(study.test.hashes, known)
    if is_copy.sum() < max(FEWEST, LEAST_SHARE * len(is_copy)):
        return None
    rows = study.test.sample[is_copy[study.test.sampled]]
    rows = rows[np.unique(hash_rows(rows), return_index=True)[1]]
    # One row that stands for "nothing is known" repeats without being copied.
    if (
        len(rows) < FEWEST
        or not _labels_agree(study)
        or _have_neighbours(study, rows[spread(len(rows), _EXAMINED)], known)
    ):
        return None
    return Duplicates(study.use, int(is_copy.sum()), len(is_copy), are_exact=True)


def _labels_agree(study: Study) -> bool:
    hashes, labels = study.train.hashes, study.labels
    if study.test.labels:
        hashes, labels = np.append(hashes, study.test.hashes), np.append(labels, study.test.labels.values)
    order = np.argsort(hashes)
    is_pair = hashes[order][1:] == hashes[order][:-1]
    by_chance = 1 - np.sum((np.unique(labels, return_counts=True)[1] / len(labels)) ** 2)
    differ = ~np.isclose(labels[order][1:], labels[order][:-1], rtol=1e-6)
    return bool(is_pair.sum() * by_chance >= 2 and differ[is_pair].mean() <= RELABELLED * by_chance)


def _have_neighbours(study: Study, rows: Numbers, known: Hashes) -> bool:
    """Where rows are equal by chance, there are also rows that differ in just one column. Copies have none."""
    sample, weights = bits(study.train.sample), multipliers(rows.shape[1])
    # One category that changes flips two dummies.
    steps = np.where(distinct_counts(study.train.sample) <= 2, 0.5, 1)
    # Two texts that differ do so in many words. Not so where a few phrases serve as categories.
    is_prose = np.isin(np.arange(len(steps)), study.train.prose) & (
        distinct_counts(study.train.sample) > len(sample) / 4
    )
    steps[is_prose] = 2
    found = 0
    for row, own in zip(bits(rows), hash_rows(rows), strict=True):
        differs = sample != row
        distances = differs @ steps
        near = np.argsort(np.where(distances > 0, distances, np.inf))[:20]
        # In a large table the neighbour is not in the sample, but its hash follows from a value that is.
        changed = own + (sample[near].astype(np.uint64) - row.astype(np.uint64)) * weights
        found += bool(0 < distances[near[0]] <= 1 or among(changed[differs[near] & ~is_prose], known).any())
    return found > len(rows) / 2


def _cosines(rows: Numbers, others: Numbers) -> Numbers:
    """For each row, how nearly it is in line with each pair of its neighbours. Two that are equal span no line."""
    nearest = others[np.argpartition(squared_distances(rows, others), _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]]
    directions = nearest - rows[:, None]
    directions /= np.maximum(np.linalg.norm(directions, axis=2, keepdims=True), 1e-12)
    first, second = np.triu_indices(_NEIGHBOURS, 1)
    are_apart = np.linalg.norm(nearest[:, first] - nearest[:, second], axis=2) > _APART
    return np.where(are_apart, np.abs(np.sum(directions[:, first] * directions[:, second], axis=2)), 0)


def _near_copies(study: Study) -> Duplicates | None:
    """Rows with a little noise added are far closer to one training row than to any other. Or they lie between two."""
    train, test = study.train.sample, study.test.sample[spread(len(study.test.sample), 400)]
    measured = np.flatnonzero((distinct_counts(train) > len(train) / 3) & np.isfinite(train).all(axis=0))[:100]
    if len(measured) < _FEWEST_MEASUREMENTS or len(train) < 100 or study.train.is_summed:
        return None
    centre, scale = train[:, measured].mean(axis=0, dtype=float), train[:, measured].std(axis=0, dtype=float)
    own, others = (np.nan_to_num((each[:, measured] - centre) / scale) for each in (test, train))
    distances = np.sort(np.partition(squared_distances(own, others), 20, axis=1)[:, :21], axis=1)
    is_near = distances[:, 0] < _NEAR**2 * distances[:, 20] * len(measured) ** 0.5
    # Noisier copies show where most rows have a few twins, and then a wide gap to all the others.
    has_gap = (distances[:, 1:11] > _GAP**2 * distances[:, :10]).any(axis=1) & (distances[:, 0] > 0)
    is_near |= has_gap & (has_gap.mean() > 0.6)
    # SMOTE puts a new row on the line through two real ones, though it may round whole numbers.
    is_fine = np.any(train[:, measured] != np.round(train[:, measured]), axis=0)
    if is_fine.sum() >= _FEWEST_MEASUREMENTS:
        cosines = _cosines(own[:, is_fine], others[:, is_fine])
        if np.median(cosines) > _CURVED:
            return None  # functions of one quantity, among which close rows are common
        is_near |= (cosines > 1 - _STRAIGHT).any(axis=1)
    is_near &= ~np.isin(hash_rows(test), hash_rows(train))
    if is_near.sum() < max(2 * FEWEST, 0.1 * len(test)):
        return None
    nearest = study.train.sampled[squared_distances(own[is_near], others).argmin(axis=1)]
    tested = study.test.sampled[spread(len(study.test.sample), 400)][is_near]
    if not study.test.labels or np.mean(study.labels[nearest] != study.test.labels.values[tested]) > 0.03:
        return None
    return Duplicates(study.use, int(is_near.sum()), len(test), are_exact=False)
