"""`--measure`: fit copies of the user's model as it was evaluated, and again without the leak."""

from __future__ import annotations

import contextlib
import io
import random
import warnings
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold, TimeSeriesSplit
from sklearn.utils import _safe_indexing

from leaklint.facts.observed import Duplicates, Measured, MixedTime, Proxy, SharedEntities
from leaklint.runtime.watch import estimators
from leaklint.runtime.watch.cases import Case
from leaklint.runtime.watch.rows.grid import Grid, Positions
from leaklint.runtime.watch.signs import Sign
from leaklint.runtime.watch.watcher import MOST_FOLDS


class Unmeasurable(Exception):
    """Its message completes "was not measured, because"."""


class _Fit(NamedTuple):
    X: Any
    train: Positions
    test: Positions
    is_honest: bool


def measure(
    found: list[tuple[Case, Sign]], advance: Callable[[int, int], None] | None
) -> list[tuple[Sign, Measured | str]]:
    """For each sign the two scores, or the reason why there are none."""
    results: list[tuple[Sign, Measured | str]] = []
    refits = []
    for case, sign in found:
        try:
            refits.append((sign, _Refit(case, sign)))
        except Unmeasurable as reason:
            results.append((sign, str(reason)))
    done, total = count(1), sum(len(refit.fits) * len(refit.models) for _, refit in refits)
    for sign, refit in refits:
        results.append((sign, refit.result(lambda: advance(next(done), total) if advance else None)))
    return results


class _Refit:
    def __init__(self, case: Case, sign: Sign) -> None:
        self._case, self._sign = case, sign
        train, test = case.train, case.test
        self.models = list(case.models.values())
        if not self.models:
            raise Unmeasurable("the model is no scikit-learn estimator")
        if not case.folds and train.X is not None and np.shape(train.y)[0] != len(train.hashes):
            raise Unmeasurable("its training rows were resampled outside the model")
        if case.folds:
            X, self._y, folds = train.X, train.y, case.folds
            # The sign has a value for the rows of one fold, training rows first.
            rows = np.concatenate(folds[len(folds) // 2])
        elif test.y is None or test.X is None:
            raise Unmeasurable("the held-out labels were not given to a metric")
        else:
            X, self._y = _stacked(train.X, test.X), _stacked(train.y, test.y)
            rows = np.arange(len(train.hashes) + len(test.hashes))
            folds = [(rows[: len(train.hashes)], rows[len(train.hashes) :])]
        self.fits = [*(_Fit(X, *fold, False) for fold in folds), *self._honest(X, folds, rows)]

    def _honest(self, X: Any, folds: list[tuple[Positions, Positions]], rows: Positions) -> Iterator[_Fit]:
        seen, by_row, features = self._sign
        tested = len(folds[0][1])
        if isinstance(seen, SharedEntities):
            assert by_row is not None
            size = min(max(round(len(rows) / tested), 2), len(np.unique(by_row)))
            parts = list(GroupKFold(size).split(rows, groups=by_row))[:MOST_FOLDS]
            yield from (_Fit(X, rows[train], rows[test], True) for train, test in parts)
        elif isinstance(seen, MixedTime):
            assert by_row is not None
            rows = rows[np.argsort(by_row, kind="stable")]
            parts = list(TimeSeriesSplit(len(folds)).split(rows)) if len(folds) > 1 else [np.s_[:-tested, -tested:]]
            yield from (_Fit(X, rows[train], rows[test], True) for train, test in parts)
        elif isinstance(seen, Duplicates) and seen.are_exact:
            hashes = Grid(X).without(self._case.train.unread).hashes
            yield from (_Fit(X, train[~np.isin(hashes[train], hashes[test])], test, True) for train, test in folds)
        elif isinstance(seen, Proxy):
            assert features is not None
            blind = _scrambled(X, features)
            yield from (_Fit(blind, *fold, True) for fold in folds)
        else:
            raise Unmeasurable("the run does not show what the sound evaluation would be")

    def result(self, step: Callable[[], None]) -> Measured | str:
        """Of several models, the one that the leak changes most: a line gains nothing from copies, and a tree much."""
        results, reason = [], ""
        for model in self.models:
            scores: dict[bool, list[float]] = {False: [], True: []}
            try:
                for fit in self.fits:
                    scores[fit.is_honest].append(self._score(clone(model), fit))
                    step()
            except Exception as error:
                reason = f"fitting or scoring a copy of the model raised {type(error).__name__}"
                continue
            results.append((model, float(np.mean(scores[False])), float(np.mean(scores[True]))))
        if not results:
            return reason
        model, as_split, honest = max(results, key=lambda each: np.nan_to_num(abs(each[1] - each[2])))
        title = estimators.title(estimators.last_step(model))
        return Measured(self._sign.observation, self._metric(model), as_split, honest, title, len(results))

    def _score(self, model: Any, fit: _Fit) -> float:
        scoring = self._case.scoring
        with _unnoticed():
            model.fit(_safe_indexing(fit.X, fit.train), _safe_indexing(self._y, fit.train))
            X, y = _safe_indexing(fit.X, fit.test), _safe_indexing(self._y, fit.test)
            if not self._has_metric:
                return float(check_scoring(model, self._scorer)(model, X, y))
            assert scoring.metric
            guesses = getattr(model, scoring.method)(X)
            guesses = guesses[:, 1] if scoring.method == "predict_proba" and guesses.shape[1] == 2 else guesses
            return float(scoring.metric(y, guesses, **scoring.options))

    def _metric(self, model: Any) -> str:
        if self._has_metric:
            return getattr(self._case.scoring.metric, "__name__", "").removesuffix("_score").replace("r2", "R²")
        if self._scorer is None:
            return "accuracy" if is_classifier(model) else "R²"
        return self._scorer if isinstance(self._scorer, str) else "score"

    @property
    def _has_metric(self) -> bool:
        """A report, a matrix or a curve is no single figure."""
        return getattr(self._case.scoring.metric, "__name__", "").endswith(("_score", "_error", "_loss", "coef"))

    @property
    def _scorer(self) -> Any:
        scoring = self._case.scoring.scoring
        several = list(scoring.values()) if isinstance(scoring, dict) else scoring
        return next(iter(several)) if isinstance(several, list | tuple | set) else scoring


def _stacked(first: Any, second: Any) -> Any:
    if hasattr(first, "iloc") and hasattr(second, "iloc"):
        import pandas

        return pandas.concat([first, second], ignore_index=True)
    if sparse.issparse(first):
        return sparse.vstack([first, second], format="csr")
    return [*first, *second] if isinstance(first, list | tuple) else np.concatenate([first, second])


def _scrambled(X: Any, positions: Positions) -> Any:
    """A pipeline may ask for the column by name, so it stays, and says nothing."""
    order = np.random.default_rng(0).permutation(np.shape(X)[0])
    if hasattr(X, "iloc"):
        X = X.copy()
        for position in positions:
            X.isetitem(position, X.iloc[order, position].set_axis(X.index))
        return X
    X = X.toarray() if sparse.issparse(X) else np.array(X)
    X[:, positions] = X[order][:, positions]
    return X


@contextlib.contextmanager
def _unnoticed() -> Iterator[None]:
    """In a notebook the program goes on afterwards."""
    states = random.getstate(), np.random.get_state()
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
