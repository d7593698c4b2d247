"""Which sets a fit watches, and which of them decide the weights that it keeps."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from leaklint.flow.domain.calls import Call, settings_of
from leaklint.flow.domain.combine import as_data
from leaklint.flow.domain.data import Data, identity
from leaklint.flow.domain.values import NONE, TRUE, Estimator, Map, Seq, Value, is_given, leaves, text_of, truth_of
from leaklint.flow.effects.settings import argument, nested, objects_in, unprefixed
from leaklint.flow.effects.splits import labels_of


class Watched(NamedTuple):
    data: Data
    name: str | None = None  # in the training log


def watched_sets(call: Call, estimator: Estimator) -> list[Watched]:
    given = argument(call, estimator, "validation")
    if isinstance(given, Map) and all(as_data(each).rows for each in given.entries.values()):
        given = Seq(tuple(Seq((each,)) for each in given.entries.values()))
    items = given.items if isinstance(given, Seq) else (given or NONE,)
    found = [
        Watched(as_data(item.items[0]), text_of(item.items[-1]))
        if isinstance(item, Seq) and item.items
        else Watched(as_data(item))
        for item in items
    ]
    one_pair = found and not isinstance(items[0], Seq) and labels_of(found[0].data, None) is None
    inputs_and_labels = len(items) == 2 and isinstance(items[0], Seq) and isinstance(items[1], Data)
    return found[:1] if inputs_and_labels or (one_pair and not call.has("lists-sets")) else found


def _callbacks(call: Call, whole: list[Estimator], trait: str) -> list[Call]:
    """The callbacks of one kind that are switched on, and that watch a validation score."""
    found = [settings_of(x) for each in (*objects_in(call.values), *whole) for x in nested(each)]
    return [
        each
        for each in found
        if each.has(trait)
        and (text_of(each.get("monitor")) or "val").startswith(("val", "eval"))
        and truth_of(each.get("when") or TRUE) is not False
    ]


def checkpoint_paths(call: Call, whole: list[Estimator]) -> list[Value | None]:
    """Where the weights of the best epoch are saved. They change no score until they are loaded."""
    keepers = _callbacks(call, whole, "checkpoints")
    return [each.get("path") for each in keepers if truth_of(each.get("when"))]


def unchosen_paths(call: Call, whole: list[Estimator]) -> list[Value]:
    """Where callbacks save weights that no validation score has chosen."""
    found = [settings_of(x) for each in (*objects_in(call.values), *whole) for x in nested(each)]
    paths = [path for each in found if each.has("checkpoints") and (path := each.get("path"))]
    return [path for path in paths if path not in checkpoint_paths(call, whole)]


def _options(call: Call, whole: list[Estimator]) -> dict[Hashable, Value]:
    """The settings of the fit, the model, and the pipelines and searches around it."""
    given = [*call.values, *whole[-1].args.items, *whole[-1].settings.values()]
    dicts = call.all("options") if call.model.does == "train" else given
    options: dict[Hashable, Value] = {}
    for each in [x for one in (*objects_in(given), whole[-1]) for x in nested(one)] + whole[:-1]:
        options.update(unprefixed(each.settings))
    for value in dicts:
        options.update(value.entries if isinstance(value, Map) else {})
    return options | unprefixed(call.kwargs)


def _is_switched_on(call: Call, whole: list[Estimator], models: list[Estimator]) -> bool:
    options = _options(call, whole)
    names = [*call.model.stops_with, *(name for each in models for name in each.model.stops_with)]
    switches = [options[name] for name in names if is_given(options.get(name))]
    if any(truth_of(switch) is not False for switch in switches):
        return True
    refuses = any(identity(leaf) is False for switch in switches for leaf in leaves(switch))
    return not refuses and any("keeps-best" in each.model.traits for each in models)


def deciding_sets(call: Call, whole: list[Estimator], watched: list[Watched]) -> list[Watched]:
    """The sets by whose scores the training stops. `whole` is the model, after the pipelines around it."""
    models = nested(whole[-1]) if whole[-1].model.does == "search" else whole[-1:]
    stoppers = _callbacks(call, whole, "stops") if watched else []
    if not watched or not (stoppers or _is_switched_on(call, whole, models)):
        return []
    if any("stops-on-any" in each.model.traits for each in models):
        return watched
    chosen = next((each for stopper in stoppers if is_given(each := stopper.get("subset"))), None)
    if not chosen:
        return watched[-1:]
    # A set without a name of its own is called by its position.
    name = text_of(chosen) or ""
    return [each for at, each in enumerate(watched) if each.name == name or (not each.name and name.endswith(f"_{at}"))]
