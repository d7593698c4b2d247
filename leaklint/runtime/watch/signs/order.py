"""Find a time order that the split cuts across: in a column of dates, in the table's own order, or in windows."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leaklint.facts.observed import MixedTime, SharedWindows
from leaklint.runtime.watch.rows.grid import Flags, Numbers, Positions, among, bits, distinct_counts, hash_rows, spread
from leaklint.runtime.watch.rows.matching import join
from leaklint.runtime.watch.rows.tables import Column
from leaklint.runtime.watch.signs.study import MATTERS, Study, correlation, mid_ranks, shuffled_order, without_means

# The target's autocorrelation: by a column of dates, and in an order that may be anything.
DATED, UNDATED = 0.3, 0.5
MIXED = 0.5  # of the held-out rows come before some training row
CLOSE = 0.05  # of the whole span
_FEWEST_DATES = 20
_FEWEST_SPELLS = 10  # of one class, in a recording
_FAR = 8  # rows
_RUN = 3
_YEAR = 365.25 * 24 * 3600
_LIFETIME = 40  # years


def holds_out_the_latest(study: Study) -> bool:
    dates = _dates(study).values()
    return any(np.mean(_is_earlier(study, values)) < 0.02 and np.nanmin(values) < np.nanmax(values) for values in dates)


def mixed_time(study: Study, is_sorted_by_class: bool) -> tuple[MixedTime, Numbers] | None:
    """With the time of each row."""
    name: str | None
    for name, times in _dates(study).items():
        trained = times[: study.size]
        if np.isnan(times).mean() < 0.1 and len(np.unique(trained[study.train.sampled])) >= _FEWEST_DATES:
            following = 1 - study.unexplained(shuffled_order(trained))
            is_series = following >= max(DATED, 4 / np.sqrt(study.size)) and not _are_birthdays(study, times)
            if is_series and (found := _mixed(study, times, name, following, is_dated=True)):
                return found, times
    for name, times in () if is_sorted_by_class else _undated_orders(study):
        order = np.argsort(times[: study.size], kind="stable")
        following = 1 - study.unexplained(order)
        is_series = (
            following >= UNDATED and not is_sorted_by_target(study, order) and _runs_as_time(study, times, order)
        )
        if is_series and (found := _mixed(study, times, name, following, is_dated=False)):
            return found, times
    return None


def _dates(study: Study) -> dict[str, Numbers]:
    """In years."""
    known = {name: column for name, column in study.columns.items() if not np.isnan(column.values).all()}
    dates = {name: years for name, column in known.items() if (years := _in_years(column)) is not None}
    return dates or dict(_dates_in_parts(known))


def _dates_in_parts(columns: dict[str, Column]) -> Iterator[tuple[str, Numbers]]:
    """A year, a month and a day side by side. Without the day, the year is as often that of a car or a house."""
    names = list(columns)
    for at, name in enumerate(names):
        years = columns[name].values
        if columns[name].kind != "number" or not 1700 <= np.nanmin(years) <= np.nanmax(years) <= 2100:
            continue
        for pair in (names[at + 1 : at + 3], names[max(at - 2, 0) : at]):
            for months, days in permutations((columns[each].values for each in pair), 2):
                dates = _in_years(Column(years * 10_000 + months * 100 + days, "number"))
                if np.nanmax(months) <= 12 and 28 <= np.nanmax(days) <= 31 and dates is not None:
                    yield name, dates


def _in_years(column: Column) -> Numbers | None:
    """Dates, whole numbers such as 20240131, or the seconds or milliseconds since 1970 of moments from 1995 to 2040."""
    values = column.values[~np.isnan(column.values)]
    if column.kind != "number" or not len(values):
        return column.values / _YEAR if column.kind == "date" else None
    low, high = values.min(), values.max()
    if low >= 1700_01_01 and high <= 2100_12_31:
        months, days = values // 100 % 100, values % 100
        are_dates = np.all((months >= 1) & (months <= 12) & np.isin(days, range(1, 32)))
        return column.values / 10_000 if are_dates else None
    return next((column.values / x / _YEAR for x in (1, 1000) if 7.9e8 * x < low and high < 2.2e9 * x), None)


def _are_birthdays(study: Study, years: Numbers) -> bool:
    """Days that are strewn over a lifetime, in a table that is in another order, tell an age and not a moment."""
    if np.nanmax(years) - np.nanmin(years) < _LIFETIME or study.file_order is None:
        return False
    gaps = np.round(np.diff(np.unique(years[~np.isnan(years)])) * 365)
    is_strewn = np.unique(gaps, return_counts=True)[1].max() < len(gaps) / 2 and len(np.unique(gaps)) > 10
    return bool(is_strewn and 0.4 < np.mean(np.diff(years[study.file_order]) < 0) < 0.6)


def _undated_orders(study: Study) -> Iterator[tuple[str | None, Numbers]]:
    """A column that counts the rows, as a number of the day does, and the table's own order."""
    if study.size < 50:
        return
    for name, (values, kind, _) in study.columns.items():
        is_dense = kind == "number" and 0.9 * len(values) < np.ptp(values) < 1.5 * len(values)
        if is_dense and np.all(values == np.round(values)) and len(np.unique(values)) == len(values):
            yield name, values
    if study.file_order is not None:
        yield None, study.ids.astype(float)


def is_sorted_by_target(study: Study, order: Positions) -> bool:
    """Also where it was sorted in a few batches. A series that rises with some setbacks is not."""
    steps = np.diff(study.target[order])
    if study.are_classes:
        return bool(np.count_nonzero(steps) <= max(3 * study.target.max(), _FEWEST_SPELLS))
    return bool(min(np.sum(steps < 0), np.sum(steps > 0)) <= 0.02 * np.count_nonzero(steps))


def _runs_as_time(study: Study, times: Numbers, order: Positions) -> bool:
    """A table that is merely sorted has like neighbours too, but because of its features, and at any distance."""
    sampled = np.argsort(times[study.train.sampled])
    sample = study.train.sample[sampled][:, spread(len(study.train.names), 50)]
    target, ranks = study.target[study.train.sampled[sampled]], np.array([mid_ranks(each) for each in sample.T]).T
    known = np.column_stack([ranks[:, : len(ranks) // 4], np.ones(len(ranks))])
    beyond_features = _following(target - known @ np.linalg.lstsq(known, target, rcond=None)[0])
    fading = study.error(order[_FAR:], order[:-_FAR]).mean() / study.unexplained(order)
    if not study.are_classes and study.unexplained(order) < 0.1 and beyond_features >= 0.7 and fading >= 2:
        return True  # a random walk
    measured = [own for own, values in zip(ranks.T, sample.T, strict=True) if _is_measured_anew(values)]
    if study.are_classes:  # rows that are gathered by class are alike for that reason alone
        measured = [without_means(each, target.astype(int)) for each in measured]
    if measured and np.median([*map(_following, measured)]) >= UNDATED and (beyond_features >= 0.2 or fading >= 1.5):
        return True
    steps = np.diff(times[order])
    cycles = (np.diff(x.values[order]) for x in study.columns.values() if x.kind == "number")
    return any(np.mean(each == steps) > 0.7 and np.sum(each < 0) >= 3 for each in cycles)


def _following(values: Numbers) -> float:
    return correlation(values[1:], values[:-1])


def _is_measured_anew(values: Numbers) -> bool:
    """Neither a column that the table is sorted by, nor one that stands still in blocks, as a maker's name does."""
    steps = np.diff(values)
    falls, rises = np.sum(steps < 0), np.sum(steps > 0)
    return bool(falls + rises >= 0.4 * len(steps) and min(falls, rises) >= 0.05 * (falls + rises))


def _is_earlier(study: Study, times: Numbers) -> Flags:
    trained = np.sort(times[: study.size][~np.isnan(times[: study.size])])
    return np.asarray(times[study.size :] < (trained[int(len(trained) * 0.99)] if len(trained) else np.nan))


def _mixed(study: Study, times: Numbers, name: str | None, following: float, is_dated: bool) -> MixedTime | None:
    is_earlier = _is_earlier(study, times)
    if is_earlier.mean() < MIXED:
        return None
    moments = mid_ranks(times[: study.size]).astype(np.float32)

    def close(rows: Positions, others: Positions) -> Flags:
        return np.asarray(np.abs(moments[rows] - moments[others]) < CLOSE)

    nearby, cost = study.nearest(np.arange(len(study.train.sampled)), close)
    if not is_dated and (nearby < 3 * CLOSE or not _interleaves(study, times)):
        return None
    latest = np.nanmax(times[: study.size])
    earlier = int(np.sum(times[study.size :] < latest))
    column = study.origin(name) if name else None
    return MixedTime(study.use, column, earlier, len(is_earlier), following, is_dated, cost >= MATTERS)


def _interleaves(study: Study, times: Numbers) -> bool:
    """Without dates, a block that is held out may be the latest: the table may run backwards."""
    is_tested = np.argsort(times, kind="stable") >= study.size
    return bool(np.count_nonzero(np.diff(is_tested)) >= 10)


def shared_windows(study: Study) -> SharedWindows | None:
    """A run of values in a held-out row stands elsewhere in a training row, whose target is like its own."""
    chosen = spread(len(study.test.sample), 500)
    train, test = study.train.sample, study.test.sample[chosen]
    if train.shape[1] <= _RUN or study.train.is_summed or not study.test.labels or not _is_mixed_or_unknown(study):
        return None
    train = train[:, : max(200_000 // len(train), 48)]
    if among(bits(test[:, : train.shape[1]]), np.sort(bits(train), axis=None)).mean(axis=0).max() < 0.025:
        return None  # hardly a value is in both, let alone a run
    runs = np.array([hash_rows(each) for each in sliding_window_view(train, _RUN, axis=1).swapaxes(0, 1)])
    # Other columns may stand before the window, or after it.
    for start in sorted({0, (len(runs) - 1) // 2, len(runs) - 1}):
        asked = test[:, start : start + _RUN]
        telling = np.flatnonzero((distinct_counts(asked.T) == _RUN) & ~np.isin(hash_rows(asked), runs[start]))
        if len(telling) < max(10, len(test) / 2):
            continue
        nearest_first = runs[np.argsort(np.abs(np.arange(len(runs)) - start), kind="stable")]
        known, first = np.unique(nearest_first, return_index=True)
        # The same values in another order say how often a run is found by chance.
        found, by_chance = (join(hash_rows(each), known) for each in (asked[telling], asked[telling][:, [1, 0, 2]]))
        count = int(np.sum(found >= 0))
        share = count / len(telling)
        # Next to the cut of an ordered split, a few rows always reach back.
        is_many = share >= max(0.5 * len(train) / study.size, 0.05) and share * len(study.test.hashes) > train.shape[1]
        if is_many and count > 10 * np.sum(by_chance >= 0):
            own = study.test.labels.values[study.test.sampled[chosen[telling[found >= 0]]]]
            theirs = study.labels[study.train.sampled[first[found[found >= 0]] % len(train)]]
            if _likeness(study, own, theirs) >= DATED:
                return SharedWindows(study.use, count, len(test))
    return None


def _likeness(study: Study, own: Numbers, theirs: Numbers) -> float:
    if study.are_classes:
        return float(1 - np.mean(own != theirs) / study.random_error)
    return correlation(mid_ranks(own), mid_ranks(theirs))


def _is_mixed_or_unknown(study: Study) -> bool:
    return study.file_order is None or _interleaves(study, study.ids.astype(float))
