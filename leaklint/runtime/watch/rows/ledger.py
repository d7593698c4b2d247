"""Give each row of a run a number, and recognise it when it comes by again."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from leaklint.facts.marks import NO_MARKS, Marks
from leaklint.facts.observed import PIECE
from leaklint.facts.sites import Site
from leaklint.runtime.watch.identity import ByIdentity
from leaklint.runtime.watch.rows.grid import Flags, Grid, Positions, are_records, grid_of, spread
from leaklint.runtime.watch.rows.matching import ABSENT, Aligner, Alignment, Seen
from leaklint.runtime.watch.rows.tables import Column, Table, column_of, telling_columns

# What is kept of one table, of one step's output, and of each kind in all. A cell takes four bytes.
_TABLE_CELLS, _OUTPUT_CELLS, _ALL_CELLS = 4_000_000, 1_000_000, 8_000_000
_MOST_KEPT = 24
_COMPARED_ROWS = 500
# Fewer rows in common than this are taken for equal values, not for the same rows.
_LEAST_SHARE, _FEWEST_ROWS = 0.1, 8
_MOST_TABLES_IN_ONE = 12
_MOST_IN_SIGHT = 12
_FEWEST_LABELS = 50


class Followed(NamedTuple):
    """Which rows some data holds, and what they went through."""

    ids: Positions
    marks: Marks = NO_MARKS
    history: Marks = NO_MARKS
    is_exact: bool = True  # False if rows that look alike could not be told apart


class _Known(NamedTuple):
    seen: Seen
    rows: Followed
    is_table: bool
    changed: Flags | None = None  # the cells that the step which made it computed
    narrows: bool = False  # that step only picked columns


class Ledger:
    def __init__(self, variables: Callable[[], Iterable[tuple[str, Any]]]) -> None:
        self.tables: list[Table] = []
        self.size = 0
        self.vectors: deque[tuple[str, Any]] = deque(maxlen=_MOST_IN_SIGHT)  # loaded arrays of one dimension
        self._sampled: list[Table] = []
        self._sparse: deque[tuple[Positions, Followed]] = deque(maxlen=4)  # with the number of values in each row
        self._predicted: deque[bytes] = deque(maxlen=_MOST_KEPT)
        self._variables = variables
        self._known: list[_Known] = []
        self._objects: ByIdentity[tuple[bytes, Followed]] = ByIdentity()

    def load(self, data: Any, grid: Grid, site: Site, path: str) -> None:
        """A file that holds rows which were seen before, as one that the program saved, keeps their numbers."""
        same = (known for known in self._known if known.seen.length == grid.length and known.seen.width == grid.width)
        aligner = Aligner(grid)
        for known in same:
            if np.array_equal(known.seen.keys, grid.block(columns=known.seen.columns), equal_nan=True):
                self.remember(data, grid, self._with_marks(aligner, known.rows.ids, known.rows.is_exact))
                return
        self.remember(data, grid, self._new_table(grid, site, path))

    def stack(self, data: Any, grid: Grid, site: Site, lengths: list[int]) -> None:
        """Of many small tables, as of one file for each patient, none is a share large enough to be recognised."""
        if not self._match(grid):
            self.remember(data, grid, self._new_table(grid, site))
            self.tables[-1].columns[PIECE] = Column(np.repeat(np.arange(len(lengths), dtype=float), lengths), "number")

    def follow(self, data: Any, grid: Grid, y: Any = None) -> Followed:
        if rows := self._recalled(data, grid):
            return rows
        rows = self._match(grid) or self._within_sparse(data)
        if rows is None:
            # A table from a database, a join or some arithmetic was never seen whole, but may be in a variable.
            for table in _tables_among(self._variables()):
                may_hold = len(table) >= grid.length and (type(table) is not np.ndarray or table.shape[1] == grid.width)
                if may_hold and table is not data and self._objects.get(table) is None:
                    self._adopt(table)
            rows = self._match(grid) or self._by_labels(grid, y) or self._new_table(grid)
        self.remember(data, grid, rows)
        return rows

    def remember(self, data: Any, grid: Grid, rows: Followed) -> None:
        self._objects.set(data, (_checksum(grid), rows))

    def picked(self, data: Any, grid: Grid, rows: Followed) -> None:
        """A call says which rows these are. Their order tells equal ones apart later on."""
        self.remember(data, grid, rows)
        if grid.length * grid.width <= _OUTPUT_CELLS:
            self._keep(_Known(Seen(grid, _OUTPUT_CELLS), rows, False))

    def transformed(self, data: Any, grid: Grid, rows: Followed, before: Grid | None) -> None:
        """`before` is the input, unless the step overwrote it."""
        self.remember(data, grid, rows)
        if hasattr(data, "tocsr"):
            self._sparse.append((np.diff(data.tocsr().indptr), rows))
        seen = Seen(grid, _OUTPUT_CELLS)
        changed = np.ones(seen.keys.shape, bool)
        if before and before.width == grid.width:
            old = np.concatenate(list(before.chunks(seen.columns)))
            changed = (old != seen.keys) & ~np.isnan(seen.keys)
        if before:
            sample = spread(grid.length, _COMPARED_ROWS)
            inputs = {column.tobytes() for column in before.block(sample).T}
            changed[:, [column.tobytes() in inputs for column in seen.keys[sample].T]] = False
        self._keep(_Known(seen, rows, False, changed, bool(before and grid.width < before.width)))

    def predicted(self, values: Any) -> None:
        """Clusters gather like rows as entities do, but come from the features."""
        if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "iu" and len(values):
            self._predicted.append(_checksum(Grid(values), _COMPARED_ROWS))

    def new_rows(self, count: int, copies: Positions | None = None) -> Positions:
        return self._add(Table(self.size, count, {}, copies=copies))

    def sampled_rows(self, count: int) -> Positions:
        ids = self.new_rows(count)
        self._sampled.append(self.tables[-1])
        return ids

    def real_rows(self, rows: Followed) -> Positions | None:
        """Where the rows are that no sampler made, if one made any."""
        made = [(rows.ids >= x.first) & (rows.ids < x.first + x.length) for x in self._sampled] if rows.history else []
        return np.flatnonzero(~np.any(made, axis=0)) if np.any(made) else None

    def originals(self, ids: Positions) -> Positions:
        found = ids.copy()
        for table in reversed(self.tables):
            if table.copies is not None:
                inside = (found >= table.first) & (found < table.first + table.length)
                found[inside] = table.copies[found[inside] - table.first]
        return found

    def tables_of(self, ids: Positions) -> list[tuple[Table, Flags]]:
        """The tables that hold these rows and which rows each holds, the largest share first."""
        which = np.searchsorted([table.first for table in self.tables], ids, side="right") - 1
        counts = np.bincount(which)
        return [(self.tables[at], which == at) for at in np.argsort(-counts)[:_MOST_TABLES_IN_ONE] if counts[at]]

    def columns(self, ids: Positions) -> dict[str, Column]:
        """The tables' columns for these rows, whether or not the program kept them."""
        found: dict[str, Column] = {}
        ids = self.originals(ids)
        for table, inside in self.tables_of(ids):
            for name, column in (self._columns_beside(table) | table.columns).items():
                merged = found.setdefault(name, column._replace(values=np.full(len(ids), np.nan)))
                merged.values[inside] = column.values[ids[inside] - table.first]
        return found

    def _columns_beside(self, table: Table) -> dict[str, Column]:
        """A bare matrix often comes with files of its labels and ids, which have just as many rows."""
        if not all(name.isdigit() for name in table.names):
            return {}
        columns = _columns_among(self.vectors, table.length)
        for other in self.tables:
            if other.loaded and other.length == table.length:
                columns |= other.columns
        return columns

    def _within_sparse(self, data: Any) -> Followed | None:
        """After `hstack`, each row has the values that a vectoriser gave it, and a few more."""
        if not hasattr(data, "tocsr"):
            return None
        counts = np.diff(data.tocsr().indptr)
        for own, rows in reversed(self._sparse):
            if len(own) == len(counts) and np.all(counts >= own) and np.std(counts - own) < 0.7 * np.std(own):
                return rows
        return None

    def _recalled(self, data: Any, grid: Grid) -> Followed | None:
        checksum, rows = self._objects.get(data) or (None, None)
        return rows if rows and checksum == _checksum(grid) else None

    def _by_labels(self, grid: Grid, y: Any) -> Followed | None:
        """Features that were computed beyond recognition still stand beside the labels of their table."""
        labels = grid_of(y)
        if not labels or labels.length != grid.length or grid.length < _FEWEST_LABELS:
            return None
        steps = np.diff(labels.block(spread(grid.length, _COMPARED_ROWS))[:, 0])
        if min(np.sum(steps < 0), np.sum(steps > 0)) < _FEWEST_ROWS:
            return None  # labels in sorted order fit too many tables
        for known in self._known:
            for positions, *_ in Aligner(labels).at_a_glance(known.seen) if known.seen.names or known.is_table else ():
                if len(np.unique(positions)) == len(positions):
                    rows = Followed(known.rows.ids[positions])
                    self._keep(_Known(Seen(grid, _OUTPUT_CELLS), rows, False))
                    return rows
        return None

    def _adopt(self, table: Any) -> None:
        if grid := grid_of(table):
            self.remember(table, grid, self._match(grid, keep=True) or self._new_table(grid))

    def _add(self, table: Table) -> Positions:
        self.tables.append(table)
        self.size += table.length
        return np.arange(table.first, self.size, dtype=np.int32)

    def _new_table(self, grid: Grid, loaded: Site | None = None, path: str = "") -> Followed:
        table = Table(self.size, grid.length, telling_columns(grid), frozenset(grid.names or ()), loaded, path)
        if not grid.names:
            table.columns.update(_columns_among(self._variables(), grid.length))
        for name, column in list(table.columns.items()) if self._predicted and not loaded else ():
            if _checksum(Grid(column.values), _COMPARED_ROWS) in self._predicted:
                del table.columns[name]
        rows = Followed(self._add(table))
        self._keep(_Known(Seen(grid, _TABLE_CELLS), rows, loaded is not None))
        # The columns of older tables go, so that a program which reads one file after another does not fill memory.
        cells = 0
        for each in reversed(self.tables):
            if cells > _ALL_CELLS:
                each.columns.clear()
            cells += 2 * each.length * len(each.columns)
        return rows

    def _keep(self, known: _Known) -> None:
        """Loaded tables have a budget of their own, so that a long series of steps does not push them out."""
        peers = [each for each in self._known if each.is_table == known.is_table]
        self._known.insert(0, known)
        cells = np.cumsum([each.seen.keys.size for each in peers]) + known.seen.keys.size
        most = _MOST_KEPT * (4 if known.is_table else 1)
        gone = {id(each) for at, each in enumerate(peers) if at >= most or cells[at] > _ALL_CELLS}
        self._known = [each for each in self._known if id(each) not in gone]

    def _match(self, grid: Grid, keep: bool = False) -> Followed | None:
        aligner = Aligner(grid)
        found = self._alignments(aligner)
        ids = np.full(grid.length, ABSENT, np.int32)
        for known, (positions, agreement, share) in found:
            is_new = (ids == ABSENT) & (positions != ABSENT)
            is_enough = share == 1 or (share >= _LEAST_SHARE and is_new.sum() >= _FEWEST_ROWS)
            if is_enough and agreement >= found[0][1].agreement / 2:
                ids[is_new] = np.where(positions >= 0, known.rows.ids[np.maximum(positions, 0)], positions)[is_new]
        if np.mean(ids >= 0) < _LEAST_SHARE:
            return None
        is_exact = found[0][0].rows.is_exact and bool(np.mean((ids < 0) & (ids != ABSENT)) < 0.05)
        rows = self._with_marks(aligner, ids, is_exact)
        # A row that comes twice, from a join or a sample with replacement, is a row of its own the second time.
        repeats = _repeats(ids, self.size)
        if keep := keep or bool(repeats.any() or ids.min() < 0):
            ids[repeats] = self.new_rows(int(repeats.sum()), ids[repeats])
            ids[ids < 0] = self.new_rows(int(np.sum(ids < 0)))
        if keep:
            self._keep(_Known(Seen(grid, _OUTPUT_CELLS), rows, False))
        return rows

    def _alignments(self, aligner: Aligner) -> list[tuple[_Known, Alignment]]:
        """The best first. Among equals, the one that places most rows, and then the latest."""
        found = []

        def by_indices(seen: Seen) -> Iterator[Alignment]:
            return aligner.by_indices(seen, _indices_among(self._variables(), aligner.grid.length))

        for method in (aligner.at_a_glance, aligner.by_search, by_indices):
            for known in self._known:
                for alignment in method(known.seen):
                    if alignment.quality == 1 and alignment.positions.min() >= 0:
                        return [(known, alignment)]
                    found.append((known, alignment))
            if any(alignment.agreement > 0.75 for _, alignment in found):
                break
        return sorted(found, key=lambda pair: (-pair[1].quality, -np.mean(pair[1].positions >= 0)))

    def _with_marks(self, aligner: Aligner, ids: Positions, is_exact: bool) -> Followed:
        """A step's marks go to the data that holds values which the step computed, or just the columns it picked."""
        marks, history, explained = NO_MARKS, NO_MARKS, set[bytes]()
        for known in self._known:
            if known.changed is None and not known.rows.history:
                continue
            places = np.full(self.size + 2, ABSENT, np.int32)  # the last two take the negative ids
            places[known.rows.ids] = np.arange(known.seen.length)
            rows = np.flatnonzero(places[ids] >= 0)
            if len(rows) < len(ids) * _LEAST_SHARE:
                continue
            rows = rows[spread(len(rows), _COMPARED_ROWS)]
            made_later = ids[rows].max() >= self._first_copy(known)
            history |= known.rows.history if made_later else NO_MARKS
            if known.changed is None:
                continue
            own = {column.tobytes() for column in aligner.grid.block(rows).T}
            its = [column.tobytes() for column in known.seen.keys[places[ids[rows]]].T]
            changed = np.asarray(known.changed[places[ids[rows]]].any(axis=0))
            computed = {column for column, is_new in zip(its, changed, strict=True) if is_new} & own
            is_the_pick = known.narrows and aligner.grid.width == known.seen.width and own.issuperset(its)
            if evidence := (set(its) if is_the_pick else computed) - explained:
                marks |= known.rows.marks
                explained |= evidence | (own if is_the_pick else set())
        return Followed(ids, marks, history, is_exact)

    def _first_copy(self, known: _Known) -> int:
        """Only data that holds rows which a sampler added has that sampler in its history."""
        return self.tables_of(known.rows.ids.max(keepdims=True))[0][0].first


def _tables_among(variables: Iterable[tuple[str, Any]]) -> list[Any]:
    """Data frames, matrices and lists of records, the longest first."""
    kinds = np.ndarray, getattr(sys.modules.get("pandas"), "DataFrame", None)
    widths = {}
    for _, value in variables:
        if type(value) in kinds and value.ndim == 2:
            widths[id(value)] = value, value.shape[1]
        elif are_records(value) and len(value) * len(value[0]) <= _OUTPUT_CELLS:
            widths[id(value)] = value, len(value[0])
    return [table for table, _ in sorted(widths.values(), key=lambda x: (-len(x[0]), -x[1]))[:_MOST_IN_SIGHT]]


def _indices_among(variables: Iterable[tuple[str, Any]], length: int) -> Iterator[Positions]:
    """Index arrays and masks that pick this many rows."""
    for _, value in variables:
        if type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "ib":
            positions = np.flatnonzero(value) if value.dtype.kind == "b" else value
            if len(positions) == length and len(np.unique(head := positions[:100])) == len(head):
                yield positions


def _columns_among(variables: Iterable[tuple[str, Any]], length: int) -> dict[str, Column]:
    """Beside a bare matrix, the ids and dates of its rows are arrays or lists of their own."""
    room = min(max(_OUTPUT_CELLS // length, 2), _MOST_IN_SIGHT)
    columns: dict[str, Column] = {}
    for name, values in islice((pair for pair in variables if _may_be_ids(pair[1], length)), room):
        if (grid := grid_of(values)) and grid.width == 1:
            grid.names = [name]
            columns |= {name: column_of(grid, 0)} | telling_columns(grid)
    return columns


def _may_be_ids(values: Any, length: int) -> bool:
    if type(values) is list:
        return len(values) == length and issubclass(type(values[0]), str | int | np.integer | PurePath)
    if type(values) is not np.ndarray or values.shape not in ((length,), (length, 1)):
        return False
    kind = values.dtype.kind  # MATLAB saves ids as floats
    return kind in "iuUSOM" or (kind == "f" and np.array_equal(values[:100], np.round(values[:100])))


def _repeats(ids: Positions, size: int) -> Flags:
    first = np.zeros(size + 2, np.int32)
    first[ids[::-1]] = np.arange(len(ids))[::-1]
    return np.asarray((ids >= 0) & (first[ids] != np.arange(len(ids))))


def _checksum(grid: Grid, rows: int = 16) -> bytes:
    """It notices most changes in place."""
    return grid.block(np.linspace(0, grid.length - 1, rows).astype(int)).tobytes() + str(grid.length).encode()
