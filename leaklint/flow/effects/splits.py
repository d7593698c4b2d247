"""Splits and cross-validation."""

from __future__ import annotations

from collections.abc import Hashable

from leaklint.facts.columns import NO_COLUMNS, unnamed
from leaklint.facts.marks import NO_MARKS, UNNAMED, Flag, Marks, SplitCall, loops_in
from leaklint.facts.rows import Side, Split, all_loaded, common_filters, known, narrow, sources
from leaklint.facts.sites import Loop
from leaklint.facts.trace import Fit, SplitMade, Use
from leaklint.flow.domain.calls import Call, settings_of
from leaklint.flow.domain.combine import all_marks, as_data, influence
from leaklint.flow.domain.data import (
    Data,
    Index,
    Number,
    Row,
    Table,
    Unknown,
    distinct_of,
    identity,
    positions,
    unknown,
)
from leaklint.flow.domain.values import Const, Estimator, External, Instance, Map, Seq, Value, is_given, truth_of
from leaklint.flow.effects.evidence import called_pieces, note_keys
from leaklint.flow.effects.pipelines import columns_seen
from leaklint.flow.effects.scores import score
from leaklint.flow.effects.settings import rows_of
from leaklint.flow.effects.weights import kept_fit, kept_state
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.python.containers import folds_in
from leaklint.flow.tables.columns import key_names, known_items
from leaklint.flow.tables.datasets import samples_of
from leaklint.models import names


def side_of(data: Data, split: Split, side: int) -> Data:
    made = data.to(Table if isinstance(data, Unknown | Row) else type(data), narrow(data.rows, [Side(split, side)]))
    made.name = None
    return made


def labels_of(data: Data, given: Value | None) -> Data | None:
    return as_data(given) if is_given(given) else data.labels if isinstance(data, Table) else None


def _lists_entities(data: Data) -> bool:
    """A split of such a table keeps each entity on one side."""
    if any(len(source.keys) == 1 and names.is_entity(source.keys[0]) for source in sources(data.rows)):
        return True
    column = distinct_of(data)
    return (
        not names.is_sample(column) if column else bool(names.entity_in_loop(data.name or ""))
    ) and not data.columns.dropped


@handles(EFFECTS, "seed")
def _seed(vm: Interpreter, call: Call) -> Value:
    made = vm.world.seeds[vm.loops] = call.get("data") or unknown()
    return made


@handles(EFFECTS, "split")
def _split(vm: Interpreter, call: Call) -> Value:
    given = [*call.all("data"), *call.all("target")] if "data" in call.model.takes else call.args
    tables = [call.receiver] if call.receiver else given
    arrays = [rows_of(vm, samples_of(vm, each) if isinstance(each, Instance) else each) for each in tables]
    if not arrays:
        return unknown()
    shuffle, seed, rows = truth_of(call.get("shuffle") or Const(True)), call.get("seed"), arrays[0].rows
    if call.has("seeded-globally") and not seed:
        seed = vm.world.seeds.pop(vm.loops, None)
    count, repeatable = len(known_items(call.get("sizes")) or "ab"), is_given(seed) or shuffle is False
    settings = [identity(seed), *(identity(call.get(role)) for role in ("size", "share", "sizes"))]
    key: Hashable = (
        *settings,
        shuffle,
        is_given(call.get("stratify")),
        known(common_filters(rows)),
        frozenset(sources(rows)),
    )
    varies = loops_in(all_marks(call.kwargs.values())) if repeatable else frozenset(vm.loops)
    if not repeatable or key not in vm.world.splits:
        vm.world.splits[key] = Split(
            vm.site(),
            shuffled=bool(shuffle),
            ordered=not shuffle or call.has("ordered"),
            grouped=call.has("grouped") or _lists_entities(arrays[0]),
            # A generator, unlike a number, has moved on by the next call.
            seed=identity(seed) if shuffle and not isinstance(seed, External) else None,
            sides=count,
            redrawn_by=_redrawing(vm, arrays[0], influence(seed) if repeatable else varies) if shuffle else (),
        )
    split = vm.world.splits[key]
    pieces = called_pieces(vm, arrays[0])
    steps = (*varies, *pieces, SplitCall(vm.site(), call.name, split))
    parts = [side_of(data, split, side).after(*steps) for data in arrays for side in range(count)]
    for part in parts[-count:]:
        part.history |= {Flag.LABELS} if len(arrays) > 1 else set()
        if call.has("views") and isinstance(part, Table):
            part.subset_of = arrays[0]
    return Map({"train": parts[0], "test": parts[1]}) if call.has("named-parts") else Seq(tuple(parts))


def _redrawing(vm: Interpreter, data: Data, reseeds: Marks) -> tuple[Loop, ...]:
    """The loops that change the draw and not the rows. A seed that is set in the loop may repeat the draw."""
    if not vm.loops or vm.loops[0] in vm.world.seeded_in or not all_loaded(data.rows):
        return ()
    changing = data.history.union(data.marks, *(source.site.loops for source in sources(data.rows) if source.site))
    return tuple(loop for loop in vm.loops if loop in reseeds and loop not in changing)


def split_by(
    vm: Interpreter,
    splitter: Value | None,
    groups: Value | None,
    data: Data,
    ordered: bool = False,
    classes: str | None = None,
) -> Split:
    """The folds that `splitter`, a number of folds, or ready-made folds stand for."""
    if isinstance(splitter, Seq | Instance | Data) and not isinstance(splitter, Number):
        made = folds_in(splitter)
        split = Split(vm.site(), folds=True, grouped=not made or made.grouped, ordered=not made or made.ordered)
        return vm.trace.add(SplitMade(split)).split
    is_known = isinstance(splitter, Estimator) and splitter.model.does == "splitter"
    settings = settings_of(splitter) if isinstance(splitter, Estimator) and is_known else Call()
    grouped, has_groups = (
        settings.has("grouped") or _lists_entities(data) or (isinstance(data, Table) and data.in_groups),
        is_given(groups) and not isinstance(groups, Const),
    )
    note_keys(vm, data, key_names(groups) if has_groups else [], "keeping whole" if grouped else "splitting")
    folds, seed = settings.has("folds") or identity(settings.get("size")) != 1, identity(settings.get("seed"))
    if folds or type(seed) is not int:
        seed = splitter.made.time if isinstance(splitter, Estimator) else None
    split = Split(
        vm.site(),
        shuffled=bool(truth_of(settings.get("shuffle"))),
        folds=folds,
        grouped=grouped,
        ordered=ordered or settings.has("ordered"),
        seed=seed,  # it may deal out the same folds again
        ignores_groups=has_groups and not grouped,
        gap=gap if isinstance(gap := identity(settings.get("gap") or Const(0)), int) else None,
        splitter=splitter.title if isinstance(splitter, Estimator) else "",
        classes=classes,
    )
    return vm.trace.add(SplitMade(split)).split


def _honours_groups(splitter: Value | None) -> bool:
    return isinstance(splitter, Estimator) and settings_of(splitter).has("grouped")


@handles(EFFECTS, "folds")
def _folds(vm: Interpreter, call: Call) -> Value:
    data = call.data if call.data.rows else positions()
    classes = as_data(call.args[1]).columns.only_name if call.args[1:] else None
    groups = call.get("groups")
    if groups and call.args[1:] and groups is call.args[1] and not _honours_groups(call.receiver):
        groups = None  # `split(X, y, y)` only fills the parameter: no one keeps a class on one side
    split = split_by(vm, call.receiver, groups, data, classes=classes)
    pair = tuple(side_of(data, split, side).to(Index, columns=NO_COLUMNS, history=NO_MARKS) for side in (0, 1))
    for each in pair:
        each.counts_in = data.rows
    return Seq((Seq(pair),), open=True)


def cross_validate(vm: Interpreter, call: Call, model: Value | None, splitter: Value | None, data: Data) -> Use:
    labels = labels_of(data, call.get("target"))
    split = split_by(vm, splitter, call.get("groups"), data, call.has("ordered"))
    data, earlier = columns_seen(vm, model, data), None
    if isinstance(model, Estimator):
        data, earlier = data.marked(kept_state(model)), kept_fit(model)
    training = side_of(data, split, 0).sample()._replace(name=data.name)
    target = side_of(labels, split, 0).sample() if labels else None
    what = model.title if isinstance(model, Estimator) else "the model"
    kind = model.dotted.rpartition(".")[2] if isinstance(model, Estimator) else ""
    fit = vm.trace.add(
        Fit(split.site, what, training, target, None, split.site, target is not None, kind, earlier=earlier)
    )
    return vm.trace.add(Use(split.site, call.name, "cross-validate", side_of(data, split, 1).sample(), fit))


@handles(EFFECTS, "cross-validate")
def _cross_validate(vm: Interpreter, call: Call) -> Value:
    data = rows_of(vm, call.get("data"))
    use = cross_validate(vm, call, call.get("model"), call.get("cv"), data)
    if call.has("returns-predictions"):
        return data.derive(columns=unnamed(frozenset((use, UNNAMED))))
    return score(vm, [use], what=call.name)
