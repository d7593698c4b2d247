"""Functions whose names say that they train or evaluate a model, where their code does not show how."""

from __future__ import annotations

from collections.abc import Sequence

from leaklint.facts.marks import Marks, events
from leaklint.facts.rows import common_filters, contains, known
from leaklint.facts.sites import Fact
from leaklint.facts.trace import Fit, Score, Use
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import marks_of, tables_in
from leaklint.flow.domain.data import Data, Number, Unknown, has_rows, is_blank, number
from leaklint.flow.domain.values import Map, Seq, Value
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.modelled import apply_model
from leaklint.models import Model, names

_TRAINS = Model("fit", {"model": [0], "data": [1], "target": [2]})
_SCORES = Model("score", {"model": [0], "data": [1]})


def unread_routine(vm: Interpreter, call: Call) -> Data | None:
    """`evaluate(model, loader)` has one model and one set of rows, so it can only set those against each other."""
    trains, scores = (names.matches(key, call.name) for key in ("training-routines", "scoring-routines"))
    scores |= call.name.startswith("evaluate_") or _is_metric_of_held_out(call)
    models = [each for each in call.values if each.estimator and each.estimator.model.does == "model"]
    if trains == scores or call.partly_unknown or len(models) != 1 or not (model := models[0].estimator):
        return None
    given = tables_in(each for each in call.values if not each.estimator and not each.setting)
    tables = [each for each in given if _is_set(each)]
    if scores and (fit := model.fitted.fit) and len({each.rows for each in given if _is_set(each)}) > 1:
        # Beside a fitted model, its training rows only serve for comparison.
        tables = [each for each in given if _is_set(each) and not contains(fit.features.rows, each.rows)]
    if len({known(common_filters(x.rows)) or x.rows for x in tables}) != 1 or (scores and not model.fitted.fit):
        return None
    if trains and "network" not in model.model.traits:
        return None  # it may well split the rows, and fit copies
    result = apply_model(vm, _TRAINS if trains else _SCORES, Call([model, *tables[:2]], name=call.name))
    return result if isinstance(result, Data) else number()


def _is_metric_of_held_out(call: Call) -> bool:
    """`precision_at_k(model, test)`. On other rows, such a function may well cross-validate."""
    roles = {names.set_role(each.name) for each in tables_in(x for x in call.values if not x.estimator)}
    return names.matches("metrics", call.name) and not roles.isdisjoint(("test", "validation"))


def _is_set(table: Data) -> bool:
    return has_rows(table) or bool(table.rows and names.set_role(table.name) and not is_blank(table))


def with_figures(result: Value, facts: Sequence[Fact]) -> Value:
    """What `evaluate` returns comes from the scores or predictions that it made, also where that step was lost."""
    if any(isinstance(mark, Score | Use) for mark in marks_of(result)) or Fit in map(type, facts):
        return result
    uses = [each for each in events(facts, Use) if each.how == "predict"]
    if len({each.data.rows for each in uses}) != 1:
        return result  # nothing tells which figure is of which set
    return _marked(result, frozenset(events(facts, Score) or uses))


def _marked(value: Value, marks: Marks, depth: int = 2) -> Value:
    if isinstance(value, Number | Unknown):
        return number(value.marks | marks)
    if type(value) is Seq and depth:
        return Seq(tuple(_marked(item, marks, depth - 1) for item in value.items), value.open, value.marks)
    if type(value) is Map and depth and not value.setting:
        made = Map({key: _marked(item, marks, depth - 1) for key, item in value.entries.items()})
        made.others.items = (number(marks),) if value.others.items or not value.entries else ()
        return made
    return value
