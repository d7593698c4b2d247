"""One evaluation, prepared for the tests: its target, its tables' columns, and which rows are alike."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from leaklint.facts.observed import ColumnOrigin
from leaklint.facts.sites import Site
from leaklint.runtime.watch.cases import Case
from leaklint.runtime.watch.rows.grid import Flags, Numbers, Positions, spread
from leaklint.runtime.watch.rows.ledger import Ledger
from leaklint.runtime.watch.rows.tables import Column

# A leak matters if, without it, the nearest row's label is worse by this share of a random row's error.
MATTERS = 0.025
_QUERIES = 600
_MOST_COMPARED_COLUMNS = 300


class Study:
    """Arrays over all rows have the `size` training rows first."""

    def __init__(self, case: Case, ledger: Ledger, dropped: Mapping[str, Site]) -> None:
        assert case.train.labels
        self.use, self.train, self.test = case.use, case.train, case.test
        self.size = len(case.train.hashes)
        self.ids = ledger.originals(np.concatenate([case.train.rows.ids, case.test.rows.ids]))
        self.labels, self.are_classes = case.train.labels
        self._ledger, self._dropped = ledger, dropped
        self._features: dict[str, Flags] = {}
        self.tables = ledger.tables_of(self.ids)

    @cached_property
    def target(self) -> Numbers:
        """Class numbers, or ranks, on which outliers have no hold."""
        return self._as_target(self.labels)

    @cached_property
    def whole_target(self) -> Numbers:
        """With the held-out rows too, unless their labels are unknown or on another scale, as after a logarithm."""
        if not self.test.labels or np.isnan(tested := self.test.labels.values).any():
            return self.target
        whole = self._as_target(np.append(self.labels, tested))
        shift = abs(whole[self.size :].mean() - 0.5)
        is_alike = np.isin(tested, self.labels).all() if self.are_classes else shift < 0.1
        return whole if is_alike else self.target

    def _as_target(self, labels: Numbers) -> Numbers:
        return levels_of(labels).astype(float) if self.are_classes else mid_ranks(labels)

    @cached_property
    def random_error(self) -> float:
        """The `error` between two rows that have nothing to do with each other."""
        if self.are_classes:
            return float(1 - np.sum((np.bincount(self.target.astype(int)) / self.size) ** 2))
        return float(2 * self.target.var())

    def error(self, rows: Positions, others: Positions) -> Numbers:
        """Of taking the target of `others` for that of `rows`, as a share of `random_error`."""
        first, second = self.target[rows], self.target[others]
        return np.asarray((first != second if self.are_classes else (first - second) ** 2) / self.random_error)

    def unexplained(self, order: Positions) -> float:
        """What the row before, in this order, does not say of the target."""
        return float(self.error(order[1:], order[:-1]).mean())

    @cached_property
    def columns(self) -> dict[str, Column]:
        return self._ledger.columns(self.ids)

    @cached_property
    def file_order(self) -> Positions | None:
        """The training rows as they stand in their table, if nearly all rows are of one."""
        table, inside = self.tables[0]
        if inside.mean() < 0.9 or not (table.loaded or table.columns):
            return None
        rows = np.flatnonzero(inside[: self.size])
        return rows[np.argsort(self.ids[rows], kind="stable")]

    @property
    def is_untraced(self) -> bool:
        return not self.tables[0][0].loaded and not self.tables[0][0].names - set(self.train.names)

    @property
    def is_of_the_only_file(self) -> bool:
        """No other file that the program read can have held the labels."""
        loaded = [table for table in self._ledger.tables if table.loaded]
        return len(loaded) == 1 and loaded[0] is self.tables[0][0] and not self._ledger.vectors

    @property
    def is_surely_apart(self) -> bool:
        """Each row is known by its place in one loaded table, and none is on both sides."""
        is_traced = len(self.tables) == 1 and self.tables[0][0].loaded
        return bool(is_traced) and not np.isin(self.ids[self.size :], self.ids[: self.size], kind="table").any()

    def origin(self, name: str) -> ColumnOrigin:
        table = next((table for table, _ in self.tables if name in table.names or name in table.columns), None)
        is_dropped = name not in self.train.names
        return ColumnOrigin(
            name, *(table.path, table.loaded) if table and (table.names or name[:1] == "#") else ("", None)
        )._replace(dropped=self._dropped.get(name) if is_dropped else None)

    def features_of(self, name: str) -> Flags:
        """Which features are the table's column `name`, rescaled, numbered or as dummies."""
        if name not in self._features:
            values = self.columns[name].values[self.train.sampled].astype(np.float32)
            by_name = [name[:1] != "#" and (each == name or each.startswith(f"{name}_")) for each in self.train.names]
            found = np.array(by_name) | (self.train.sample == values[:, None]).all(axis=0)
            self._features[name] = found if found.any() else _recodings(values, self.train.sample)
        return self._features[name]

    @cached_property
    def _points(self) -> tuple[Positions, Numbers]:
        chosen = spread(self.train.sample.shape[1], _MOST_COMPARED_COLUMNS)
        ranks = np.array([mid_ranks(column) for column in self.train.sample[:, chosen].T], np.float32).T
        return chosen, (ranks - ranks.mean(axis=0)) / np.maximum(ranks.std(axis=0), 1e-9)

    def nearest(
        self, rows: Positions, related: Callable[[Positions, Positions], Flags], without: Flags | None = None
    ) -> tuple[float, float]:
        """For some `rows` of the sample: how often the most alike row is `related`, and what it costs to bar those."""
        chosen, points = self._points
        points = points if without is None else points[:, ~without[chosen]]
        rows, sampled = rows[spread(len(rows), _QUERIES)], self.train.sampled
        if not points.size or not len(rows):
            return 0, 0
        distances = squared_distances(points[rows], points)
        # Among rows that are equally alike, the first in the table would be a related one too often.
        distances += np.random.default_rng(0).random(len(points), np.float32) * np.float32(1e-3)
        distances[np.arange(len(rows)), rows] = np.inf
        is_related = related(sampled[rows][:, None], sampled[None, :])
        anyone, stranger = distances.argmin(axis=1), np.where(is_related, np.inf, distances).argmin(axis=1)
        errors = [self.error(sampled[rows], sampled[each]).mean() for each in (anyone, stranger)]
        return float(is_related[np.arange(len(rows)), anyone].mean()), float(errors[1] - errors[0])


def _recodings(values: Numbers, features: Numbers) -> Flags:
    """Not each feature that is constant within a level: a patient's height is, and it is no recoding of their id."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    is_first = np.diff(values[order], prepend=np.nan) != 0
    found, dummies = np.zeros((2, features.shape[1]), bool)
    is_fixed = (features[order[1:][~is_first[1:]]] == features[order[:-1][~is_first[1:]]]).all(axis=0)
    for at in np.flatnonzero(is_fixed) if is_first.sum() > 2 else ():
        by_level = features[order[is_first], at]
        distinct, counts = np.unique(by_level, return_counts=True)
        gaps = np.diff(distinct)
        is_numbered = len(distinct) == len(by_level) and np.mean(np.isclose(gaps, gaps.min(), rtol=1e-3)) > 0.8
        found[at] = is_numbered or np.all(np.diff(by_level) > 0)
        dummies[at] = len(distinct) == 2 and counts.min() == 1
    return np.asarray(found | dummies if dummies.sum() >= is_first.sum() / 2 else found)


def squared_distances(first: Numbers, second: Numbers) -> Numbers:
    distances = first @ second.T
    distances *= -2
    distances += (first**2).sum(axis=1)[:, None]
    distances += (second**2).sum(axis=1)
    return np.asarray(np.maximum(distances, 0, out=distances))


def levels_of(values: Numbers) -> Positions:
    """0, 1, 2... in the order of the values, with the missing ones last."""
    return np.unique(values, return_inverse=True)[1]


def mid_ranks(values: Numbers) -> Numbers:
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(((np.cumsum(counts) - counts / 2) / len(values))[level])


def shuffled_order(values: Numbers) -> Positions:
    """Sorted, with equal values in random order, since their order in the table may itself say something."""
    rows = np.random.default_rng(0).permutation(len(values))
    return rows[np.argsort(values[rows], kind="stable")]


def without_means(values: Numbers, levels: Positions) -> Numbers:
    """What is left of the values once each level's mean is taken off."""
    return np.asarray(values - (np.bincount(levels, values) / np.maximum(np.bincount(levels), 1))[levels])


def correlation(first: Numbers, second: Numbers) -> float:
    spreads = float(first.std() * second.std())
    return float(np.mean((first - first.mean()) * (second - second.mean())) / spreads) if spreads else 0.0
