"""Fitting, transforming, predicting and scoring."""

from __future__ import annotations

from leaklint.facts.columns import unnamed
from leaklint.facts.marks import Copies, Flag, Mark, Thinned, Timed, Transformed, Wired, events, loops_in
from leaklint.facts.rows import NO_ROWS, SomeRows, common_filters, known, narrow, sources, union, widen
from leaklint.facts.trace import Learned, Score, UnseenScore, Use
from leaklint.flow.domain.calls import Call, settings_of
from leaklint.flow.domain.combine import all_marks, as_data, influence, marks_of, tables_in
from leaklint.flow.domain.data import Data, Row, Table, Unknown, number, unknown
from leaklint.flow.domain.values import (
    Estimator,
    Fitted,
    Function,
    Instance,
    Layer,
    Seq,
    Value,
    is_given,
    leaves,
    truth_of,
)
from leaklint.flow.effects.pipelines import run_pipeline, steps_of, through_steps
from leaklint.flow.effects.scores import metric, predictions, score
from leaklint.flow.effects.settings import (
    argument,
    kind_and_settings,
    nested,
    receiver_of,
    rows_of,
    setting_marks,
    unprefixed,
)
from leaklint.flow.effects.splits import labels_of, split_by
from leaklint.flow.effects.training import fit_model
from leaklint.flow.effects.weights import all_parts, is_network, state_of, wired
from leaklint.flow.forking import with_plain_arguments
from leaklint.flow.interpreter import CALLERS, EFFECTS, Interpreter, handles
from leaklint.flow.modelled import apply_model
from leaklint.models import Model, names

_LAYER = Model("transform", {"data": [0]})
_NETWORK = Model("predict", {"data": [0]})


def _fit_transformer(vm: Interpreter, call: Call, transformer: Estimator, data: Data) -> None:
    settings, before = settings_of(transformer), transformer.fitted
    if settings.has("prefit") or is_given(settings.get("value")):
        return
    is_idle = {"uncentred", "unscaled"} <= settings.model.traits
    if is_idle or settings.has("stateless") or (isinstance(data, Row) and not any(part.filters for part in data.rows)):
        return
    earlier = before.state.data.rows if before.state and call.has("keeps-weights") else NO_ROWS
    state = Learned(
        vm.site(),
        transformer.title,
        "vocabulary" if settings.has("vocabulary") else "fit",
        data.sample()._replace(rows=union((earlier, data.rows))),
        supervised=settings.has("supervised") and labels_of(data, call.get("target")) is not None,
        embeds_only=settings.has("embeds-only"),
        identity=kind_and_settings(transformer),
    )
    vm.heap.write(transformer.memory, "fitted", Fitted(before.born, before.fit, vm.trace.add(state)))
    if settings.has("self-validates"):
        vm.trace.add(UnseenScore(state.site, state.what))
        split_by(vm, settings.get("cv"), call.get("groups"), data)


@handles(EFFECTS, "fit")
def _fit(vm: Interpreter, call: Call) -> Value:
    estimator, call.kwargs = receiver_of(call), unprefixed(call.kwargs)
    if "frozen" in estimator.model.traits:
        return estimator
    if estimator.model.does == "pipeline":
        run_pipeline(vm, call, fitting=True)
    elif estimator.model.does == "transformer":
        _fit_transformer(vm, call, estimator, rows_of(vm, call.get("data")))
    elif estimator.model.does in ("model", "search"):
        watched = fit_model(vm, call, estimator)
        for each in leaves(Seq(tuple(call.kwargs.values()))):
            if isinstance(each, Instance) and (hook := each.of.find("__after_fit__")):
                vm.invoke(hook, each, estimator)
        if "network" in estimator.model.traits:
            return number(frozenset(Score(vm.site(), "", (use,)) for use in watched[-1:]))  # the training log
    return estimator


@handles(EFFECTS, "transform")
def _transform(vm: Interpreter, call: Call) -> Value:
    estimator = receiver_of(call)
    fitting = call.has("fits") and "frozen" not in estimator.model.traits
    if fitting and call.args and isinstance(call.args[0], Function):
        call.args[0] = unknown()  # it yields the rows
    data = rows_of(vm, call.get("data")) if fitting else call.data
    if estimator.model.does == "pipeline":
        return through_steps(vm, call, steps_of(estimator), data, fitting).as_values()
    if fitting:
        _fit(vm, call)
    fitted, traits = estimator.fitted, estimator.model.traits
    added: set[Mark] = set(loops_in(setting_marks(estimator)))
    function = settings_of(estimator).get("function")
    if isinstance(function, Function) and not call.has("undoes"):
        added.update(events(marks_of(vm.invoke(function, data.derive())) - data.marks, Learned))
    if not call.has("undoes") and not settings_of(estimator).has("keeps-all"):
        added.update(state_of(estimator))
        if "reads-labels" in traits and not fitting and is_given(call.get("target")):
            added.add(Learned(vm.site(), call.name, "statistic", data.sample(), supervised=True))
        added.update([Transformed(fitted.born, estimator.title)] if "stateless" in traits else ())
        added.update([Timed(vm.site(), estimator.title)] if "lags" in traits else ())
    if call.has("undoes"):
        data = data.derive(columns=data.columns.map(lambda marks: marks.difference(state_of(estimator))))
    made = (data.some_columns() if "selects" in traits else data).marked(frozenset(added)).as_values()
    made.is_list = False
    if truth_of(estimator.settings.get("copy")) is False and isinstance(data, Table | Unknown):
        vm.heap.become(data, made)
    return made


def _of_the_set_in_hand(vm: Interpreter, given: Data) -> Data:
    """A loop goes through a training or held-out set and calls a network, so that gets what it makes of each item."""
    is_lost = all(source.kind == "unknown" and not source.role and not known(cuts) for source, cuts in given.rows)
    if not is_lost or any(isinstance(mark, Use | Flag) for mark in given.marks):
        return given
    for item in filter(None, map(vm.world.sets_in_hand.get, reversed(vm.loops))):
        if not sources(item.rows).isdisjoint(sources(given.rows)):
            break
        rows = narrow(item.rows, vm.context.guard.filters)
        return Row(rows, given.columns.unsure(), item.history | {SomeRows(given.symbol)})
    return given


def predict(vm: Interpreter, call: Call, estimator: Estimator) -> tuple[Data, Use]:
    given, fit = call.get("data"), estimator.fitted.fit
    if not fit and is_network(estimator):
        fit = next(filter(None, (part.fitted.fit for part in all_parts(vm, estimator))), None)
    if "forecasts" in estimator.model.traits:
        data: Data = number()  # which rows it forecasts shows when it is compared with them
    else:
        data = rows_of(vm, given) if fit and isinstance(given, Data | Seq) else call.data
    if vm.loops and is_network(estimator) and "forecasts" not in estimator.model.traits:
        data = _of_the_set_in_hand(vm, data)
    sample = data.sample()._replace(name=None) if isinstance(data, Row) else data.sample()
    # Batch by batch, it gets the whole table. Only a model that is fitted anew for each slice tells them apart.
    refits = fit.site.loops if fit and not fit.forward_pass else ()
    batches = [x for x in common_filters(data.rows) if vm.world.batches.get(x) in set(vm.loops[-1:]) - set(refits)]
    data, sample = data.derive(rows := widen(data.rows, batches)), sample._replace(rows=rows)
    use = vm.trace.add(Use(vm.site(), estimator.title, "predict", sample, fit, "loaded" in estimator.memory))
    vm.world.networks[use] = estimator
    options = loops_in(all_marks(value for value in call.kwargs.values() if value is not given))
    made = data.derive(columns=unnamed(options | {use})).as_values()
    made.name, made.is_list = None, False
    if isinstance(made, Table):
        made.labels = None
    return made, use


@handles(EFFECTS, "predict")
def _predict(vm: Interpreter, call: Call) -> Value:
    estimator = receiver_of(call)
    if estimator.model.does == "pipeline":
        return run_pipeline(vm, call, call.has("fits"))
    if call.has("fits"):
        fit_model(vm, call, estimator)
    guesses = predict(vm, call, estimator)[0]
    return Seq((guesses.to(Unknown),), open=True) if call.has("stages") else guesses


@handles(EFFECTS, "score")
def _score(vm: Interpreter, call: Call) -> Value:
    estimator = receiver_of(call)
    if estimator.model.does == "pipeline":
        return run_pipeline(vm, call, fitting=False)
    if estimator.model.does not in ("model", "search", "train") or "unsupervised" in estimator.model.traits:
        return number()
    if not call.values and (held := argument(call, estimator, "validation")):
        call.args = [held]
    guesses, use = predict(vm, call, estimator)
    if not estimator.dotted and call.name == "score" and len(call.values) == 1 and use.fit and use.fit.target:
        return guesses  # without labels, an unknown model's `score` is its output for each row
    scored = score(vm, [use], what=call.name)
    return guesses.marked(scored.marks) if call.has("returns-predictions") else scored


@handles(EFFECTS, "resample")
def _resample(vm: Interpreter, call: Call) -> Value:
    data, target = rows_of(vm, call.get("data")), as_data(call.get("target"))
    estimator, steps = receiver_of(call), list[Mark]()
    if estimator.model.does == "pipeline":
        data = through_steps(vm, call, steps_of(estimator), data, fitting=True)
    for trait, step in (("copies", Copies), ("thins", Thinned)):
        samplers = [each for each in nested(estimator) if trait in each.model.traits]
        steps += [step(vm.site(), each.title, data.rows) for each in samplers[:1]]
    return Seq(tuple(each.after(*steps[:1]).as_values() for each in (data, target)))


@handles(CALLERS, Estimator)
def _call_estimator(vm: Interpreter, estimator: Estimator, call: Call) -> Value:
    def run(plain: Call) -> Value:
        plain.receiver, does = estimator, estimator.model.does
        tables = [table for table in tables_in(plain.values) if table.rows]
        is_symbolic = not tables or (isinstance(tables[0], Unknown) and Wired in map(type, tables[0].marks))
        if does not in ("transformer", "model") or is_symbolic:
            made = wired(vm, estimator) if does in ("transformer", "model") else number()
            return made.marked(setting_marks(estimator) | influence(*plain.values))
        if (
            does == "model"
            and len(tables) > 1
            and any(names.matches("metrics", x) for x in (estimator.title, call.name))
        ):
            return metric(vm, plain)  # a loss that is written as a network
        own = vm.member("estimator", estimator.library_type, "__call__")
        plain.args = plain.args if plain.args and as_data(plain.args[0]).rows else [tables[0]]
        return apply_model(vm, own or (_LAYER if does == "transformer" else _NETWORK), plain)

    return with_plain_arguments(vm, call, run)


@handles(CALLERS, Layer)
def _call_layer(vm: Interpreter, layer: Layer, call: Call) -> Value:
    """Rows that go from layer to layer make one forward pass of the whole network."""
    for table in tables_in(call.values):
        if any(vm.world.networks.get(use) is layer.network for use in predictions(table.marks)):
            return table.derive()
    return vm.call(layer.network, call)
