"""Library objects: making them, and finding out what a method or attribute of one means."""

from __future__ import annotations

from msgspec.structs import replace

from leaklint.facts.rows import all_loaded, separators
from leaklint.flow.domain.calls import Call, settings_of
from leaklint.flow.domain.combine import as_data, influence
from leaklint.flow.domain.data import Data, Number, Row, Unknown, has_rows, number, unknown
from leaklint.flow.domain.values import (
    NONE,
    TRUE,
    Const,
    Estimator,
    Fitted,
    Function,
    Instance,
    Map,
    Seq,
    Store,
    Value,
)
from leaklint.flow.effects import fitting  # noqa: F401  (it registers its handlers)
from leaklint.flow.effects.pipelines import call_method, named_steps
from leaklint.flow.effects.scores import score
from leaklint.flow.effects.settings import receiver_of, table_of
from leaklint.flow.effects.splits import cross_validate
from leaklint.flow.effects.storage import snapshot
from leaklint.flow.effects.unknown import escape
from leaklint.flow.effects.weights import (
    is_network,
    load_weights,
    note_fresh_weights,
    part_of,
    save_weights,
    saved_fit,
    wired,
)
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.modelled import apply_model
from leaklint.models import Model, names

_TELLING = frozenset(("fit", "transform", "predict", "score", "resample", "folds"))
_UNKNOWN_SPLITTER = Model("splitter", traits=frozenset(("folds", "grouped", "ordered")))
_UNKNOWN_STEP = Model("transformer", traits=frozenset(("selects",)))
_UNKNOWN_FUNCTION = Model("transformer", traits=frozenset(("selects", "stateless")))
_UNKNOWN_MODEL = Model("model", traits=frozenset(("selects",)))
_OWN_METHODS = {does: Model(does, {"data": [0], "target": [1]}) for does in ("fit", "predict", "score")}
_HELD = ("steps", "model")  # roles that are also attributes
_KINDS = ("transformer", "model", "pipeline", "search", "sampler", "splitter", "options")


def _made(vm: Interpreter, model: Model, dotted: str, call: Call) -> Estimator:
    library = vm.catalog.package(dotted)
    own_type = model.returns or (library.default_types.get("estimator", "") if library else "")
    made = Estimator(model, dotted, call.args, call.kwargs, vm.site(), own_type)
    if model.does != "model":
        return made
    inner, path = call.get("model"), call.get("path")
    if inner and inner.estimator and is_network(inner.estimator):
        made.memory = inner.estimator.memory  # a trainer changes the network that it is given
    elif path:
        made.memory["fitted"] = Fitted(made.made, saved_fit(vm, path))
    if path or names.matches("readers", call.name):
        made.memory["loaded"] = TRUE
    if is_network(made):
        note_fresh_weights(vm, made.made)
    return made


@handles(EFFECTS, *_KINDS)
def _construct(vm: Interpreter, call: Call) -> Value:
    return _made(vm, call.model, call.dotted or call.name, call)


@handles(EFFECTS, "clone")
def _clone(vm: Interpreter, call: Call) -> Value:
    source = call.get("data") or unknown()
    if isinstance(source, Seq):
        return Seq(source.items, source.open, source.marks, len(vm.loops))
    if isinstance(source, Map | Data) and not source.estimator:
        return Map(source.entries) if isinstance(source, Map) else source.derive()
    made = _copy(vm, source, call.has("keeps-weights") or call.has("frozen"))
    if made.estimator and call.has("frozen"):
        made.estimator.model = replace(made.estimator.model, traits=made.estimator.model.traits | {"frozen"})
    return made


def _copy(vm: Interpreter, source: Value, keeps_weights: bool, depth: int = 6) -> Value:
    """An object whose fits, and those of its steps, no longer reach the original."""

    def steps(value: Value) -> Value:
        if isinstance(value, Seq) and depth:
            return Seq(tuple(_copy(vm, x, keeps_weights, depth - 1) for x in value.items), value.open, value.marks)
        return _copy(vm, value, keeps_weights, depth - 1) if isinstance(value, Estimator) and depth else value

    if isinstance(source, Seq | Data) and not source.estimator:
        return steps(source)
    made = snapshot(source)
    if isinstance(made, Instance):
        made.attributes, made.estimator = Store(made.attributes), made.estimator and snapshot(made.estimator).estimator
    if estimator := made.estimator:
        kept = estimator.fitted if keeps_weights or "frozen" in estimator.model.traits else Fitted(vm.site())
        estimator.memory["fitted"] = Fitted(vm.site(), kept.fit, kept.state)
        if estimator.model.does == "pipeline" and "frozen" not in estimator.model.traits:
            estimator.args.items = tuple(map(steps, estimator.args.items))
            estimator.settings.update({key: steps(value) for key, value in estimator.settings.items()})
    return made


@handles(EFFECTS, "configure")
def _configure(vm: Interpreter, call: Call) -> Value:
    estimator = receiver_of(call)
    if call.has("resets"):
        load_weights(vm, call, estimator)
    elif call.has("saves"):
        save_weights(vm, call.get("path"), estimator.fitted.fit)
    else:
        for key, value in call.kwargs.items():
            vm.heap.write(estimator.settings, key, value)
        vm.heap.change(estimator.args, items=(*estimator.args.items[-60:], *call.args))
    return estimator


def _adopt(vm: Interpreter, owner: Value, model: Model) -> Estimator:
    owner.estimator = Estimator(model, "", [number(influence(owner))], {}, vm.site())
    owner.estimator.name = owner.of.name if isinstance(owner, Instance) else owner.name or _maker(owner) or model.does
    if (
        isinstance(owner, Unknown)
        and owner.rows
        and (all_loaded(owner.rows) or names.matches("readers", _maker(owner)))
    ):
        owner.estimator.memory["loaded"] = TRUE
    return owner.estimator


def _maker(owner: Value) -> str:
    """The name of the unknown class or function that made it."""
    return next((source.path.rpartition(".")[2] for source, _ in as_data(owner).rows), "")


def presume_model(vm: Interpreter, owner: Value) -> Estimator:
    """An unknown value and what wraps it, such as `DataParallel(model)`, are one model."""
    if not isinstance(owner, Data):
        return _adopt(vm, owner, Model("model"))
    if owner.symbol not in vm.world.presumed:
        vm.world.presumed[owner.symbol] = _adopt(vm, owner, Model("model"))
    made = owner.estimator = vm.world.presumed[owner.symbol]
    return made


def _network_behind(vm: Interpreter, owner: Value, call: Call) -> Estimator | None:
    """`model.encode(batch)` and `model.loss(batch)` are forward passes under other names."""
    if not any(map(has_rows, call.values)) or any(names.matches(key, call.name) for key in ("saving", "displays")):
        return None
    if isinstance(owner, Data) and owner.symbol in vm.world.with_weights:
        return owner.estimator or presume_model(vm, owner)
    return owner.estimator if owner.estimator and is_network(owner.estimator) else None


def _presume(vm: Interpreter, owner: Value, method: Model, call: Call) -> Estimator | None:
    """What an unknown object must be, if this method is called on it with rows."""
    first = next(iter(call.values), None)
    is_network_method = "parts" in method.traits or ("of-networks" in method.traits and first is None)
    if is_network_method and isinstance(owner, Data) and not names.matches("metrics", owner.name):
        vm.world.with_weights.add(owner.symbol)  # calling it will make predictions
    # A function is a callback, unless `fit_transform` gets it as a source of rows.
    is_callback = isinstance(first, Function) and "fits" not in method.traits
    if method.does not in _TELLING or first is None or isinstance(first, Const) or is_callback:
        return None
    if any(separators(as_data(first).rows, as_data(other).rows) for other in call.args[2:]) and "fits" in method.traits:
        return None  # it is given both sides of a split, and may return either
    kind = owner.of.name if isinstance(owner, Instance) else _maker(owner)
    if method.does in ("folds", "resample"):
        sampler = Model("sampler", traits=frozenset(("copies",) if names.matches("oversamplers", kind) else ()))
        return _adopt(vm, owner, _UNKNOWN_SPLITTER if method.does == "folds" else sampler)
    if names.matches("vocabularies", kind):
        return _adopt(vm, owner, Model("transformer", traits=frozenset(("vocabulary",))))
    # Many transformers work on each sample alone, and have a `fit_transform` only to fit into a pipeline.
    if method.does == "transform" and kind[:1].isupper() and len(call.args) < 2 and not names.matches("learners", kind):
        return _adopt(vm, owner, _UNKNOWN_FUNCTION)
    # After `fit`, only `transform` or `predict` shows which it is. An unknown model can do both.
    return _adopt(vm, owner, _UNKNOWN_STEP if method.does == "transform" else _UNKNOWN_MODEL)


def _trains_by_name(owner: Value, call: Call) -> bool:
    """`tagger.train(rows)`, of an unknown object. With a model among the arguments, it is only a tool."""
    if not isinstance(owner, Unknown) or not call.args or not names.matches("training-calls", call.name):
        return False
    return has_rows(call.args[0]) and not any(each.estimator for each in call.values)


def _by_its_name(method: str) -> Model | None:
    """`predict_risk` or `score_in_batches`"""
    if names.matches("predicting-calls", method):
        return _OWN_METHODS["predict"]
    return _OWN_METHODS["score"] if names.words(method)[:1] in (("score",), ("evaluate",)) else None


def estimator_method(vm: Interpreter, owner: Value, call: Call) -> Value | None:
    """The result of a method of a library object, or None if `owner` is no such object."""
    estimator = owner.estimator
    if isinstance(owner, Instance) and call.name == "__init__" and estimator and not is_network(estimator):
        inherit(vm, owner, call, own=Store({**estimator.settings, "*": estimator.args}))
        return NONE
    method = vm.member("estimator", estimator.library_type if estimator else "", call.name)
    if (not method or method.does == "same") and _trains_by_name(owner, call):
        method = _OWN_METHODS["fit"]
    if not method and (network := _network_behind(vm, owner, call)):
        return vm.call(network, call)
    if not method and estimator and estimator.fitted.fit and call.args and as_data(call.args[0]).rows:
        method = _by_its_name(call.name)
    if not method:
        return estimator_attribute(vm, owner, call.name) if isinstance(owner, Estimator) else None
    if method.does == "tune":
        chosen = apply_model(vm, method, call)
        if estimator:
            vm.heap.write(estimator.memory, "chosen", chosen)
        return chosen
    if isinstance(owner, Instance) and "fits" in method.traits and all(map(owner.of.find, ("fit", method.does))):
        call_method(vm, owner, "fit", *call.values[:2])
        return call_method(vm, owner, method.does, *call.values[:1])
    if not estimator and isinstance(owner, Instance | Unknown | Number | Row):
        estimator = _presume(vm, owner, method, call)
    if not estimator:
        return None
    call.receiver = estimator
    if not estimator.dotted and not call.args and method.does in _TELLING and not call.described_by(method).get("data"):
        call.args = call.values[:2]  # `fit(inputs=X, targets=y)`
    if not estimator.dotted and method.does == "fit" and isinstance(owner, Data):
        # `fit(X_train, X_test, y_train, y_test)` may well score too.
        others = [x for x in call.args[1:] if separators(as_data(call.args[0]).rows, as_data(x).rows)]
        others += (x for key, x in call.kwargs.items() if names.set_role(key) == "validation" and x not in call.args)
        watched = next((x for x in others if has_rows(x) and names.set_role(x.name) == "validation"), None)
        if watched and not call.described_by(method).get("validation"):
            method = replace(method, takes={**method.takes, "validation": ["watched"]})
            call.kwargs["watched"] = watched
        call.args = [each for each in call.args if each not in others]
        escape(vm, Seq(tuple(x for x in others if x not in call.kwargs.values())), call.name)
    result = apply_model(vm, method, call)
    return owner if result is estimator else result


def inherit(vm: Interpreter, instance: Instance, call: Call, own: Store | None = None) -> None:
    """An instance of a subclass of a library's class is such an object. It may have `own` settings beside those."""
    for dotted in reversed(instance.of.externals):
        if (model := vm.catalog.function(dotted)) and model.does in _KINDS:
            settings = Call(call.args, {**(own or {}), **call.kwargs}).described_by(model)
            made = instance.estimator = _made(vm, settings.model, dotted, settings)
            made.name, made.attributes = instance.of.name, instance.attributes


def after_own_method(vm: Interpreter, function: Function, call: Call) -> Value | None:
    """A class with hand-written `fit` and `predict` is a model, even if no library takes part."""
    if not call.args or not isinstance(instance := call.args[0], Instance):
        return None
    name, own = function.name.rpartition(".")[2], Call(call.args[1:])
    if (network := instance.estimator) and is_network(network):
        method = vm.member("estimator", network.library_type, name)
        if method and "resets" in method.traits:
            load_weights(vm, own.described_by(method), network)
    if not own.args:
        return None
    if network and is_network(network) and name.strip("_") in names.listed("forward-passes") and has_rows(own.args[0]):
        return vm.call(network, own)  # its layers were not followed
    predicts = [each for each in names.listed("predicting-methods") if instance.of.find(each)]
    trains = name in names.listed("training-methods") and predicts
    if trains and len(own.args) > 1 and as_data(own.args[0]).rows:
        own.receiver = instance.estimator or presume_model(vm, instance)
        apply_model(vm, _OWN_METHODS["fit"], own)
    elif (name.startswith("predict") or predicts == [name]) and instance.estimator and instance.estimator.fitted.fit:
        own.receiver = instance.estimator
        return apply_model(vm, _OWN_METHODS["predict"], own)
    return None


def estimator_attribute(vm: Interpreter, estimator: Estimator, name: str) -> Value:
    call = Call(name=name)
    call.receiver = estimator
    model = vm.member("estimator", estimator.library_type, name, is_call=False) or Model("state")
    given = estimator.settings.get(name) or (settings_of(estimator).get(name) if name in _HELD else None)
    return given or apply_model(vm, model, call)


@handles(EFFECTS, "state")
def _state(vm: Interpreter, call: Call) -> Value:
    estimator = receiver_of(call)
    fit, learned = estimator.fitted.fit, estimator.fitted.learned
    if call.has("steps"):
        return named_steps(estimator) if estimator.model.does == "pipeline" else Map()
    if call.has("selection") and "selects" not in estimator.model.traits:
        return number()
    if call.has("output"):
        return wired(vm, estimator)
    if is_network(estimator) and call.has("parts"):
        vm.heap.write(estimator.memory, "listed", TRUE)
        return Seq((part_of(vm, estimator),), open=True)
    if fit and call.has("score") and "own-folds" in estimator.model.traits:
        folds = cross_validate(vm, call, None, estimator.settings.get("cv"), table_of(fit.features))
        return score(vm, [folds], what=call.name)
    if not fit or not fit.search:
        held = number(frozenset(filter(None, (learned, fit if call.has("weights") else None))))
        held = held.marked(influence(estimator.memory.get("chosen")))
        if is_network(estimator) and not call.model.traits:
            held.estimator = part_of(vm, estimator)  # it may be a layer, as `net.encoder` is
        return estimator if call.has("winner") else held
    if call.has("winner") and (inner := settings_of(estimator).get("model")):
        traits = inner.model.traits if isinstance(inner, Estimator) and inner.model.does == "model" else frozenset()
        chosen = number(influence(estimator.args) | {fit})
        best = Estimator(Model("model", traits=traits), estimator.dotted, [], {"chosen": chosen}, fit.born)
        best.memory["fitted"] = estimator.fitted
        return best
    figure = score(vm, [fit.search], what=call.name) if call.has("score") else number()
    return estimator if call.has("winner") else figure.marked(frozenset((fit,)))
