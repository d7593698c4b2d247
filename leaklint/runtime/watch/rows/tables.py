"""Tables that rows come from, with the columns that could name an entity or a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leaklint.facts.observed import STEM
from leaklint.facts.sites import Site
from leaklint.runtime.watch.rows.grid import Grid, Kind, Numbers, Positions, distinct_counts, spread

_MOST_CELLS = 3_000_000
_MOST_COLUMNS = 80
_SAMPLED_ROWS = 500
_MOST_STEMS = 200_000
_LAST_PART = re.compile(r"[-_/\\][^-_/\\ ]*$")


class Column(NamedTuple):
    values: Numbers
    kind: Kind
    is_worded: bool = False  # its texts are words, where codes would hold digits


class Table(NamedTuple):
    """Its rows are numbered from `first` on. Rows that were made in memory may be `copies` of others, or just new."""

    first: int
    length: int
    columns: dict[str, Column]
    names: frozenset[str] = frozenset()  # of all its columns
    loaded: Site | None = None
    path: str = ""
    copies: Positions | None = None


def position_name(position: int) -> str:
    """What a column without a name is called."""
    return f"#{position}"


def column_of(grid: Grid, position: int) -> Column:
    kind = grid.kind(position)
    texts = grid.texts(position, spread(grid.length, _SAMPLED_ROWS)) if kind == "text" else []
    return Column(grid.column(position), kind, bool(texts) and sum(map(str.isdigit, "".join(texts))) < len(texts) / 2)


def telling_columns(grid: Grid) -> dict[str, Column]:
    """Texts, dates and whole numbers, and of a small table the other columns too."""
    if grid.is_summed:
        return {}
    sample = grid.block(spread(grid.length, _SAMPLED_ROWS))
    counts = distinct_counts(sample)
    is_whole = np.all((sample == np.round(sample)) | np.isnan(sample), axis=0)
    is_small = grid.length * grid.width <= _MOST_CELLS / 3
    wanted = [at for at in range(grid.width) if counts[at] > 1 and (is_small or is_whole[at])]
    wanted.sort(key=lambda at: (not is_whole[at], counts[at] < 10, grid.kind(at) == "number"))
    room = min(max(_MOST_CELLS // grid.length, 2), _MOST_COLUMNS)
    columns = {_name(grid, at): column_of(grid, at) for at in sorted(wanted[:room])}
    if grid.length <= _MOST_STEMS:
        unique = [at for at in wanted[:room] if grid.kind(at) == "text" and counts[at] > 0.9 * len(sample)]
        columns.update(_stems(grid, unique[:2]))
    return dict(_index_columns(grid)) | columns


def _name(grid: Grid, position: int) -> str:
    return grid.names[position] if grid.names else position_name(position)


def _index_columns(grid: Grid) -> Iterator[tuple[str, Column]]:
    """`index_col=0` moves an id or a date out of the columns. Plain row numbers have no name, and do not repeat."""
    index = grid.index
    if index is not None and (any(index.names) or index.dtype.kind not in "iu" or not index.is_unique):
        levels = Grid(index.to_frame(index=False))
        for at, name in enumerate(index.names):
            yield "index" if name is None else str(name), column_of(levels, at)


def _stems(grid: Grid, positions: list[int]) -> Iterator[tuple[str, Column]]:
    """`scan07_3.png` and `scan07/3.png` are each of `scan07`."""
    for at in positions:
        if all(_LAST_PART.search(text) for text in grid.texts(at, slice(20))):
            stems = Grid([_LAST_PART.sub("", text) for text in grid.texts(at)])
            if stems.kind(0) == "text":
                yield _name(grid, at) + STEM, column_of(stems, 0)
