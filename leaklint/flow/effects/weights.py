"""Where the weights of a model come from: shared parts, fitted parts, resets and checkpoints."""

from __future__ import annotations

import re

from msgspec.structs import replace

from leaklint.facts.marks import Marks, Wired, events
from leaklint.facts.sites import Loop, Site
from leaklint.facts.trace import Fit, FreshWeights, Learned
from leaklint.flow.domain.calls import Call, settings_of
from leaklint.flow.domain.combine import all_marks
from leaklint.flow.domain.data import Data, Number, identity, number
from leaklint.flow.domain.paths import file_name, same_file
from leaklint.flow.domain.texts import as_text
from leaklint.flow.domain.values import TRUE, Estimator, Fitted, Instance, Value, leaves, text_of, truth_of
from leaklint.flow.effects.settings import nested, objects_in
from leaklint.flow.effects.writers import stored
from leaklint.flow.interpreter import Interpreter
from leaklint.models import Model, names

_SUFFIX = re.compile(r"\.[a-z]\w*$")
_DEEPEST = 3
_MOST_PARTS = 20
_PART = Model("model", traits=frozenset(("network", "keeps-weights")))


def is_network(estimator: Estimator) -> bool:
    return "network" in estimator.model.traits


def wired(vm: Interpreter, layer: Estimator) -> Data:
    """The symbolic output of a layer. A network that is built from it has the layer as a part."""
    vm.world.networks[mark := Wired(vm.site(), layer.title)] = layer
    return number(frozenset((mark,)))


def part_of(vm: Interpreter, network: Estimator) -> Estimator:
    """Some layer of it. What is set on that, such as that it does not learn, is set on the whole."""
    whole = network.args.items[0] if network.model is _PART else network
    part = Estimator(_PART, network.dotted, [whole], {}, vm.site(), network.library_type)
    part.settings, part.memory["fitted"] = network.settings, Fitted(part.made, network.fitted.fit)
    return part


def is_layer_of(owner: Instance, name: str) -> bool:
    """Whether this attribute is a layer of a network, that was not trained apart from it."""
    part = owner.attributes.get(name)
    if not part or not owner.estimator or not is_network(owner.estimator) or names.matches("metrics", name):
        return False
    if part.estimator:
        return is_network(part.estimator) and not part.estimator.fitted.fit
    return isinstance(part, Number)


def _parts(vm: Interpreter, network: Estimator) -> list[Estimator]:
    held = [*network.given, *(leaf for value in network.attributes.values() for leaf in leaves(value))]
    layers = [vm.world.networks[mark] for mark in events(all_marks(held), Wired)]
    return list(dict.fromkeys([*objects_in(held), *layers]))[:_MOST_PARTS]


def all_parts(vm: Interpreter, network: Estimator, depth: int = _DEEPEST) -> list[Estimator]:
    direct = _parts(vm, network) if depth else []
    return [each for part in direct for each in (part, *all_parts(vm, part, depth - 1))]


def _is_frozen(vm: Interpreter, network: Estimator) -> bool:
    """Whether the program may have switched off the training of some of its weights."""
    for name, value in (*network.settings.items(), *network.attributes.items()):
        member = vm.member("estimator", network.library_type, str(name), is_call=False)
        if member and "trainable" in member.traits and truth_of(value) is not True:
            return True
    return False


def oldest_weights(vm: Interpreter, model: Estimator, by_hand: bool, depth: int = _DEEPEST) -> Site:
    """Where the oldest of the weights that a fit changes were made."""
    born = model.fitted.born
    if not is_network(model) or born is not model.made or not depth:
        return born  # a copy or a reset renews every part
    parts = [part for part in _parts(vm, model) if is_network(part)]
    if _is_frozen(vm, model):
        # Only a head that was put on it since may learn.
        return max([born, *(part.fitted.born for part in parts)], key=lambda site: site.time)
    if by_hand and "listed" not in model.memory:
        return born  # the optimiser may have got the head's weights alone
    shared = [oldest_weights(vm, part, False, depth - 1) for part in parts if not _is_frozen(vm, part)]
    return min([born, *shared], key=lambda site: site.time)


def last_fit(value: Value | None) -> Fit | None:
    """The latest fit of a model, or of the models that it consists of."""
    fits = [fit for each in objects_in([value] if value else []) for x in nested(each) if (fit := x.fitted.fit)]
    return max(fits, key=lambda fit: fit.site.time, default=None)


def _kept(estimator: Estimator) -> list[Estimator]:
    """Its parts that no fit of it changes, and that a clone of it still has."""
    found = [each for each in nested(estimator) if each.model.traits & {"frozen", "prefit"}]
    return [part for each in found for part in nested(each)[0 if "frozen" in each.model.traits else 1 :]]


def kept_fit(estimator: Estimator) -> Fit | None:
    """The fit that a model builds on, as a calibrator does on that of a fitted classifier."""
    in_steps = [x for each in nested(estimator) if each.model.does == "transformer" for x in nested(each)]
    return next(filter(None, (each.fitted.fit for each in _kept(estimator) if each not in in_steps)), None)


def kept_state(estimator: Estimator) -> frozenset[Learned]:
    """What the fitted parts of a transformer or a pipeline learned before they became its parts."""
    steps = [each for each in nested(estimator) if each.model.does == "transformer"]
    held = [*(each for each in _kept(estimator) if each in steps), *(x for step in steps for x in _kept(step))]
    return frozenset(filter(None, (each.fitted.learned for each in held)))


def state_of(transformer: Estimator) -> Marks:
    """All that its outputs depend on: its own fit, its fitted parts, and statistics that it was given."""
    learned = transformer.fitted.learned
    if learned and transformer.model.does == "model" and not transformer.dotted and learned.supervised:
        learned = replace(learned, kind="fit", supervised=False)  # an unknown object may ignore the labels
    given = events(all_marks(settings_of(transformer).all("value")), Learned)
    return kept_state(transformer).union(given, [learned] if learned else ())


def save_weights(vm: Interpreter, path: Value | None, fit: Fit | None, by_callback: bool = False) -> None:
    vm.world.checkpoints.append((path, fit, by_callback))
    if fit and (text := _weights_file(path)):
        vm.world.disk[text] = number(frozenset((fit,)))


def _weights_file(path: Value | None) -> str | None:
    """A name without a suffix is more often that of a published model."""
    text = text_of(as_text(path)) if path else None
    return text if text and _SUFFIX.search(file_name(text) or "") else None


def saved_fit(vm: Interpreter, path: Value) -> Fit | None:
    """The fit whose weights the project has saved there. A path that is not known may be that of the best epoch."""
    wanted, candidates = text_of(path) or "", vm.world.checkpoints[::-1]
    for saved, fit, _ in candidates:
        if identity(saved) == identity(path) or same_file(text_of(saved) or "", wanted):
            return fit
    for saved, fit, by_callback in candidates:
        text = text_of(saved) or ""
        if by_callback and not (file_name(wanted) and file_name(text) and "{" not in text):
            return fit
    held = stored(vm, file, "") if (file := _weights_file(path)) else None
    return next(reversed(events(all_marks([held]), Fit)), None) if held else None


def load_weights(vm: Interpreter, call: Call, model: Estimator) -> None:
    """Replace the weights of `model`, by saved ones or by new ones."""
    path = call.get("path")
    given = saved_fit(vm, path) if path else next(reversed(events(all_marks(call.values), Fit)), None)
    if path or names.words(call.name)[:1] == ("load",):
        model.memory["loaded"] = TRUE
    if call.has("in-sight"):
        # It is handed a tensor, which is most likely of a network that the running function works on.
        for network in filter(is_network, objects_in(vm.frame.user.scope.names.values())):
            _renew(vm, network, given, in_every_arm=True)
    elif model.model is not _PART:
        # `if fold > 0:` skips the reset only where none is needed.
        _renew(vm, model, given, any(loop in vm.context.guard.marks for loop in vm.loops if _rotates(loop)))
    elif (vm.loops and not _rotates(vm.loops[-1])) or _is_frozen(vm, model):
        # A loop over the layers resets the network, whatever test skips the layers that have no weights.
        # So does the reset of a head on frozen layers.
        _renew(vm, objects_in(model.args.items)[0], given, in_every_arm=True)


def _rotates(loop: Loop) -> bool:
    return loop.folds or loop.called_folds


def hand_over(vm: Interpreter, call: Call) -> None:
    """Unknown code that gets nothing but a network, once in each fold, may well reset it."""
    network = call.args[0].estimator if len(call.values) == len(call.args) == 1 else None
    if network and is_network(network) and vm.loops and _rotates(vm.loops[-1]):
        _renew(vm, network, None, in_every_arm=False)


def _renew(vm: Interpreter, model: Estimator, given: Fit | None, in_every_arm: bool) -> None:
    site, before = vm.site(), model.fitted
    if not given:
        note_fresh_weights(vm, before.fit.born if before.fit else before.born)
    fitted = Fitted(site, given or before.fit, before.state)
    if in_every_arm:
        model.memory["fitted"] = fitted
    else:
        vm.heap.write(model.memory, "fitted", fitted)


def note_fresh_weights(vm: Interpreter, replaced: Site) -> None:
    if vm.loops:
        vm.trace.add(FreshWeights(vm.site(), "", replaced))
