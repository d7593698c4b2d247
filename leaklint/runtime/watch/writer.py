"""Write observed rows as the facts that the checks read."""

from __future__ import annotations

from collections import deque
from typing import Any, NamedTuple, TypeVar

import numpy as np

from leaklint.facts.columns import Columns
from leaklint.facts.marks import HOLE, NO_MARKS
from leaklint.facts.rows import Filter, Observed, Part, Rows, Side, Source, Split
from leaklint.facts.sites import Fact
from leaklint.facts.trace import FilterMade, Named, Run, Sample, Trace, Use
from leaklint.models import names
from leaklint.runtime.watch.rows.grid import Grid, Positions, grid_of, spread
from leaklint.runtime.watch.rows.ledger import Followed, Ledger

AnyFact = TypeVar("AnyFact", bound=Fact)
_RECENT_SPLITS = 32
_MOST_NAMED_COLUMNS = 200


class Data(NamedTuple):
    """One argument of a call."""

    given: Any
    grid: Grid
    rows: Followed
    names: list[str]  # of the variables that hold it


class Writer:
    def __init__(self, ledger: Ledger) -> None:
        self.facts: list[Fact] = []
        self._about_data: list[Fact] = []
        self._ledger = ledger
        self._source = Source("loaded")  # rows are numbered through the whole run
        self._hold_outs: deque[tuple[Side, int]] = deque(maxlen=2 * _RECENT_SPLITS)
        self._folds: deque[tuple[Side, int]] = deque(maxlen=2 * _RECENT_SPLITS)
        self._earlier_use: dict[int, Use] = {}

    def trace(self) -> Trace:
        # A score that is computed by hand is out of sight, so the run never shows that there is none.
        return Trace((Run(tuple(self.facts), None, complete=False),), tuple(self._about_data))

    def add(self, fact: AnyFact) -> AnyFact:
        self.facts.append(fact)
        return fact

    def split(self, split: Split, train: Positions, test: Positions) -> None:
        recent = self._folds if split.folds else self._hold_outs
        recent += ((Side(split, side), self._members(ids)) for side, ids in enumerate((train, test)))

    def sample(self, data: Data, positions: Positions | None = None) -> Sample:
        ids = data.rows.ids if positions is None else data.rows.ids[positions]
        rows, name = self._rows(ids), None
        if positions is None:
            name = next(filter(names.set_role, data.names), data.names[0] if data.names else None)
            (table, _), *others = self._ledger.tables_of(ids)
            by_file = names.path_role(table.path) if table.path and not others and len(ids) == table.length else None
            self._about_data.append(Named(rows, name, "variable", names.set_role(name) or by_file))
        marks = data.rows.marks
        shown = (data.grid.names or [f"{HOLE}{data.grid.width}"])[:_MOST_NAMED_COLUMNS]
        return Sample(rows, Columns(dict.fromkeys(shown, marks)), data.rows.history, name)

    def narrowed(self, sample: Sample, ids: Positions) -> Sample:
        return sample._replace(rows=self._rows(ids), name=None)

    def target(self, features: Sample, y: Any) -> Sample | None:
        """Labels without a name are told apart by their values."""
        if not (grid := grid_of(y)):
            return None
        name = grid.names[0] if grid.names else f"{HOLE}{hash(grid.block(spread(grid.length, 100)).tobytes())}"
        return Sample(features.rows, Columns({name: NO_MARKS}), NO_MARKS, None)

    def note_rotation(self, use: Use) -> None:
        """A loop that fits on other rows and scores other rows in each pass makes folds by hand."""
        earlier, self._earlier_use[use.site.spot] = self._earlier_use.get(use.site.spot), use
        if not earlier or not earlier.fit or not use.fit or not use.site.loops or earlier.data.rows == use.data.rows:
            return
        if earlier.fit.features.rows != use.fit.features.rows:
            kept = [x for one in (earlier, use) for part in one.data.rows for x in part.filters if type(x) is Observed]
            self._about_data += (FilterMade(use.site, "", each, rotates=True) for each in kept)

    def _rows(self, ids: Positions) -> Rows:
        members = self._members(ids)
        filters: list[Filter] = [Observed(members)]
        # Of several splits that give the same side, as one seed does, the latest is meant.
        latest = {side: each for each, side in (*self._hold_outs, *self._folds) if not members & ~side}
        filters += (each for side, each in latest.items() if not each.split.folds or side == members)
        return frozenset((Part(self._source, frozenset(filters)),))

    def _members(self, ids: Positions) -> int:
        flags = np.zeros(self._ledger.size, bool)
        flags[ids] = True
        return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
