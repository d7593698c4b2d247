"""Scaled values may only meet what is known to be in step with them.

`guess * y.std() + y.mean()` or a second scaler would keep the figures of all the rows, which the step no longer has.
"""

from collections.abc import Callable
from functools import cache

import libcst as cst

from leaklint.facts.marks import Marks, events
from leaklint.facts.rows import Relation, Rows, relation, sources
from leaklint.facts.trace import Learned, Score, Use
from leaklint.fixes.libraries import LEARNED, LISTS, NOTHING, Change
from leaklint.fixes.moments import class_name, estimator_of, name_of, only_shows, receiver, rows_in, short_name
from leaklint.fixes.program import Program
from leaklint.flow.domain.data import ColumnNames, Data, Index, Mask
from leaklint.flow.domain.values import leaves
from leaklint.flow.python.journal import Moment


def _are_apart(one: Rows, other: Rows) -> bool:
    return sources(one).isdisjoint(sources(other)) or relation(one, other) is Relation.DISJOINT


class Units:
    def __init__(self, program: Program, wanted: set[cst.CSTNode]) -> None:
        self._program, self._wanted, self._scales = program, wanted, cache(self._may_scale)

    def spared(self, columns: Moment, names: list[str] | None = None) -> Change:
        """The changes of a table that cannot have reached it, or these columns of it."""
        marks = frozenset().union(*map(columns.columns.get, names)) if names else columns.columns.marks
        is_known = names or (columns.columns.named and not columns.columns.open)
        if not is_known or any(isinstance(each, Use | Score) for each in marks):
            return NOTHING
        if not any(map(self._is_wanted, events(marks, Learned))):
            return LEARNED | Change.UNITS | Change.RANGE | Change.NOVEL
        return NOTHING if any(map(self._is_wanted, self._scalings(marks))) else Change.UNITS | Change.RANGE

    def restores(self, inverse: Moment) -> bool:
        """Whether this call takes rows back through the one scaling that they have been through."""
        owner, rows = receiver(inverse), rows_in(inverse)
        own = [each for each in self._scalings(self._marks(owner)) if self._is_wanted(each)] if owner else []
        steps = {self._node(x) for x in self._scalings(rows.columns.marks) if self._is_wanted(x)} if rows else {None}
        step = estimator_of(owner)
        return bool(step and class_name(step).endswith("Scaler")) and len(own) == 1 and steps <= {self._node(own[0])}

    def agree(self, scaled: Moment, other: Moment, is_changed: Callable[[Moment], bool]) -> bool:
        own = self._scalings(self._marks(scaled))
        steps, whole = set(map(self._node, own)), [each.data.rows for each in own if self._is_wanted(each)]
        if other.rows or other.value.estimator:
            rest = (x.data.rows for x in self._scalings(self._marks(other)) if self._node(x) not in steps)
            return is_changed(other) or all(_are_apart(one, rows) for one in rest for rows in whole)
        pending, seen = [other], set()
        while pending:
            made = self._program.origin(figure := pending.pop())[0]
            if made in seen or is_changed(figure) or made.node in self._wanted or self._has_no_unit(figure):
                continue
            seen.add(made)
            tables = [each for each in made.parts.values() if each.rows and not isinstance(each.value, Mask | Index)]
            if any(x.rows in whole or not all(part.filters for part in x.rows) for x in tables) or not made.parts:
                return False
            pending += [each for each in made.parts.values() if not each.rows]
        return True

    def _has_no_unit(self, figure: Moment) -> bool:
        made = self._program.origin(figure)[0]
        is_data = any(isinstance(x, Data) and not isinstance(x, Index | ColumnNames) for x in leaves(figure.value))
        is_count = self._program.counted(made) or name_of(made) in LISTS["without_unit"]
        return bool(is_count) or not (is_data or (made.parts and not figure.variable))

    def _marks(self, moment: Moment) -> Marks:
        """For an estimator: those of the rows that it was fitted on, and for its inverse its own."""
        fitted = next(iter(leaves(moment.state)), None) if moment.state and moment.value.estimator else None
        fit, state = getattr(fitted, "fit", None), getattr(fitted, "state", None)
        is_own = name_of(moment.parent) != ".transform"
        marks = fit.features.columns.marks if fit else state.data.columns.marks if state else moment.columns.marks
        return marks | {state} if state and is_own else marks

    def _scalings(self, marks: Marks) -> list[Learned]:
        at_site = self._program.journal.at_site
        return [x for x in events(marks, Learned) if x.kind != "model" and self._scales(at_site.get(x.site))]

    def _node(self, step: Learned) -> cst.CSTNode | None:
        return getattr(self._program.journal.at_site.get(step.site), "node", None)

    def _is_wanted(self, step: Learned) -> bool:
        return self._node(step) in self._wanted

    def _may_scale(self, step: Moment | None) -> bool:
        if not step or not rows_in(step):
            return True
        if estimator := estimator_of(receiver(step)):
            return not any(word in class_name(estimator) for word in LISTS["unit_keepers"])
        users = [each.parent for each in (step, *self._program.readers(step.value)) if each.parent]
        is_filled_in = users and all(name_of(each) in LISTS["filling"] or only_shows(each) for each in users)
        return not (is_filled_in or short_name(step) in (*LISTS["shapes"], "mode", "value_counts", "get_dummies"))
