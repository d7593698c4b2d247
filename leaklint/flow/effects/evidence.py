"""What the program shows of its keys and of the order of its rows. The checks weigh it."""

from __future__ import annotations

from itertools import product

from leaklint.facts.marks import NO_MARKS, CalledPieces, Collected, Joined, Marks, events
from leaklint.facts.trace import KeyUse, KeyUsed, Ordered
from leaklint.flow.domain.data import Data
from leaklint.flow.interpreter import Interpreter, real_sources
from leaklint.models import names


def note_keys(vm: Interpreter, table: Data, columns: list[str], how: KeyUse) -> None:
    # A loop that groups by every column in turn only looks at them.
    how = "listing" if vm.context.unrolled > 1 and how in ("grouping", "counting") else how
    for source, column in product(real_sources(table.rows), columns):
        joins = frozenset(each for each in events(table.history, Joined) if column in each.keys)
        vm.trace.about_data.setdefault((source, column, how), KeyUsed(vm.site(), column, source, how, joins))


def note_order(vm: Interpreter, table: Data, columns: list[str], as_index: bool = False) -> None:
    for source, column in product(real_sources(table.rows), columns):
        vm.trace.about_data.setdefault((source, column, as_index), Ordered(vm.site(), column, source, as_index))


def called_pieces(vm: Interpreter, table: Data) -> Marks:
    """The mark of a table that is about to be dealt out, if only its name tells what its rows are."""
    is_named = names.matches("pieces", table.name) and not events(table.history, Collected)
    return frozenset((CalledPieces(vm.site(), table.name or ""),)) if is_named else NO_MARKS
