"""Fitting a predictive model, with its validation sets and early stopping."""

from __future__ import annotations

import re
from itertools import takewhile

from msgspec.structs import replace

from leaklint.facts.marks import HOLE, NO_MARKS, Flag, events, inputs, loops_in
from leaklint.facts.rows import SomeRows, Split, all_loaded, narrow
from leaklint.facts.trace import Fit, Learned, Sample, Score, UnseenScore, Use, WeightsUpdated
from leaklint.flow.domain.calls import Call, settings_of
from leaklint.flow.domain.combine import all_marks, as_data
from leaklint.flow.domain.data import Data, number
from leaklint.flow.domain.values import (
    NONE,
    Estimator,
    Fitted,
    Function,
    Value,
    text_of,
    truth_of,
)
from leaklint.flow.effects.scores import predictions
from leaklint.flow.effects.settings import argument, kind_and_settings, may_select, rows_of, setting_marks, table_of
from leaklint.flow.effects.splits import cross_validate, labels_of, side_of
from leaklint.flow.effects.stopping import Watched, checkpoint_paths, deciding_sets, unchosen_paths, watched_sets
from leaklint.flow.effects.weights import (
    all_parts,
    kept_fit,
    last_fit,
    oldest_weights,
    save_weights,
    saved_fit,
    state_of,
)
from leaklint.flow.forking import for_each
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.models import Model

_TERM = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?![\w(.])")
_TRAINING_STEP = Model("fit", {"data": [0], "target": [1]}, traits=frozenset(("keeps-weights",)))


def _training_data(vm: Interpreter, call: Call, estimator: Estimator) -> tuple[Data, Data | None]:
    given = argument(call, estimator, "target")
    tables = (value for value in call.values if as_data(value).rows)
    data = rows_of(vm, argument(call, estimator, "data") or given or next(tables, None))
    if formula := text_of(argument(call, estimator, "formula")):
        outcome, terms = (
            data.derive(columns=data.columns.select(_TERM.findall(x))) for x in formula.partition("~")[::2]
        )
        return terms, outcome
    return data, labels_of(data, given)


def fit_model(vm: Interpreter, call: Call, estimator: Estimator, step: tuple[Use, bool] | None = None) -> list[Use]:
    """Returns the uses of the sets that it watches. A hand-written `step` is a forward pass, and if it has labels."""
    settings, before, search = settings_of(estimator), estimator.fitted, None
    data, target = _training_data(vm, call, estimator)
    if estimator.model.does == "search":
        search = cross_validate(vm, call, settings.get("model"), settings.get("cv"), data)
        data = data.derive(columns=search.data.columns)
    elif may_select(estimator):
        data = data.some_columns()
    if settings.has("semi-supervised"):
        # Rows whose labels are hidden are meant to be among them.
        data = data.derive(narrow(data.rows, [SomeRows("labelled")]))
    watched, share = watched_sets(call, estimator), argument(call, estimator, "validation-share")
    if share and truth_of(share) is not False and not any(each.data.rows for each in watched):
        split, name = Split(vm.site(), ordered=True), data.name
        data, watched = side_of(data, split, 0), [Watched(side_of(data, split, 1))]
        data.name, target = name, target and side_of(target, split, 0)
        vm.name_rows(watched[0].data.rows, None, "declared", "validation")
    layers = all_parts(vm, estimator) if settings.has("network") else []
    adapted = NO_MARKS.union(*(state_of(each) for each in layers if each.model.does == "transformer"))

    def held_out(sets: list[Watched]) -> tuple[Sample, ...]:
        return tuple(each.marked(adapted).sample() for each, _ in sets if each.rows and each.rows != data.rows)

    # The last step of a pipeline stands for the whole of it.
    whole = [*vm.context.pipelines, estimator]
    site, title = vm.site(), next((each.name for each in whole if each.name), estimator.title)
    options = loops_in(all_marks(value for value in call.kwargs.values() if not as_data(value).rows))
    keeps_weights = (settings.has("keeps-weights") and not settings.has("restarts")) or call.has("keeps-weights")
    identity = tuple(map(kind_and_settings, whole))
    labels = frozenset(name for name in inputs(target.marks) if name and HOLE not in name) if target else frozenset()
    fit = Fit(
        site,
        title,
        data.marked(adapted).sample(),
        target.sample() if target else None,
        None if Flag.WRAPPER in setting_marks(estimator) and not estimator.dotted else identity,
        oldest_weights(vm, estimator, by_hand=bool(step)),
        supervised=step[1] if step else target is not None,
        kind=estimator.dotted.rpartition(".")[2],
        settings=options.union(*map(setting_marks, whole)),
        keeps_weights=keeps_weights,
        earlier=_earlier_fit(vm, call, estimator, keeps_weights),
        forward_pass=step[0] if step else None,
        search=search,
        baseline=settings.has("baseline"),
        loss=text_of(estimator.settings.get("loss") or estimator.settings.get("objective")) or "",
        forecasts=settings.has("forecasts"),
        stops_on=held_out(deciding_sets(call, whole, watched)),
        state=Learned(site, title, "model", data.sample(), supervised=target is not None, labels=labels),
    )
    unsupervised = settings.has("unsupervised")
    vm.heap.write(estimator.memory, "fitted", Fitted(before.born, fit, fit.state if unsupervised else before.state))
    if unsupervised or (settings.has("selects") and not target and not watched):
        return []  # it counts as a model only once it predicts
    vm.trace.add(fit)
    for last in unchosen_paths(call, whole) if call.kwargs else ():
        save_weights(vm, last, fit)
    for path in checkpoint_paths(call, whole) if watched else ():
        save_weights(vm, path, replace(fit, stops_on=held_out(watched[-1:])), by_callback=True)
    if settings.has("self-validates"):
        vm.trace.add(UnseenScore(site, title))
    # Training rows are often watched beside others. As a network's only validation set they are a slip.
    slips = [each.sample() for each, _ in watched if keeps_weights and each.rows and all_loaded(each.rows)]
    return [vm.trace.add(Use(site, call.name, "monitor", sample, fit)) for sample in held_out(watched) or slips]


def _earlier_fit(vm: Interpreter, call: Call, estimator: Estimator, keeps_weights: bool) -> Fit | None:
    """The fit that this one goes on from."""
    before = estimator.fitted
    if keeps_weights and before.fit and before.fit.site.time > before.born.time:
        return before.fit
    start = argument(call, estimator, "start")
    return last_fit(start) or (saved_fit(vm, start) if start and text_of(start) else None) or kept_fit(estimator)


@handles(EFFECTS, "train")
def _train(vm: Interpreter, call: Call) -> Value:
    """A function that returns a fitted model."""
    settings = {key: value for key, value in call.kwargs.items() if not as_data(value).rows}
    given = [value if not as_data(value).rows else NONE for value in call.args]
    estimator = Estimator(call.model, call.dotted, given, settings, vm.site())
    estimator.name = ".".join(dict.fromkeys((call.dotted.partition(".")[0], call.name)))
    fit_model(vm, call, estimator)
    return estimator


@handles(EFFECTS, "backward")
def _backward(vm: Interpreter, call: Call) -> Value:
    """A hand-written training step: the networks behind this loss learn from the rows that they were given."""
    if call.has("updates"):
        for closure in [each for each in call.values if isinstance(each, Function)]:
            vm.invoke(closure)
        while vm.world.gradients:
            _learn_from(vm, *vm.world.gradients.pop(0))
        last = next((fact for fact in vm.trace.facts[:-65:-1] if isinstance(fact, Fit | WeightsUpdated)), None)
        if isinstance(last, Fit) and last.forward_pass and last.site.loops == vm.loops:
            vm.trace.add(WeightsUpdated(vm.site(), "", last))
        return number()
    marks, vm.world.gradients = all_marks(call.operands), []
    losses = events(marks, Score)
    # A loss that sets one network's output against another's, as in distillation, has no labels either.
    supervised = any(not loss.by_name for loss in losses)
    labelled = [loss for loss in losses if len({use.site for use in loss.uses}) == 1]
    scored = [use for loss in labelled or losses for use in loss.uses]
    # Beside a loss on some rows of a forward pass, a term on all of them sees no labels.
    passes = [*(x for x in predictions(marks) if all(x.site is not y.site for y in scored)), *scored]
    for use in passes or _passes_of_this_step(vm):
        if network := vm.world.networks.pop(use, None):
            if _may_only_probe(vm, network, use, call.has("waits")):
                vm.world.gradients.append((network, use, supervised))
            else:
                _learn_from(vm, network, use, supervised)
    return NONE


def _passes_of_this_step(vm: Interpreter) -> list[Use]:
    """A loss that was not followed, such as `model.loss`, comes from the forward passes that stand before it."""
    recent = takewhile(lambda fact: not isinstance(fact, Fit), vm.trace.facts[:-65:-1] if vm.loops else ())
    return [x for x in recent if isinstance(x, Use) and x.how == "predict" and x.site.loops == vm.loops][::-1]


def _may_only_probe(vm: Interpreter, network: Estimator, use: Use, waits: bool) -> bool:
    """Gradients on new rows, as for a saliency map or an attack, teach nothing until an optimiser steps."""
    fit = network.fitted.fit
    if not fit or fit.features.rows == use.data.rows:
        return False
    return waits or not fit.forward_pass or WeightsUpdated in map(type, reversed(vm.trace.facts))


def _learn_from(vm: Interpreter, network: Estimator, use: Use, supervised: bool) -> None:
    data = table_of(use.data)

    def step(fitted: Value) -> None:
        if isinstance(fitted, Fitted):
            vm.heap.write(network.memory, "fitted", fitted)
        fit_model(
            vm, Call([data, vm.world.truths.get(use, NONE)]).described_by(_TRAINING_STEP), network, (use, supervised)
        )

    for_each(vm, network.memory["fitted"], step)
