"""Arrays, frames, sparse matrices and lists, all read as columns of numbers. Text becomes a hash of itself."""

from __future__ import annotations

import copy
import re
import sys
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.floating[Any]]
Positions = NDArray[np.integer[Any]]
Hashes = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Kind = Literal["number", "text", "date"]

# A sparse matrix that is wider than this is read as a few random sums of its columns.
_WIDEST_SPARSE = 256
_SUMS = 32
_LONGEST_TEXT = 500
_SUMMED_BUCKETS = 4093
_CELLS_AT_A_TIME = 250_000
_PUNCTUATION = b" \t\r\n.,;:!?'\""
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_DATE = re.compile(
    r"(\d{4}[-/]\d\d?([-/]\d\d?)?|\d\d?[-/. ]\w{1,9}[-/. ]\d{2,4}|[A-Z]\w+ \d\d?, \d{4})([ T]\d.*)?"
    rf"|({_MONTH}[- ]|\d\d/)\d{{4}}|\d{{4}}[- ]{_MONTH}"
)


class Grid:
    """A view of the program's data, which it neither copies nor changes."""

    def __init__(self, data: Any) -> None:
        self.names: list[str] | None = None
        self.labels: Positions | None = None  # a pandas index of integers
        self.index: Any = getattr(data, "index", None) if hasattr(data, "iloc") else None
        self.is_summed = False
        self._matrix: Any = None
        self._raw: list[Any] = []
        self._read: dict[int, tuple[Any, Kind]] = {}
        if hasattr(data, "iloc"):
            columns = list(data.items()) if data.ndim == 2 else [(data.name, data)]
            self.names = [str(name) for name, _ in columns] if data.ndim == 2 or data.name is not None else None
            self._raw = [values for _, values in columns]
            self.labels = data.index.to_numpy() if data.index.dtype == np.int64 else None
        elif hasattr(data, "get_columns"):
            self.names, self._raw = list(data.columns), [each.to_numpy() for each in data.get_columns()]
        elif hasattr(data, "tocsr"):
            self.is_summed = data.shape[1] > _WIDEST_SPARSE
            self._matrix = _summed(data.tocsr()) if self.is_summed else data.tocsr()
        elif are_records(data):
            self._take_records(data)
        else:
            self._take_array(data)
        self.length: int = len(self._raw[0]) if self._raw else self._matrix.shape[0]
        self.width: int = len(self._raw) or self._matrix.shape[1]

    def _take_records(self, data: list[Any]) -> None:
        if type(data[0]) is dict:
            self.names = [str(key) for key in data[0]]
            self._raw = [_parsed([record.get(key) for record in data]) for key in data[0]]
        else:
            self._raw = [_parsed(cells) for cells in zip_longest(*data)]

    def _take_array(self, data: Any) -> None:
        # NumPy would pad every text of a list to the longest, and refuses lists of tokens.
        first = data[0] if isinstance(data, list | tuple) else None
        is_text = isinstance(first, str | dict) or (isinstance(first, list) and isinstance(first[0], str))
        array = np.fromiter(data, object, len(data)) if is_text else np.asarray(data)
        if array.dtype.names:
            self.names, self._raw = list(array.dtype.names), [array[name] for name in array.dtype.names]
        elif array.dtype.kind in "biuf":
            self._matrix = array.reshape(len(array), -1)
        else:
            self._raw = list(array.reshape(len(array), -1).T)

    def block(self, rows: Positions | slice = slice(None), columns: Sequence[int] | None = None) -> Numbers:
        """Single precision, so that a value is itself after a cast."""
        with np.errstate(all="ignore"):
            if self._raw:
                chosen = range(self.width) if columns is None else columns
                found = np.array([self._column(each)[0][rows] for each in chosen], np.float32).T
            else:
                found = self._matrix[rows] if columns is None else self._matrix[rows][:, list(columns)]
                found = np.array(found.toarray() if hasattr(found, "toarray") else found, np.float32)
            found += 0  # -0.0 becomes 0.0
        found[np.isnan(found)] = np.nan  # there are several
        return found

    def column(self, position: int) -> Numbers:
        """A copy, in full precision."""
        values = self._column(position)[0] if self._raw else self._matrix[:, [position]]
        return np.array(values.toarray() if hasattr(values, "toarray") else values, float).ravel()

    def kind(self, position: int) -> Kind:
        return self._column(position)[1] if self._raw else "number"

    def texts(self, position: int, rows: Positions | slice = slice(None)) -> list[str]:
        values = self._raw[position]
        return [str(text) for text in getattr(values, "iloc", values)[rows]]

    def without(self, positions: Sequence[int]) -> Grid:
        """These columns of a frame keep their places, and say nothing."""
        if not positions or not self.names:
            return self
        blank = copy.copy(self)
        vars(blank).pop("hashes", None)
        blank.names = ["" if at in positions else name for at, name in enumerate(self.names)]
        blank._read = self._read | dict.fromkeys(positions, (np.zeros(self.length, bool), "number"))
        return blank

    def prose(self) -> list[int]:
        """The columns that hold running text."""
        rows, texts = spread(self.length, 100), (at for at in range(len(self._raw)) if self.kind(at) == "text")
        return [at for at in texts if sum(map(len, self._tokens(at, rows))) >= 4 * len(rows)]

    def words(self, rows: Positions) -> Numbers | None:
        """Random sums of the word counts of these rows, if a column holds running text."""
        if prose := self.prose():
            tokens = self._tokens(prose[0], rows)
            return np.array([_signs(each).sum(axis=0) / max(len(each), 1) ** 0.5 for each in tokens])
        return self.block(rows) if self.is_summed else None

    def _tokens(self, position: int, rows: Positions) -> list[list[str]]:
        return [text[:_LONGEST_TEXT].split() for text in self.texts(position, rows)]

    def chunks(self, columns: Sequence[int] | None = None) -> Iterator[Numbers]:
        step = max(_CELLS_AT_A_TIME // self.width, 1000 if self._raw else 1)
        return (self.block(slice(start, start + step), columns) for start in range(0, self.length, step))

    @cached_property
    def hashes(self) -> Hashes:
        return np.concatenate([hash_rows(chunk) for chunk in self.chunks()])

    def _column(self, position: int) -> tuple[Any, Kind]:
        if position not in self._read:
            self._read[position] = _as_numbers(self._raw[position])
        return self._read[position]


def grid_of(data: Any) -> Grid | None:
    """None for what holds no rows, or would be used up or computed by a look at it."""
    kinds = (list, tuple, np.ndarray)
    if not isinstance(data, kinds) and not any(hasattr(type(data), mark) for mark in ("iloc", "get_columns", "tocsr")):
        return None
    try:
        grid = Grid(data) if not hasattr(type(data), "compute") else None
    except (ValueError, IndexError, AttributeError):  # empty, ragged or without a dimension
        return None
    return grid if grid and grid.length and grid.width else None


def are_records(data: Any) -> bool:
    """Rows as the `csv` module gives them: dicts with the same keys, or lists of one length with texts for numbers."""
    if type(data) is not list or len(data) < 2 or type(data[0]) not in (dict, list) or not data[0]:
        return False
    first, *others = data[:20]
    if any(type(each) is not type(first) or len(each) != len(first) for each in others):
        return False
    if type(first) is dict:
        return all(each.keys() == first.keys() for each in others)
    return type(first[0]) is str and any(_parsed(cells).dtype == float for cells in zip(first, *others, strict=True))


def multipliers(width: int) -> Hashes:
    return np.random.default_rng(0).integers(2**63, size=width, dtype=np.uint64) * np.uint64(2) + np.uint64(1)


def bits(block: Numbers) -> NDArray[np.uint32]:
    """Equal for equal values, missing ones too."""
    return block.view(np.uint32)


def hash_rows(block: Numbers) -> Hashes:
    """A weighted sum, so that the hash of a row with one cell changed follows from the row's own."""
    return np.asarray(np.einsum("ij,j->i", bits(block), multipliers(block.shape[1]), dtype=np.uint64))


def spread(length: int, most: int) -> Positions:
    """Up to `most` positions in order, the same for the same length. Even steps could fall in with the data's own."""
    if length <= most:
        return np.arange(length)
    return np.sort(np.random.default_rng(0).choice(length, most, replace=False))


def distinct_counts(block: Numbers) -> Positions:
    ordered = np.sort(bits(block), axis=0)
    return np.asarray(1 + (ordered[1:] != ordered[:-1]).sum(axis=0))


def among(values: NDArray[Any], ordered: NDArray[Any]) -> Flags:
    return np.asarray(ordered[np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)] == values)


def _parsed(cells: Sequence[Any]) -> NDArray[Any]:
    """Numbers, if all cells read as such but a heading."""
    values = np.fromiter(cells, object, len(cells))
    values[[each is None or (type(each) is str and not each) for each in cells]] = np.nan
    for heading in (0, 1):
        with suppress(ValueError, TypeError):
            return np.append([np.nan] * heading, values[heading:].astype(float))
    return values


def _signs(tokens: list[str]) -> Numbers:
    hashes = np.array([zlib.crc32(each.encode(errors="replace")) for each in tokens], np.uint32)
    return np.unpackbits(hashes.view(np.uint8)).reshape(-1, 32) - 0.5


def _summed(matrix: Any) -> Any:
    shape = matrix.shape[0], _SUMMED_BUCKETS
    folded = type(matrix)((matrix.data, matrix.indices % _SUMMED_BUCKETS, matrix.indptr), shape=shape)
    return folded @ np.random.default_rng(0).normal(size=(_SUMMED_BUCKETS, _SUMS))


def _as_numbers(values: Any) -> tuple[Any, Kind]:
    if values.dtype.kind in "biuf":
        is_plain = isinstance(values.dtype, np.dtype)
        return np.asarray(values) if is_plain else values.to_numpy(dtype=float, na_value=np.nan), "number"
    if values.dtype.kind in "mM":
        return _seconds(values), "date" if values.dtype.kind == "M" else "number"
    codes, levels = _factorized(values)
    kind: Kind = "number"
    if all(isinstance(level, int | float | np.number) for level in levels):
        numbers = np.array(levels, float)
    elif (dates := _dates(levels)) is not None:
        numbers, kind = dates, "date"
    else:
        numbers, kind = np.fromiter(map(_hash_text, levels), float, len(levels)), "text"
    return np.append(numbers, np.nan)[codes], kind


def _factorized(values: Any) -> tuple[Positions, list[Any]]:
    """A missing value has the code -1."""
    if hasattr(values, "factorize"):
        try:
            codes, levels = values.factorize()
            return codes, list(levels)
        except TypeError:  # lists in its cells
            pass
    seen: dict[Any, int] = {}
    plain = (each if isinstance(each, str | int | float | np.number) else repr(each) for each in values)
    return np.array([seen.setdefault(each, len(seen)) if each == each else -1 for each in plain]), list(seen)


def _hash_text(level: object) -> float:
    data = str(level).encode(errors="replace")
    if data.count(b" ") >= 3:  # a post is the same post in capitals, or without its full stop
        data = data.lower().translate(None, _PUNCTUATION)
    return zlib.crc32(data) * 2.0**20 + zlib.adler32(data) % 2**20


def _dates(levels: list[Any]) -> Numbers | None:
    pandas = sys.modules.get("pandas")
    if not pandas or not all(_DATE.fullmatch(str(level)) for level in levels[:20]):
        return None
    with warnings.catch_warnings(action="ignore"):
        texts = [str(level) for level in levels]
        for day_first in (False, True):
            seconds = _seconds(pandas.to_datetime(texts, errors="coerce", utc=True, dayfirst=day_first))
            if np.isnan(seconds).mean() < 0.05:
                return seconds
    return None


def _seconds(values: Any) -> Numbers:
    moments = values.to_numpy(dtype="datetime64[us]") if getattr(values.dtype, "tz", None) else np.asarray(values)
    span = moments - np.datetime64(0, "s") if moments.dtype.kind == "M" else moments
    return np.asarray(span / np.timedelta64(1, "s"))
