"""Turn the user's calls into the facts of a trace, and keep what the tests on the data need."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from leaklint.facts.marks import NO_MARKS, Copies, Marks, Transformed
from leaklint.facts.observed import NotFollowed
from leaklint.facts.rows import Split
from leaklint.facts.sites import Site
from leaklint.facts.trace import Fit, Learned, Sample, Score, SplitMade, Use
from leaklint.runtime.watch import estimators
from leaklint.runtime.watch.cases import Case, Cases, Part, Scoring, labels_of
from leaklint.runtime.watch.identity import ByIdentity
from leaklint.runtime.watch.predictions import Prediction, prediction_among
from leaklint.runtime.watch.rows.grid import Grid, among, grid_of
from leaklint.runtime.watch.rows.ledger import Followed, Ledger
from leaklint.runtime.watch.rows.matching import join
from leaklint.runtime.watch.stack import holdings, variables
from leaklint.runtime.watch.watcher import Call, Recording
from leaklint.runtime.watch.writer import Data, Writer

_RECENT_PREDICTIONS = 32
_FEWEST_PIECES = 10
_MOST_VECTOR_BYTES = 16_000_000
_DATA = ("X", "raw_documents", "data")
_LABELS = ("y", "Y", "label")


class _Trained(NamedTuple):
    fit: Fit
    part: Part


class _Dataset(NamedTuple):
    """What a `DMatrix` or a `Dataset` was made of."""

    sample: Sample
    target: Sample | None
    part: Part


def _vectors_in(archive: Any) -> Iterator[tuple[str, Any]]:
    """The program may never ask for the ids that are saved beside its features."""
    for member in archive.infolist()[:20]:
        if member.file_size <= _MOST_VECTOR_BYTES:
            with archive.open(member) as file, suppress(ValueError):  # a pickle is not ours to load
                if (array := np.lib.format.read_array(file, allow_pickle=False)).ndim == 1:
                    yield member.filename.removesuffix(".npy"), array


class Recorder:
    def __init__(self, measures: Callable[[], bool]) -> None:
        self._frames: list[FrameType] = []
        self.ledger = Ledger(lambda: holdings(self._frames))
        self.writer = Writer(self.ledger)
        self.cases = Cases(measures)
        self.dropped: dict[str, Site] = {}
        self._models: ByIdentity[_Trained] = ByIdentity()
        self._transformers: ByIdentity[Learned | Transformed] = ByIdentity()
        self._datasets: ByIdentity[_Dataset] = ByIdentity()
        self._predictions: deque[Prediction] = deque(maxlen=_RECENT_PREDICTIONS)
        self._earlier_fits: dict[Hashable, Fit] = {}

    def record(self, kind: str, call: Call) -> Recording:
        recording: Recording = getattr(self, f"_{kind}")(call)
        return recording

    def refitted(self, estimator: object, continues: bool) -> None:
        """Any fit, watched or not, ends what was known of an estimator."""
        if not continues:
            self._models.forget(estimator)
            self._transformers.forget(estimator)

    def _data(self, call: Call, given: Any, y: Any = None) -> Data | None:
        if not (grid := grid_of(given)):
            return None
        self._frames = call.frames
        try:
            rows = self.ledger.follow(given, grid, y)
        finally:
            self._frames = []
        return Data(given, grid, rows, [name for name, value in variables(call.frames) if value is given])

    # Loads and splits

    def _load(self, call: Call) -> Recording:
        table = yield
        source = call.get(0, "filepath_or_buffer", "path", "io", "file", "fname", "path_or_buf")
        path = os.path.abspath(source) if isinstance(source, str | os.PathLike) and os.path.isfile(source) else ""
        if isinstance(table, np.lib.npyio.NpzFile):
            self.ledger.vectors.extend(_vectors_in(table.zip))
        elif type(table) is np.ndarray and table.ndim == 1 and table.nbytes <= _MOST_VECTOR_BYTES:
            self.ledger.vectors.append((os.path.basename(path) or "ids", table.copy()))
        elif (grid := grid_of(table)) and getattr(table, "ndim", 0) > 1 and not isinstance(table, np.memmap):
            self.ledger.load(table, grid, call.site, path)
        return None

    def _stack(self, call: Call) -> Recording:
        table = yield
        pieces = call.get(0, "objs")
        if isinstance(pieces, list | tuple | dict) and len(pieces) >= _FEWEST_PIECES and table.ndim == 2:
            lengths = [len(x) for x in (pieces.values() if isinstance(pieces, dict) else pieces) if x is not None]
            if sum(lengths) == len(table) > 2 * len(lengths) and (grid := grid_of(table)):
                self.ledger.stack(table, grid, call.site, lengths)
        return None

    def _drop(self, call: Call) -> Recording:
        before = call.args[0].columns
        kept = yield
        for name in set(before) - set((call.args[0] if kept is None else kept).columns):
            self.dropped.setdefault(str(name), call.site)
        return None

    def _hold_out(self, call: Call) -> Recording:
        parts = yield
        grids = [grid_of(each) for each in call.args]
        if not (tables := [at for at, grid in enumerate(grids) if grid]):
            return None
        # The features need not come first.
        at = max(tables, key=lambda at: getattr(grids[at], "width", 0))
        data, sides = (
            self._data(call, call.args[at], next((call.args[x] for x in tables if x != at), None)),
            [grid_of(each) for each in parts[2 * at : 2 * at + 2]],
        )
        if data and sides[0] and sides[1]:
            head = sides[0].length
            fold = call.folds[0] if call.folds else (np.arange(head), np.arange(head, head + sides[1].length))
            split = Split(call.site, shuffled=bool(call.folds), ordered=not call.folds)
            self.writer.split(split, *(data.rows.ids[positions] for positions in fold))
            for side, (positions, grid) in enumerate(zip(fold, sides, strict=True)):
                assert grid
                self.ledger.picked(parts[2 * at + side], grid, data.rows._replace(ids=data.rows.ids[positions]))
        return None

    def _folds(self, call: Call) -> Recording:
        data = self._data(call, call.get(1, "X"), call.get(2, "y"))
        yield
        if not data:
            return None
        rows, site, splitter, has_groups = data.rows, call.site, call.args[0], call.get(3, "groups") is not None
        return lambda fold: self._fold(site, splitter, has_groups, rows, fold)

    def _fold(self, site: Site, splitter: Any, has_groups: bool, rows: Followed, fold: tuple[Any, Any]) -> None:
        traits, is_known = estimators.traits(splitter), estimators.model_of(splitter) is not None
        split = Split(
            site,
            shuffled=bool(getattr(splitter, "shuffle", is_known and "folds" not in traits)),
            folds="folds" in traits or not is_known,
            grouped="grouped" in traits or not is_known,
            ordered="ordered" in traits,
            ignores_groups=has_groups and is_known and not traits & {"grouped", "ordered"},
            splitter=estimators.title(splitter),
        )
        self.writer.add(SplitMade(split))
        self.writer.split(split, rows.ids[fold[0]], rows.ids[fold[1]])

    def _cross_validate(self, call: Call) -> Recording:
        estimator, data = call.get(0, "estimator"), self._data(call, call.get(1, "X"), call.get(2, "y"))
        yield
        if use := data and self._validated(call, estimator, data, call.get(2, "y"), call.get(None, "scoring")):
            self.writer.add(Score(call.site, call.name, (use,)))
        return None

    def _validated(self, call: Call, estimator: Any, data: Data, y: Any, scoring: Any) -> Use | None:
        """One fold stands for all: the middle one has rows before and after it."""
        if not call.folds or y is None or max(np.max(side) for side in call.folds[0]) >= data.grid.length:
            return None
        fold = call.folds[len(call.folds) // 2]
        self._fold(call.site, call.splitter, call.get(None, "groups") is not None, data.rows, fold)
        train, test = (self.writer.sample(data, positions) for positions in fold)
        fit = self._fitted(call, estimator, estimators.identity(estimator), train, self.writer.target(train, y))
        use = self.writer.add(Use(call.site, fit.what, "cross-validate", test, fit))
        if not fit.baseline:
            self.cases.add_folds(use, estimator, data, y, call.folds, Scoring(scoring=scoring))
        return use

    # Steps before the model

    def _transform(self, call: Call) -> Recording:
        estimator, data = call.args[0], self._data(call, call.get(1, *_DATA, "y"))
        result = yield
        if data and call.name == "fit_transform":
            self._learned(call, estimator, data)
        if data:
            self._output(data, result, self._transformers.get(estimator))
        return None

    def _scale(self, call: Call) -> Recording:
        data = self._data(call, call.get(0, "X"))
        result = yield
        if data and not call.get(None, "axis"):
            self._output(data, result, self.writer.add(Learned(call.site, call.name, "fit", self.writer.sample(data))))
        return None

    def _learned(self, call: Call, estimator: Any, data: Data) -> None:
        learns, title = estimators.learns(estimator), estimators.title(estimator)
        state: Learned | Transformed = Transformed(call.site, title)
        if learns != "nothing":
            supervised = learns == "labels" and call.get(2, *_LABELS) is not None
            sample = self.writer.sample(data)
            state = Learned(call.site, title, "vocabulary" if learns == "vocabulary" else "fit", sample, supervised)
            self.writer.add(state)
        self._transformers.set(estimator, state)

    def _output(self, data: Data, result: Any, state: Learned | Transformed | None) -> None:
        if (grid := grid_of(result)) and grid.length == data.grid.length:
            rows = data.rows._replace(marks=data.rows.marks | {state} if state else data.rows.marks)
            self.ledger.transformed(result, grid, rows, None if result is data.given else data.grid)

    def _resample(self, call: Call) -> Recording:
        sampler, data = call.args[0], self._data(call, call.get(1, "X"))
        result = yield
        if not data or not (grid := grid_of(result[0])):
            return None
        positions = vars(sampler).get("sample_indices_")
        if positions is None or len(positions) != grid.length:
            positions = join(grid.hashes, data.grid.hashes)
            if np.array_equal(grid.hashes[: data.grid.length], data.grid.hashes):
                positions[: data.grid.length] = np.arange(data.grid.length)
        is_new = np.ones(grid.length, bool)
        is_new[np.unique(positions, return_index=True)[1]] = False
        is_new |= positions < 0
        ids, history = data.rows.ids[np.maximum(positions, 0)], data.rows.history
        ids[is_new] = self.ledger.sampled_rows(int(is_new.sum()))
        if is_new.any() and "copies" in estimators.traits(estimators.last_step(sampler)):
            history |= {Copies(call.site, estimators.title(sampler), self.writer.sample(data).rows)}
        self.ledger.transformed(result[0], grid, data.rows._replace(ids=ids, history=history), grid)
        return None

    # Models

    def _fit(self, call: Call) -> Recording:
        estimator, y = call.args[0], call.get(2, *_LABELS)
        data = self._data(call, call.get(1, *_DATA, "y"))
        is_model = y is not None and estimators.is_predictor(estimator)
        part = None
        if data and is_model:
            unread, real = estimators.unread(estimator, data.given), self.ledger.real_rows(data.rows)
            part = Part(data, labels_of(y, estimator), self.cases.wants(call), unread, real)
        yield
        self.ledger.predicted(vars(estimator).get("labels_"))
        if data and hasattr(estimator, "transform"):
            self._learned(call, estimator, data)
            # `X[X.columns[selector.get_support()]]` picks as `transform` would.
            if estimators.is_selector(estimator) and (type(data.given) is np.ndarray or hasattr(data.given, "iloc")):
                picked = getattr(data.given, "iloc", data.given)[:, estimator.get_support()]
                self._output(data, picked, self._transformers.get(estimator))
        if not data or not part:
            return None
        search = None
        if estimators.is_search(estimator):
            search = self._validated(call, estimator.estimator, data, y, estimator.scoring)
        watched = call.get(None, "eval_set") or [(each,) for each in [call.get(None, "eval_X", "X_val")]]
        stops = estimators.stops_early(vars(estimator) | vars(estimator).get("kwargs", {}) | call.kwargs)
        last = (watched[-1] if isinstance(watched, list) else watched)[0]
        stop = self._data(call, last[-1] if isinstance(last, tuple) else last) if stops else None
        sample, earlier = self.writer.sample(data), self._models.get(estimator)
        fit = self._fitted(
            call,
            estimator,
            estimators.identity(estimator),
            sample,
            self.writer.target(sample, y),
            search=search,
            earlier=earlier.fit if earlier else None,
            stops_on=(self.writer.sample(stop),) if stop else (),
        )
        self.cases.keep_for_refit(part, estimator, data.given, y)
        for each in (estimator, vars(estimator).get("best_estimator_")):
            self._models.set(each, _Trained(fit, part))
        return None

    def _fitted(
        self, call: Call, model: Any, identity: Hashable, features: Sample, target: Sample | None, **more: Any
    ) -> Fit:
        site = call.site
        # A loop is a sweep once it has fitted the same rows with other settings.
        earlier = self._earlier_fits.get(site.loops)
        is_sweep = earlier and earlier.site.spot == site.spot and earlier.identity != identity
        varies: Marks = (
            frozenset(site.loops[-1:]) if earlier and is_sweep and earlier.features.rows == features.rows else NO_MARKS
        )
        is_baseline = model is not None and "baseline" in estimators.traits(estimators.last_step(model))
        title = "Booster" if model is None else estimators.title(model)
        fit = Fit(site, title, features, target, identity, site, True, settings=varies, baseline=is_baseline, **more)
        self._earlier_fits[site.loops] = fit
        return self.writer.add(fit)

    def _dataset(self, call: Call) -> Recording:
        data, y = self._data(call, call.get(1, "data")), call.get(2, "label")
        yield
        if data:
            sample, part = self.writer.sample(data), Part(data, labels_of(y), keeps=self.cases.wants(call))
            self._datasets.set(call.args[0], _Dataset(sample, self.writer.target(sample, y), part))
        return None

    def _subset(self, call: Call) -> Recording:
        subset = yield
        if whole := self._datasets.get(call.args[0]):
            self._datasets.set(subset, self._narrowed(whole, call.get(1, "used_indices", "rindex")))
        return None

    def _narrowed(self, whole: _Dataset, positions: Any) -> _Dataset:
        part = whole.part.at(np.unique(positions))
        sample = self.writer.narrowed(whole.sample, part.rows.ids)
        return _Dataset(sample, whole.target and whole.target._replace(rows=sample.rows), part)

    def _train_in_folds(self, call: Call) -> Recording:
        yield
        if not (whole := self._datasets.get(call.get(1, "dtrain", "train_set"))) or not call.subsets:
            return None
        middle = len(call.subsets) // 4 * 2
        fold = call.subsets[middle], call.subsets[middle + 1]
        self._fold(call.site, None, False, whole.part.rows, fold)
        train, test = (self._narrowed(whole, positions) for positions in fold)
        identity = estimators.settings(call.get(0, "params"))
        fit = self._fitted(call, None, identity, train.sample, train.target)
        use = self.writer.add(Use(call.site, fit.what, "cross-validate", test.sample, fit))
        self.writer.add(Score(call.site, call.name, (use,)))
        if case := self.cases.add(use, train.part, test.part):
            case.is_scored = True
        return None

    def _train(self, call: Call) -> Recording:
        booster = yield
        if not (train := self._datasets.get(call.get(1, "dtrain", "train_set"))):
            return None
        parameters = dict(call.get(0, "params"), rounds=call.get(2, "num_boost_round"))
        watched = call.get(3, "evals", "valid_sets") or []
        last = watched[-1:] if isinstance(watched, list | tuple) else [watched]
        stops = [self._datasets.get(each[0] if isinstance(each, tuple) else each) for each in last]
        stops = stops if estimators.stops_early(parameters | call.kwargs) else []
        identity = estimators.settings(parameters)
        stops_on = tuple(each.sample for each in stops if each)
        fit = self._fitted(call, booster, identity, train.sample, train.target, stops_on=stops_on)
        self._models.set(booster, _Trained(fit, train.part))
        return None

    def _cluster(self, call: Call) -> Recording:
        self.ledger.predicted((yield))
        return None

    def _predict(self, call: Call) -> Recording:
        result = yield
        self.ledger.predicted(result)
        use, case = self._used(call, call.args[0], call.get(1, *_DATA))
        if use:
            self._predictions.append(Prediction(use, case, call.name, result))
        return None

    def _score(self, call: Call) -> Recording:
        yield
        self._scored_directly(call, 0, Scoring())
        return None

    def _scorer(self, call: Call) -> Recording:
        yield
        self._scored_directly(call, 1, Scoring(scoring=call.args[0]))
        return None

    def _scored_directly(self, call: Call, at: int, scoring: Scoring) -> None:
        use, case = self._used(call, call.get(at, "estimator"), call.get(at + 1, "X"))
        if use:
            self.writer.add(Score(call.site, "score", (use,)))
            self.cases.scored(case, call.get(at + 2, "y", "y_true"), scoring)

    def _metric(self, call: Call) -> Recording:
        yield
        truth, guesses = call.get(0, "y_true"), call.get(1, "y_pred", "y_score", "y_proba", "y_prob", "pred_decision")
        for y, given in ((truth, guesses), (guesses, truth)):
            if found := prediction_among(self._predictions, given):
                made, is_unchanged = found
                self.writer.add(Score(call.site, call.name, (made.use,), curve=call.name.endswith("_curve")))
                options = {key: value for key, value in call.kwargs.items() if not key.startswith(("y_", "sample_"))}
                is_repeatable = is_unchanged and y is truth
                scoring = Scoring(metric=call.function, options=options, method=made.method)
                self.cases.scored(made.case, y, scoring if is_repeatable else Scoring())
                break
        return None

    def _used(self, call: Call, model: Any, given: Any) -> tuple[Use | None, Case | None]:
        trained = self._models.get(model)
        if not trained:
            if hasattr(model, "get_params") and estimators.is_predictor(model):
                reason = "was not seen to be fitted on rows that can be read"
                self.writer.add(NotFollowed(call.site, estimators.title(model), reason))
            return None, None
        if dataset := self._datasets.get(given):
            sample, part = dataset.sample, dataset.part
        elif data := self._data(call, given):
            data = self._apart_from(trained.part, data)
            sample, part = self.writer.sample(data), Part(data, None, trained.part.is_kept, trained.part.unread)
            self.cases.keep_for_refit(part, None, given, None)
        else:
            self.writer.add(NotFollowed(call.site, trained.fit.what, "is given rows that cannot be read"))
            return None, None
        use = self.writer.add(Use(call.site, trained.fit.what, "predict", sample, trained.fit))
        self.writer.note_rotation(use)
        return use, None if trained.fit.baseline else self.cases.add(use, trained.part, part)

    def _apart_from(self, train: Part, data: Data) -> Data:
        """Two rows that stem from one, as after a join or in windows, are not the same row."""
        shared = np.flatnonzero(np.isin(data.rows.ids, train.rows.ids, kind="table"))
        if not len(shared) or data.rows is train.rows or data.rows.marks != train.rows.marks:
            return data
        grid: Grid = data.grid.without(train.unread)
        if np.mean(among(grid.hashes[shared], np.sort(train.hashes))) > 0.5 or len(shared) == grid.length:
            return data
        ids = data.rows.ids.copy()
        ids[shared] = self.ledger.new_rows(len(shared), ids[shared])
        return data._replace(rows=data.rows._replace(ids=ids))
