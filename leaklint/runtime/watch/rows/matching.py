"""Line up the rows of new data with rows that were seen before.

Each method only proposes an alignment. It counts as far as the columns then agree.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leaklint.runtime.watch.rows.grid import (
    Grid,
    Hashes,
    Numbers,
    Positions,
    among,
    bits,
    distinct_counts,
    hash_rows,
    spread,
)

ABSENT, AMBIGUOUS = -1, -2
_FEWEST_COLUMNS = 3
_MOST_COLUMNS = 1000  # that are searched or compared
_PROBES = 32
_ANCHORS = 12
_MOST_CANDIDATES = 2000
_COMPARED_CELLS = 4_000_000
_CHECKED_ROWS = 200
_MOST_FILLED = 100
_MOST_RANKED_CELLS = 2_000_000
# Fewer rows than this agree in their order by luck.
_FEWEST_FOR_ORDER = 12
_PROVEN = 0.7  # the agreement that one telling column is worth

Pairs = list[tuple[int, int]]  # a column of the new data, and one of the seen


class Seen:
    """A copy of some data, or of as many of its most telling columns as `cells` allows."""

    def __init__(self, grid: Grid, cells: int) -> None:
        counts = distinct_counts(grid.block(spread(grid.length, _CHECKED_ROWS)))
        room = max(cells // grid.length, _FEWEST_COLUMNS)
        self.columns = sorted(np.argsort(-counts, kind="stable")[:room].tolist())
        self.keys = np.empty((grid.length, len(self.columns)), np.float32, order="F")
        start = 0
        for chunk in grid.chunks(None if room >= grid.width else self.columns):
            self.keys[start : start + len(chunk)] = chunk
            start += len(chunk)
        self.variety = counts[self.columns] / min(grid.length, _CHECKED_ROWS)
        self.names = [grid.names[each] for each in self.columns] if grid.names else None
        self.length, self.width = grid.length, grid.width
        self.has_plain_labels = grid.labels is None or np.array_equal(grid.labels, np.arange(grid.length))


class Alignment(NamedTuple):
    positions: Positions  # for each new row, its place among the seen ones
    agreement: float  # the share of the columns that bear it out
    found: float  # the share of the rows that are not absent

    @property
    def quality(self) -> float:
        return self.agreement * self.found


class Aligner:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.columns = spread(grid.width, _MOST_COLUMNS).tolist()

    @cached_property
    def _probes(self) -> Numbers:
        return self.grid.block(spread(self.grid.length, _PROBES), self.columns)

    def at_a_glance(self, seen: Seen) -> Iterator[Alignment]:
        """The rows are in the same order, or their pandas index still says where they were."""
        length, labels = self.grid.length, self.grid.labels
        if labels is not None and seen.has_plain_labels and labels.min() >= 0 and labels.max() < seen.length:
            yield from self._checked(seen, labels)
        if length == seen.length:
            yield from self._checked(seen, np.arange(length))

    def by_indices(self, seen: Seen, indices: Iterable[Positions]) -> Iterator[Alignment]:
        """The rows are those that one of the program's index arrays picks, or the first or the last."""
        if (skipped := seen.length - self.grid.length) > 0:
            ends = np.arange(self.grid.length), np.arange(skipped, seen.length)
            for positions in (*ends, *(each for each in indices if each.min() >= 0 and each.max() < seen.length)):
                yield from self._checked(seen, positions, fewest=2)

    def by_search(self, seen: Seen) -> Iterator[Alignment]:
        for pairs in (self._searched_pairs(seen), self._namesakes(seen)):
            if pairs:
                own, its = ([pair[side] for pair in pairs] for side in (0, 1))
                hashes = np.concatenate([hash_rows(chunk) for chunk in self.grid.chunks(own)])
                found = list(self._checked(seen, join(hashes, hash_rows(seen.keys[:, its]))))
                yield from found
                if found:
                    return
        if self.grid.length == seen.length and seen.length * max(seen.width, self.grid.width) <= _MOST_RANKED_CELLS:
            yield from self._by_ranks(seen)

    def _namesakes(self, seen: Seen) -> Pairs:
        """For columns of few values, in which no search finds a hold."""
        names = self.grid.names
        if names and seen.names:
            pairs = [(names.index(name), its) for its, name in enumerate(seen.names) if name in names]
        else:
            pairs = [(own, its) for its, own in enumerate(seen.columns)] if self.grid.width == seen.width else []
        if not pairs:
            return []
        probes = bits(self.grid.block(spread(self.grid.length, _PROBES), [own for own, _ in pairs]))
        return pairs if all(probes[0, at] in bits(seen.keys)[:, its] for at, (_, its) in enumerate(pairs)) else []

    def _searched_pairs(self, seen: Seen) -> Pairs:
        """Find a few rows by their value in one column, and see which other columns then fall into place."""
        probes, keys = bits(self._probes), bits(seen.keys)
        variety = distinct_counts(self._probes) / len(probes)
        telling = np.argsort(-seen.variety, kind="stable")[:_MOST_COLUMNS]
        held = np.array([among(probes, np.sort(keys[:, its])).mean(axis=0) for its in telling])
        promise = np.where(held >= 0.2, held * np.minimum.outer(seen.variety[telling], variety), 0)
        for row, its in enumerate(telling):
            name = seen.names[its] if seen.names and self.grid.names else None
            own = self.grid.names.index(name) if self.grid.names and name in self.grid.names else seen.columns[its]
            if len(self.columns) == self.grid.width > own and (name or self.grid.width == seen.width):
                promise[row, own] *= 2
        for flat in np.argsort(-promise, axis=None, kind="stable")[:_ANCHORS]:
            row, own = divmod(int(flat), len(self.columns))
            if promise[row, own] < 0.1:
                break
            pairs = _pairs_around(probes, keys, own, int(telling[row]))
            # A lone column of numbers may as well be a lag or a window of the one that it was found in.
            if len(pairs) > 1 or self.grid.kind(self.columns[own]) == "text":
                return [(self.columns[mine], its) for mine, its in pairs]
        return []

    def _by_ranks(self, seen: Seen) -> Iterator[Alignment]:
        """All rows are there, in another order and on another scale."""
        own, its = _ranks(self.grid.block(columns=self.columns)), _ranks(seen.keys)
        by_ties: dict[bytes, list[int]] = {}
        for position, ranks in enumerate(its.T):
            by_ties.setdefault(np.sort(ranks).tobytes(), []).append(position)
        twins = [(at, by_ties.get(np.sort(ranks).tobytes(), [])) for at, ranks in enumerate(own.T)]
        sure = [(at, others[0]) for at, others in twins if len(others) == 1]
        anchor = int(np.argmax(distinct_counts(own)))
        guesses = [[(anchor, int(other))] for other in np.argsort(-seen.variety, kind="stable")[:_ANCHORS]]
        for pairs in filter(None, (sure, *guesses)):
            mine, theirs = ([pair[side] for pair in pairs] for side in (0, 1))
            positions = join(hash_rows(own[:, mine]), hash_rows(its[:, theirs]))
            positions[positions == ABSENT] = AMBIGUOUS
            if np.mean(positions >= 0) > 0.5 and (found := list(self._checked(seen, positions, fewest=2))):
                yield from found
                return

    def _checked(self, seen: Seen, positions: Positions, fewest: int = 1) -> Iterator[Alignment]:
        placed = np.flatnonzero(positions >= 0)
        found = float(np.mean(positions != ABSENT))
        if not len(placed):
            return
        rows = placed[spread(len(placed), _CHECKED_ROWS)]
        own, its = self.grid.block(rows, self.columns), seen.keys[positions[rows]][:, : _MOST_COLUMNS * 5]
        if len(rows) < _FEWEST_FOR_ORDER:
            known = {column.tobytes() for column in its.T}
            agreeing = np.array([column.tobytes() in known for column in own.T])
            if agreeing.sum() >= max(min(own.shape[1], its.shape[1]), 2) and found == 1:
                yield Alignment(positions, 1, found)
            return
        own, its = own[:, _varies(own)], its[:, _varies(its)]
        if not own.size or not its.size:
            return
        agreeing, is_exact = _agreeing(own, its)
        share = min(agreeing.sum() / min(own.shape[1], its.shape[1]), 1.0)
        # One column of all-different values in no order cannot agree by luck, whatever else was computed since.
        is_unordered = (np.diff(own, axis=0) < 0).any(axis=0) & (np.diff(own, axis=0) > 0).any(axis=0)
        is_telling = distinct_counts(own) > len(own) / 2
        if agreeing.sum() < fewest:
            return
        if (agreeing & is_unordered & is_telling).any():
            yield Alignment(positions, max(float(share), _PROVEN), found)
        elif share > 0.5 and (is_exact | is_unordered)[agreeing].any():
            # The hours and weekdays of one month line up with those of the next, but its measurements do not.
            is_refuted = self.grid.width == seen.width and (is_telling & ~agreeing).any()
            yield from () if is_refuted else (Alignment(positions, float(share), found),)


def join(hashes: Hashes, known: Hashes) -> Positions:
    """Where each hash is among the known ones."""
    order, asked = np.argsort(known), np.argsort(hashes)
    ordered, wanted = known[order], hashes[asked]
    first = np.minimum(np.searchsorted(ordered, wanted), len(known) - 1)
    repeats = np.append(ordered[1:] == ordered[:-1], False)
    positions = np.empty(len(hashes), np.int32)
    positions[asked] = np.where(ordered[first] != wanted, ABSENT, np.where(repeats[first], AMBIGUOUS, order[first]))
    return positions


def _pairs_around(probes: Positions, keys: Positions, own: int, its: int) -> Pairs:
    """The pairs of columns that are equal in rows whose column `its` holds a probe's value of `own`."""
    rows = np.flatnonzero(np.isin(keys[:, its], probes[:, own]))
    candidates = [rows[keys[rows, its] == value] for value in probes[:, own]]
    chosen = [at for at in np.argsort([len(each) for each in candidates], kind="stable") if len(candidates[at])]
    chosen = [at for at in chosen if len(candidates[at]) <= _MOST_CANDIDATES // 8]
    if len(chosen) < 4:
        return []
    probe = np.repeat(np.arange(len(chosen)), [len(candidates[at]) for at in chosen])
    rows = np.concatenate([candidates[at] for at in chosen])
    room = max(_COMPARED_CELLS // len(rows), 64)
    theirs = np.arange(min(keys.shape[1], room // 4))
    mine = spread(probes.shape[1], room // len(theirs))
    values, cells = probes[chosen][:, mine], keys[rows][:, theirs]
    equal = values[probe][:, :, None] == cells[:, None, :]
    by_luck = np.roll(values, 1, axis=0)[probe][:, :, None] == cells[:, None, :]
    pairs, alive = [(own, its)], np.ones(len(rows), bool)
    free = np.outer(mine != own, theirs != its)
    while len(pairs) < 16:
        starts = np.flatnonzero(np.diff(probe[alive], prepend=-1))
        hits, luck = (np.logical_or.reduceat(each[alive], starts).mean(axis=0) for each in (equal, by_luck))
        # The first partner also tells the rows that are there from those whose value is there by luck.
        gain = np.where(free & (hits >= (1 if len(pairs) > 1 else 0.5)), hits - luck, 0)
        at, other = np.unravel_index(np.argmax(gain), gain.shape)
        if gain[at, other] < (0.1 if len(pairs) > 1 else 0.35) or hits[at, other] * len(starts) < 4:
            break
        pairs.append((int(mine[at]), int(theirs[other])))
        free[at, :], free[:, other] = False, False
        alive &= equal[:, at, other]
    return pairs


def _varies(block: Numbers) -> Positions:
    """The columns in which more than a few rows differ from the rest."""
    middle = np.sort(bits(block), axis=0)[len(block) // 2]
    return np.flatnonzero((bits(block) != middle).sum(axis=0) >= 4)


def _agreeing(own: Numbers, its: Numbers) -> tuple[np.ndarray, np.ndarray]:
    """Which of the `own` columns are one of the others: rescaled or recoded, and exactly."""
    known = {column.tobytes() for column in its.T}
    is_exact = np.array([column.tobytes() in known for column in own.T])
    if is_exact.sum() >= min(own.shape[1], its.shape[1]):
        return is_exact, is_exact
    # The gaps of a column may have been filled since.
    for column in its.T[np.isnan(its).any(axis=0)][:_MOST_FILLED]:
        if np.count_nonzero(np.diff(column[is_given := ~np.isnan(column)])) >= _FEWEST_FOR_ORDER:
            is_exact |= (own[is_given] == column[is_given, None]).all(axis=0)
    known = {shape for column in _ranks(its).T for shape in _shapes(column)}
    return is_exact | [not known.isdisjoint(_shapes(column)) for column in _ranks(own).T], is_exact


def _shapes(ranks: Numbers) -> Iterator[bytes]:
    """The order of a column's values, and if they repeat, which of its rows are equal."""
    yield ranks.tobytes()
    levels, first, level = np.unique(ranks, return_index=True, return_inverse=True)
    if len(levels) < len(ranks) / 2:
        yield first[level].tobytes()


def _ranks(block: Numbers) -> Numbers:
    """For each cell, how many in its column are lower."""
    ordered = np.sort(block, axis=0)
    return np.array([np.searchsorted(*pair) for pair in zip(ordered.T, block.T, strict=True)], np.float32).T
