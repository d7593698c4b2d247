"""Evaluations that are set aside for the tests on the data, each with a bounded sample of its rows."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from leaklint.facts.trace import Use
from leaklint.runtime.watch import estimators
from leaklint.runtime.watch.rows.grid import Numbers, Positions, grid_of, spread
from leaklint.runtime.watch.rows.tables import position_name
from leaklint.runtime.watch.watcher import Call
from leaklint.runtime.watch.writer import Data

MOST_CASES = 24
_PASSES_KEPT = 3
_MOST_MODELS = 5
_SAMPLED_ROWS, _FEWEST_SAMPLED_ROWS, _SAMPLED_CELLS = 3000, 200, 600_000
_MOST_CLASSES = 20
_FEWEST_TESTED_ROWS = 5


class Labels(NamedTuple):
    values: Numbers
    are_classes: bool


class Scoring(NamedTuple):
    """How the program scored: by a `metric` of what a `method` predicts, a scorer, or else the model's `score`."""

    scoring: Any = None
    metric: Callable[..., Any] | None = None
    options: Mapping[str, Any] = {}
    method: str = ""


def labels_of(y: Any, estimator: Any = None) -> Labels | None:
    if not (grid := grid_of(y)):
        return None
    first = grid.block(spread(grid.length, 100))
    is_one_hot = grid.width > 1 and bool(np.all(first.sum(axis=1) == 1) and np.isin(first, (0, 1)).all())
    values = grid.block().argmax(axis=1).astype(float) if is_one_hot else grid.column(0)
    levels = np.unique(values[spread(len(values), 2000)])
    if estimator is not None:
        from sklearn.base import BaseEstimator, is_classifier

        are_classes = isinstance(estimator, BaseEstimator) and is_classifier(estimator)
    else:
        are_classes = len(levels) <= _MOST_CLASSES and bool(np.all(levels == np.round(levels)))
    return Labels(values, are_classes or grid.kind(0) == "text" or len(levels) == 2)


class Part:
    """The rows on one side of an evaluation. `sample` holds the features of those at the positions `sampled`."""

    def __init__(
        self,
        data: Data,
        labels: Labels | None,
        keeps: bool,
        unread: Sequence[int] = (),
        positions: Positions | None = None,
    ) -> None:
        grid, self.rows, self.labels, self.is_kept = data.grid.without(unread), data.rows, labels, keeps
        self.unread = unread  # the columns that the model leaves out itself
        self.hashes = grid.hashes
        chosen = np.arange(grid.length) if positions is None else positions
        if positions is not None:
            self.rows, self.hashes = data.rows._replace(ids=data.rows.ids[positions]), grid.hashes[positions]
            self.labels = labels and labels._replace(values=labels.values[positions])
        room = min(max(_SAMPLED_CELLS // grid.width, _FEWEST_SAMPLED_ROWS), _SAMPLED_ROWS)
        self.sampled = spread(len(chosen), room if keeps else 1)
        self.sample = grid.block(chosen[self.sampled])
        self.words = grid.words(chosen[self.sampled]) if labels else None
        self.prose = grid.prose() if labels else []
        self.names = grid.names or [position_name(at) for at in range(grid.width)]
        self.is_summed = grid.is_summed
        # Only for `--measure`: the whole data, and an unfitted copy of the model.
        self.X: Any = None
        self.y: Any = None
        self.estimator: Any = None

    def at(self, positions: Positions) -> Part:
        """The rows at these rising positions, when the data itself is no longer at hand."""
        part, is_kept = copy.copy(self), np.isin(self.sampled, positions)
        part.rows, part.hashes = self.rows._replace(ids=self.rows.ids[positions]), self.hashes[positions]
        part.labels = self.labels and self.labels._replace(values=self.labels.values[positions])
        part.sampled, part.sample = np.searchsorted(positions, self.sampled[is_kept]), self.sample[is_kept]
        part.words = None if self.words is None else self.words[is_kept]
        return part


@dataclass
class Case:
    use: Use
    train: Part
    test: Part
    is_scored: bool = False
    scoring: Scoring = field(default_factory=Scoring)
    # In a cross-validation, positions in `train.X`, which then holds all rows.
    folds: list[tuple[Positions, Positions]] = field(default_factory=list)
    # Only for `--measure`: an unfitted copy of each model that was evaluated on these rows, by its settings.
    models: dict[Hashable, Any] = field(default_factory=dict)

    def add_model(self, estimator: Any) -> None:
        if estimator is not None and len(self.models) < _MOST_MODELS:
            self.models.setdefault(estimators.identity(estimator), estimator)


class Cases:
    def __init__(self, measures: Callable[[], bool]) -> None:
        self.waiting: list[Case] = []
        self.examined = self.left_out = 0
        self._measures = measures
        self._by_key: dict[Hashable, Case | None] = {}

    def wants(self, call: Call) -> bool:
        return call.passes < _PASSES_KEPT

    def keep_for_refit(self, part: Part, estimator: Any, X: Any, y: Any) -> None:
        if self._measures() and part.is_kept:
            part.X, part.y = copy.deepcopy(X), copy.deepcopy(y)
            if estimator is not None:
                from sklearn.base import clone

                part.estimator = clone(estimator)

    def add(self, use: Use, train: Part, test: Part) -> Case | None:
        """Models that share their rows, features and labels share one case."""
        if not (train.is_kept and test.is_kept and train.labels) or len(test.hashes) < _FEWEST_TESTED_ROWS:
            return None
        if train.sample.shape[1] != test.sample.shape[1] or train.rows is test.rows:
            return None
        key = hash(train.sample.tobytes()), hash(test.sample.tobytes()), hash(train.labels.values[:1000].tobytes())
        if key not in self._by_key:
            has_room = len(self.waiting) < MOST_CASES
            self._by_key[key] = case = Case(use, train, test) if has_room else None
            self.waiting += [case] if case else []
            self.left_out += not has_room
        if case := self._by_key[key]:
            case.add_model(train.estimator)
        return case

    def add_folds(
        self, use: Use, estimator: Any, data: Data, y: Any, folds: list[tuple[Any, Any]], scoring: Scoring
    ) -> None:
        fold, labels = folds[len(folds) // 2], labels_of(y, estimator)
        if all(len(test) == 1 for _, test in folds):  # leave-one-out: the held-out rows of many folds together
            everything = np.arange(data.grid.length)
            tested = spread(data.grid.length, data.grid.length // 5)
            folds = [fold := (np.delete(everything, tested), tested)]
        unread = estimators.unread(estimator, data.given)
        train, test = (Part(data, labels, True, unread, np.asarray(positions)) for positions in fold)
        self.keep_for_refit(train, estimator, data.given, y)
        if (case := self.add(use, train, test)) and case.use is use:
            case.is_scored, case.scoring = True, scoring
            if self._measures():
                case.folds = folds

    def scored(self, case: Case | None, y: Any, scoring: Scoring) -> None:
        if case and not case.is_scored and (labels := labels_of(y)) and len(labels.values) == len(case.test.hashes):
            case.is_scored, case.scoring, case.test.labels = True, scoring, labels
            case.test.y = copy.deepcopy(y) if self._measures() else None

    def take(self) -> list[Case]:
        """The cases since the last time."""
        taken, self.waiting, self._by_key = self.waiting, [], {}
        self.examined += len(taken)
        # One leak of a model is told once, and its final score matters more than the folds of its search.
        return sorted(taken, key=lambda case: case.use.how == "cross-validate")
