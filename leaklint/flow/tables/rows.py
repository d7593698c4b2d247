"""Picking rows by mask, index or slice."""

from __future__ import annotations

from collections.abc import Hashable

from leaklint.facts.marks import (
    NO_MARKS,
    UNNAMED,
    Copies,
    Flag,
    LookAhead,
    Pieces,
    Renumbered,
    Shuffle,
    Window,
    WindowStatistic,
    events,
    loops_in,
    without_inputs,
)
from leaklint.facts.rows import (
    NO_FILTERS,
    NO_ROWS,
    Filter,
    Fraction,
    Part,
    Rows,
    Side,
    SomeRows,
    Span,
    Split,
    Symbol,
    Where,
    common_filters,
    narrow,
    opposite,
    sources,
    union,
)
from leaklint.facts.sites import Loop
from leaklint.facts.trace import Drawn, Score
from leaklint.flow.domain.combine import as_data, influence, marks_of
from leaklint.flow.domain.data import (
    POSITIONS,
    Data,
    Index,
    Mask,
    Number,
    Row,
    Unknown,
    counted,
    identity,
    is_position,
    selects,
)
from leaklint.flow.domain.values import Const, Seq, Slice, Value
from leaklint.flow.effects.scores import pick_ranked
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.columns import is_everything
from leaklint.models import names


def take_rows(vm: Interpreter, table: Data, key: Value) -> Data:
    if is_everything(key) or not table.rows:
        chosen = NO_MARKS if isinstance(key, Slice) else pick_ranked(vm, table.marks)
        return table.marked(chosen | (NO_MARKS if table.rows else influence(key)))
    if isinstance(key, Slice):
        return slice_rows(vm, table, key)
    if isinstance(key, Index) and key.bounds and not key.history:
        return slice_rows(vm, table, key.bounds)
    if isinstance(key, Index) and key.is_window:
        return slice_rows(vm, table, Slice(key, key))
    only = key.items[0] if isinstance(key, Seq) and len(key.items) == 1 and not key.open else None
    picker = only if isinstance(only, Data) else as_data(key)
    rows, filters = table.rows, selects(picker) or common_filters(picker.rows)
    says_nothing = isinstance(picker, Unknown) or filters <= common_filters(rows)  # as a column of flags
    if not selects(picker) and not isinstance(picker, Index) and says_nothing:
        vm.note_filter(some := SomeRows(identity(key)))
        filters = frozenset((some,))
    elif not selects(picker) and picker.rows and sources(picker.rows) <= sources(rows):
        # Labels of the same table: they say exactly which rows.
        rows, filters = frozenset(Part(source, held | common_filters(rows)) for source, held in picker.rows), NO_FILTERS
    elif isinstance(picker, Index) and len(picker.rows) > 1 and sources(picker.rows) == sources(POSITIONS):
        rows = union(narrow(rows, part.filters) for part in picker.rows)  # two sets of positions, joined
    history = table.history | loops_in(picker.marks) | (NO_MARKS if isinstance(picker, Mask) else picker.history)
    made = table.derive(narrow(rows, filters), history=history)
    if is_position(picker) or isinstance(key, Const):
        made = made.to(Index if isinstance(table, Index) else Row, columns=table.columns.map(without_inputs))
        made.view = (table, UNNAMED)
        if isinstance(made, Index) and is_position(picker) and made.stride is None and _is_plain_run(made):
            made = made.marked(loops_in(picker.marks)).one_position()
    if isinstance(key, Const) and events(table.marks, Score):
        made.columns = made.columns.add(pick_ranked(vm, table.marks))
    if isinstance(key, Unknown) and key.name:
        vm.label(made, key.name)
    elif isinstance(key, Index) and not key.single and filters and names.set_role(key.name):
        is_fold = any(isinstance(each, Side) and each.split.folds for each in filters)
        vm.name_rows(made.rows, key.name, "fold index" if is_fold else "index")
    return made.known_as(table.symbol, identity(key))


def _is_plain_run(index: Index) -> bool:
    """Whether it counts all the positions, or one part of them, and not those of some events."""
    return all(isinstance(each, Span | Side) for each in common_filters(index.rows))


def without_rows(vm: Interpreter, table: Data, gone: Data) -> Data:
    """The rest of the table, if `gone` is one side of something. Dropping a few odd rows changes nothing."""
    own = common_filters(table.rows)
    drawn = common_filters(gone.rows) - own
    if drawn and events(gone.history - table.history, Renumbered):
        # `df.drop(df.sample(n).reset_index().index)` drops the first n rows, and means the rest to be held out.
        vm.note_filter(tail := Span(own, Symbol(gone.symbol), None))
        rest = table.derive(narrow(table.rows, [tail]))
        vm.name_rows(rest.rows, None, "declared", "test")
        return rest
    if len(drawn) != 1:
        drawn = frozenset(each for each in drawn if isinstance(each, Side))
    if len(drawn) != 1:
        return table.after(SomeRows(gone.symbol))
    vm.note_filter(kept := opposite(*drawn))
    return table.derive(narrow(table.rows, [kept]))


def _bound(table: Data, end: Value) -> Hashable:
    if isinstance(end, Number) and end.share and end.share[0] == table.rows and 0 < end.share[1] < 1:
        return Fraction(round(end.share[1], 6))
    return None if identity(end) == 0 else identity(end)


def every_nth(step: Hashable) -> int:
    """The subject of `i % step == k`, and of `rows[k::step]`."""
    return hash(("position modulo", step))


def slice_rows(vm: Interpreter, table: Data, key: Slice) -> Data:
    if known := _by_length(table.rows, key):
        return table.derive(known)
    start, stop, step = _bound(table, key.start), _bound(table, key.stop), identity(key.step)
    stop = None if counted(key.stop) == table.rows else stop
    draw = max((each.draw for each in events(table.history, Shuffle)), default=0)
    span = Span(common_filters(table.rows), start, stop, draw)
    kept: Filter = span if step in (None, 1) else SomeRows(identity(key))
    if type(step) is int and step > 1 and span.stop is None and (start is None or type(start) is int):
        subject = every_nth(step)
        kept = Where(subject, "==", start or 0, True)
        vm.trace.note((Drawn, subject), lambda: Drawn(subject, Split(vm.site(), declared=False, shuffled=True)))
    if kept is span and start is None and span.stop is None:
        return table.derive()
    vm.note_filter(kept)
    first, last = loops_in(marks_of(key.start)), loops_in(marks_of(key.stop))
    made = table.derive(narrow(table.rows, [kept]), history=table.history | first | last)
    overlaps = False
    for loop in [loop for loop in vm.loops[-1:] if loop in first & last and loop.covers == table.rows]:
        if loop.stride or (isinstance(key.start, Index) and key.start.scaled):
            vm.world.batches[kept] = loop
    if (moving := [loop for loop in vm.loops if loop in first & last]) and not isinstance(table, Index | Row):
        offsets = [end.offset for end in (key.start, key.stop) if isinstance(end, Index)]
        # Batches, and cuts around events that the data lists, do not slide.
        scaled = isinstance(key.start, Unknown) or (isinstance(key.start, Index) and key.start.scaled)
        overlaps = not scaled and (moving[-1].stride is None or moving[-1].stride not in offsets)
        # Windows at some of the positions are dealt out as those positions were.
        dealt = key.stop if overlaps and isinstance(key.stop, Index) and common_filters(key.stop.rows) else None
        made = made.marked(frozenset((Window(vm.site(), "", span, overlaps, bool(dealt)),)))
        if dealt:
            made = made.derive(narrow(made.rows, common_filters(dealt.rows))).after(*events(dealt.history, Shuffle))
    note_pieces(vm, table, key, overlaps)
    # `scaled = window - window.mean()`, and then `scaled[:60]` are the features.
    if start is None and (covering := [x for x in events(table.marks, WindowStatistic) if x.rows == table.rows]):
        what = "a statistic of the whole window"
        made = made.marked(frozenset(LookAhead(each.site, what, "statistic", False) for each in covering))
    return made.known_as(table.symbol, identity(key))


def as_patch(vm: Interpreter, image: Data, band: Data, across: Value) -> Data:
    """`image[r : r + size, c : c + size]` slides over a plane, not through time, and overlaps its neighbours."""
    windows = [each for each in events(band.marks - image.marks, Window) if each.overlaps]
    moving = loops_in(marks_of(across.start)) & loops_in(marks_of(across.stop)) if isinstance(across, Slice) else None
    if not windows or not moving or moving <= band.history:
        return band
    still = Window(windows[0].site, "", windows[0].span, False)
    made = band.derive(columns=band.columns.map(lambda marks: marks.difference(windows) | {still}))
    return made.after(Copies(vm.site(), "overlapping patches", image.rows))


def note_pieces(vm: Interpreter, whole: Data, key: Slice, overlap: bool) -> None:
    """Note a slice that one loop moves along the record that another loop holds."""
    moving = [loop for loop in vm.loops if loop in marks_of(key.start) and loop in marks_of(key.stop)]
    if moving:
        note_cutting(vm, whole, moving[-1], overlap)


def note_cutting(vm: Interpreter, whole: Data, cutting: Loop, overlap: bool) -> None:
    # The rows of one class, say, are no single record.
    if not isinstance(whole, Index) and Where not in map(type, common_filters(whole.rows)):
        records = [loop for loop in vm.loops if loop in whole.history and loop is not cutting and not loop.folds]
        vm.world.pieces.setdefault(cutting, []).extend(Pieces(vm.site(), "", loop, overlap) for loop in records)


def _by_length(rows: Rows, key: Slice) -> Rows:
    """`joined[:len(train)]` takes joined tables apart again."""
    given = [end for end in (key.start, key.stop) if identity(end) not in (None, 0)]
    if len(given) != 1 or len(rows) < 2 or not (measured := counted(given[0])):
        return NO_ROWS
    own = frozenset(b for b in rows if any(a.source is b.source and a.filters <= b.filters for a in measured))
    return own if (given[0] is key.stop) != (Flag.NEGATIVE in marks_of(given[0])) else rows - own if own else NO_ROWS
