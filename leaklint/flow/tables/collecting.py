"""What a value becomes when a loop collects it as one sample among many."""

from __future__ import annotations

from leaklint.facts.conditions import agree
from leaklint.facts.marks import (
    Collected,
    Copies,
    Listed,
    Pieces,
    Recording,
    Timed,
    Unread,
    Window,
    events,
    without_inputs,
)
from leaklint.facts.rows import Source, Where, all_loaded, common_filters, narrow, sources, widen
from leaklint.facts.sites import Loop
from leaklint.facts.trace import Learned
from leaklint.flow.domain.combine import listed_file, text_as_data
from leaklint.flow.domain.data import Data, Index, Row, is_position
from leaklint.flow.domain.values import Map, Seq, Text, Value, leaves
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.pieces import merged_again
from leaklint.flow.tables.rows import note_cutting
from leaklint.models import names

_MOST_ANCESTORS = 16


def collect(vm: Interpreter, item: Value, loops: tuple[Loop, ...], pooled: bool = False) -> Value:
    """What `item` becomes as one sample among those that these loops collect. If `pooled`, it is several."""
    if isinstance(item, Seq) and not pooled and not any(isinstance(each, Seq) for each in item.items):
        _note_addresses(vm, item, loops)
        parts = tuple(collect(vm, each, loops) if isinstance(each, Data | Text) else each for each in item.items)
        return Seq(parts, item.open, item.marks)
    if isinstance(item, Map) and not item.others.items:
        _note_addresses(vm, item, loops)
        return Map({key: collect(vm, x, loops) if isinstance(x, Data) else x for key, x in item.entries.items()})
    if isinstance(item, Text) and (
        listed_file(item) or any(names.entity_in_loop(name) for loop in loops for name in loop.names)
    ):
        item = text_as_data(item)
    if not isinstance(item, Data):
        return item
    made = _as_windows(_without_own_state(item, loops), pooled)
    # Collected over all passes, the groups of a table are the table again.
    groups = [each for each in common_filters(made.rows) if isinstance(each, Where) and each.value in loops]
    # So are its batches. Runs of positions may be folds, though.
    batches = [x for x in common_filters(made.rows) if vm.world.batches.get(x) in loops and type(item) is not Index]
    site, history = vm.site(), made.history - set(loops)
    history = history.difference(() if pooled else merged_again(vm, item, loops[-1]))
    history |= {Collected(site, "", loop, pooled or loop is not loops[-1]) for loop in loops}
    history = history.union(*(vm.world.pieces.get(loop, ()) for loop in loops))
    history = history.union(_cut_from_recording(vm, item, loops, pooled))
    history = history.union(_cut_from_picture(vm, item, loops))
    tested = [each for each in vm.context.guard.filters if each not in loops[0].under]
    made = made.derive(narrow(widen(made.rows, [*groups, *batches]), tested), history=history)
    made.symbol = item.symbol
    return made


def _cut_from_recording(vm: Interpreter, item: Data, loops: tuple[Loop, ...], pooled: bool) -> list[Pieces]:
    """A loop opens one recording after another, and each gives several samples."""
    return [
        Pieces(vm.site(), each.what, each.site.loops[-1], overlap=False)
        for each in events(item.history, Recording)
        if each.site.loops and each.site.loops[-1] in loops and not events(item.history, Copies)
        if pooled or any(loop in item.history | item.marks for loop in loops if loop not in each.site.loops)
    ]


def _cut_from_picture(vm: Interpreter, item: Data, loops: tuple[Loop, ...]) -> list[Pieces]:
    """A loop opens one picture after another, and an inner one counts the crops of each."""
    if not loops[1:] or not loops[-1].counts or loops[-1] not in item.marks or events(item.history, Copies):
        return []
    read = [x for x in _records(item, loops[:-1], outside=loops[-1]) if isinstance(x, Source)]
    opened = [x.site.loops[-1] for x in read if x.site and names.matches("picture-readers", x.path)]
    return [Pieces(vm.site(), "", loop, overlap=False) for loop in opened if loop.listing is not None]


def _note_addresses(vm: Interpreter, record: Seq | Map, loops: tuple[Loop, ...]) -> None:
    """`(path, z)` for each file and each of its positions stands for a piece of that file."""
    fields = [text_as_data(each) for each in leaves(record) if isinstance(each, Data | Text)] if loops[1:] else []
    if any(is_position(each) and loops[-1] in each.marks for each in fields) and loops[-1].counts:
        is_named = any(names.matches("piece-numbers", name) for name in loops[-1].names[:1])
        for each in fields:
            if (is_named or events(each.history, Listed)) and loops[-1] not in each.marks | each.history:
                note_cutting(vm, each, loops[-1], overlap=False)


def _without_own_state(item: Data, loops: tuple[Loop, ...]) -> Data:
    """What each item learned from itself stays with it."""
    own = [loop for loop in loops if not loop.folds]
    private = {
        each
        for each in events(item.marks, Learned)
        if any(loop in each.site.loops and loop in each.data.history for loop in own)
        # The mean of one category's rows is about the table, not about one record.
        and (each.data.rows == item.rows or Where not in map(type, common_filters(each.data.rows)))
    }
    return item.derive(columns=item.columns.map(lambda marks: marks - private)) if private else item


def _as_windows(item: Data, pooled: bool) -> Data:
    """Moving slices, once collected, are samples from all over the table."""
    windows = set(events(item.marks, Window))
    if not windows:
        return item
    timed = {Timed(x.site, "", slides=True, after_split=x.after_split) for x in windows if x.overlaps and not pooled}
    columns = item.columns.map(lambda marks: without_inputs(marks) - windows | timed)
    return item.derive(widen(item.rows, [window.span for window in windows]), columns)


def as_variant(vm: Interpreter, item: Value, collected: tuple[Value, ...], loops: tuple[Loop, ...]) -> Value:
    """Mark `item` as a copy if one record gives several samples: `X.append(image)`, then `X.append(flip(image))`."""
    if not isinstance(item, Data) or not item.rows or events(item.marks, Window):
        return item
    records, now = _records(item, loops), vm.context.guard.conditions
    twins = (
        other
        for other in collected
        if isinstance(other, Data)
        and other.columns.named.keys() == item.columns.named.keys()
        and (records & _records(other, loops) or _is_same_row(item, other) or _is_variant(item, other, loops[-1]))
        for step in events(other.history, Collected)
        if step.loop in loops and agree(step.site.conditions, now)
    )
    # `for _ in range(5): X.append(augment(image))`
    is_changed_row = _is_same_row(item, item) and item.symbol != item.record
    is_changed_row = (is_changed_row or _is_augmented(item, loops[-1])) and not item.history.isdisjoint(loops)
    repeats = bool(
        loops[-1].counts
        and loops[-1] not in item.marks | item.history
        and (is_changed_row or _records(item, loops[:-1], outside=loops[-1]))
    )
    # `for angle in (0, 90): X.append(picture.rotate(angle))`
    if loops[-1].settings and loops[-1] not in item.history:
        read = _records(item, loops[:-1], outside=loops[-1])
        repeats |= any(isinstance(each, Source) and each.kind != "loaded" for each in read)
    original = next(twins, item if repeats else None)
    return item.derive(original.rows).after(Copies(vm.site(), "variants", original.rows)) if original else item


def _is_same_row(item: Data, other: Data) -> bool:
    """Whether both are one whole row of a table, changed or not. Two fields or summaries of it are not."""
    return bool(item.record) and item.record == other.record and item.columns.open and other.columns.open


def _is_augmented(item: Data, loop: Loop) -> bool:
    """Whether an unknown call changed one field of a loaded row within this loop, as `add_noise(text)` does."""
    calls = events(item.history, Unread) if type(item) is Row and all_loaded(item.rows) else ()
    return any(each.site.loops[-1:] == (loop,) for each in calls)


def _is_variant(item: Data, other: Data, loop: Loop) -> bool:
    """`texts.append(text)`, and then `texts.append(add_noise(text))`"""
    is_one_field = item.columns.only_name is not None and item.rows == other.rows and type(other) is Row
    return is_one_field and _is_augmented(item.derive(history=item.history - other.history), loop)


def _records(item: Data, loops: tuple[Loop, ...], outside: Loop | None = None) -> set[Source | Recording]:
    """The files that were read in this pass, and that the item was made from."""
    found = list(sources(item.rows))
    for source in found:
        found += source.parents if len(found) < _MOST_ANCESTORS and not _is_read(source) else ()
    read: list[Source | Recording] = [*filter(_is_read, found), *events(item.history, Recording)]
    return {x for x in read if x.site and set(loops) & set(x.site.loops) and outside not in x.site.loops}


def _is_read(source: Source) -> bool:
    return source.kind == "loaded" or names.matches("readers", source.path.rpartition(".")[2])
