"""What the program shows of its keys and of the order of its rows. The checks weigh it."""

from __future__ import annotations

from itertools import product

from leaklint.facts.marks import Joined, events
from leaklint.facts.trace import KeyUse, KeyUsed, Ordered
from leaklint.flow.domain.data import Data
from leaklint.flow.interpreter import Interpreter, real_sources


def note_keys(vm: Interpreter, table: Data, columns: list[str], how: KeyUse) -> None:
    # A loop that groups by every column in turn only looks at them.
    how = "listing" if vm.context.unrolled > 1 and how in ("grouping", "counting") else how
    for source, column in product(real_sources(table.rows), columns):
        joins = frozenset(each for each in events(table.history, Joined) if column in each.keys)
        vm.trace.about_data.setdefault((source, column, how), KeyUsed(vm.site(), column, source, how, joins))


def note_order(vm: Interpreter, table: Data, columns: list[str], as_index: bool = False) -> None:
    for source, column in product(real_sources(table.rows), columns):
        vm.trace.about_data.setdefault((source, column, as_index), Ordered(vm.site(), column, source, as_index))
