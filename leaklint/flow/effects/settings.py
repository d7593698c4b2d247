"""The arguments of library objects and their methods."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from leaklint.facts.columns import ANY_COLUMNS
from leaklint.facts.marks import Marks
from leaklint.facts.rows import Source, whole
from leaklint.facts.trace import Sample
from leaklint.flow.domain.calls import Call, settings_of
from leaklint.flow.domain.combine import as_data, influence
from leaklint.flow.domain.data import Data, Table, identity
from leaklint.flow.domain.values import Const, Estimator, Instance, Seq, Value, leaves
from leaklint.flow.interpreter import Interpreter
from leaklint.models import names

Key = TypeVar("Key", bound=Hashable)


def receiver_of(call: Call) -> Estimator:
    assert isinstance(call.receiver, Estimator)
    return call.receiver


def objects_in(values: Iterable[Value]) -> list[Estimator]:
    """The library objects among these values, and those that objects of the project's subclasses are."""
    found = (leaf for value in values for leaf in leaves(value) if isinstance(leaf, Estimator | Instance))
    return [each.estimator for each in found if each.estimator]


def unprefixed(options: Mapping[Key, Value]) -> dict[str, Value]:
    """`model__eval_set` is the option `eval_set` of a step."""
    return {str(key).rpartition("__")[2]: value for key, value in options.items()}


def may_select(model: Value | None, depth: int = 4) -> bool:
    """Whether it, or a step within it, may leave out any column."""
    if not isinstance(model, Estimator):
        return model is not None and not isinstance(model, Const)
    does, traits = model.model.does, model.model.traits
    parts = (Estimator,) if does == "model" else (Estimator, Instance)
    steps = [leaf for leaf in model.given if does == "pipeline" or isinstance(leaf, parts)]
    picks = "selects" in traits and (does != "transformer" or "stateless" in traits)
    return picks or not depth or any(may_select(step, depth - 1) for step in steps)


def nested(estimator: Estimator, depth: int = 3) -> list[Estimator]:
    direct = list(dict.fromkeys(objects_in((estimator.args, *estimator.settings.values())))) if depth else []
    return [estimator, *(each for leaf in direct[:20] for each in nested(leaf, depth - 1))]


def _settings(estimator: Estimator) -> list[tuple[Hashable, Value]]:
    """Seeds and the like apart."""
    incidental = names.listed("incidental-settings")
    return [(None, estimator.args), *(pair for pair in estimator.settings.items() if pair[0] not in incidental)]


def setting_marks(estimator: Estimator) -> Marks:
    """What decided its settings."""
    return influence(*(value for each in nested(estimator) for _, value in _settings(each)))


def kind_and_settings(estimator: Estimator) -> Hashable:
    if "network" in estimator.model.traits or not estimator.dotted:
        return estimator.fitted.born.time
    return tuple(
        (
            each.dotted.rpartition(".")[2],
            frozenset((key, plain) for key, value in _settings(each) if (plain := _plain(value))),
        )
        for each in nested(estimator)
    )


def _plain(value: Value) -> int:
    """Equal for equal settings. It is a number, so that the trace holds none of the interpreter's values."""
    found = tuple(identity(leaf) for leaf in leaves(value) if not isinstance(leaf, Estimator))
    return hash((found, -1 in found)) if found else 0


def argument(call: Call, estimator: Estimator, role: str) -> Value | None:
    """An argument of the fit, or of the constructor for models that are made with their data."""
    given = call.get(role) if role in call.model.takes else None
    return settings_of(estimator).get(role) if given is None and role in estimator.model.takes else given


def rows_of(vm: Interpreter, value: Value | None) -> Data:
    """The value as a table. If nothing was known of its rows, it has some of its own from now on."""
    data = as_data(value)
    if not data.rows:
        rows = whole(Source("unknown", names.set_role(data.name)))
        vm.heap.turn_into(
            data, data.to(Table, rows, None if data.columns.named else ANY_COLUMNS.unsure().add(data.marks))
        )
        if isinstance(value, Seq):
            vm.heap.change(value, rows=rows)
    return data


def table_of(sample: Sample) -> Table:
    table = Table(sample.rows, sample.columns, sample.history)
    table.name = sample.name
    return table
