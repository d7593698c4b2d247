"""Picking rows by mask, index or slice."""

from __future__ import annotations

from collections.abc import Hashable

from msgspec.structs import replace

from leaklint.facts.marks import (
    NO_MARKS,
    UNNAMED,
    Copies,
    Flag,
    LookAhead,
    Marks,
    Pieces,
    Recording,
    Renumbered,
    Shuffle,
    Sorted,
    Timed,
    Unread,
    Window,
    WindowStatistic,
    events,
    loops_in,
    without,
    without_inputs,
)
from leaklint.facts.rows import (
    NO_FILTERS,
    NO_ROWS,
    Filter,
    Fraction,
    Part,
    Rows,
    SetRole,
    Side,
    SomeRows,
    Span,
    Split,
    Symbol,
    Where,
    all_loaded,
    common_filters,
    narrow,
    opposite,
    sides,
    sources,
    union,
    widen,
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
    Table,
    Unknown,
    counted,
    identity,
    is_position,
    selects,
)
from leaklint.flow.domain.values import NONE, Const, Seq, Slice, Value
from leaklint.flow.effects.evidence import called_pieces
from leaklint.flow.effects.scores import pick_ranked
from leaklint.flow.interpreter import Interpreter
from leaklint.flow.tables.columns import is_everything
from leaklint.models import names


def take_rows(vm: Interpreter, table: Data, key: Value) -> Data:
    if isinstance(key, Slice) and identity(key.step) == -1:
        turned = {replace(each, descending=not each.descending) for each in events(table.history, Sorted)}
        table = table.derive(history=without(table.history, Sorted) | turned)
    if is_everything(key) or not table.rows:
        chosen = NO_MARKS if isinstance(key, Slice) else pick_ranked(vm, table.marks)
        return table.marked(chosen | (NO_MARKS if table.rows else influence(key)))
    if isinstance(key, Slice):
        return slice_rows(vm, table, key)
    if isinstance(key, Index) and key.bounds and not key.history and not _lost_its_cut(key, table):
        run = slice_rows(vm, table, key.bounds)
        if isinstance(key.bounds.start, Number) and not key.bounds.start.share and names.set_role(key.name):
            run = run.derive(narrow(run.rows, _part_named_by(vm, table, key)[:1]))  # its start is out of sight
        vm.name_rows(run.rows if names.set_role(key.name) else NO_ROWS, key.name, "index")
        return run
    if isinstance(key, Index) and key.is_window:
        return slice_rows(vm, table, Slice(key, key))
    if isinstance(key, Mask) and key.either:
        return table.derive(union(narrow(table.rows, each) for each in key.either))
    only = key.items[0] if isinstance(key, Seq) and len(key.items) == 1 and not key.open else None
    picker = only if isinstance(only, Data) else as_data(key)
    rows, filters = table.rows, selects(picker) or common_filters(picker.rows)
    says_nothing = isinstance(picker, Unknown) or filters <= common_filters(rows)  # as a column of flags
    if not selects(picker) and (not isinstance(picker, Index) or _lost_its_cut(picker, table)) and says_nothing:
        vm.note_filter(some := SomeRows(identity(key)))
        filters = frozenset(_part_named_by(vm, table, picker) or (some,))
    elif _counts_other_table(picker, table):
        filters = frozenset(sides(picker.rows)[-1:])
    elif not selects(picker) and picker.rows and sources(picker.rows) <= sources(rows):
        # Labels of the same table: they say exactly which rows.
        rows, filters = frozenset(Part(source, held | common_filters(rows)) for source, held in picker.rows), NO_FILTERS
    elif isinstance(picker, Index) and len(picker.rows) > 1 and sources(picker.rows) == sources(POSITIONS):
        rows = union(narrow(rows, part.filters) for part in picker.rows)  # two sets of positions, joined
    history = table.history | loops_in(picker.marks) | (NO_MARKS if isinstance(picker, Mask) else picker.history)
    if type(picker) is Index and not filters and all_loaded(picker.rows) and not sources(picker.rows) & sources(rows):
        history |= {SomeRows(picker.rows)}  # the labels of another file name some of these rows
    made = table.derive(narrow(rows, filters), history=history)
    if is_position(picker) or isinstance(key, Const):
        made = made.to(Index if isinstance(table, Index) else Row, columns=table.columns.map(without_inputs))
        made.view = (table, UNNAMED)
        if isinstance(picker, Index):
            made.columns = made.columns.add(_neighbour(vm, table, picker))
        if isinstance(made, Index) and is_position(picker) and made.stride is None and _is_plain_run(made):
            made = made.marked(loops_in(picker.marks)).one_position()
    elif Shuffle in map(type, picker.history):
        made.history |= called_pieces(vm, table)
    if isinstance(key, Const) and events(table.marks, Score):
        made.columns = made.columns.add(pick_ranked(vm, table.marks))
    if isinstance(key, Unknown) and key.name:
        vm.label(made, key.name)
    elif isinstance(key, Index) and not key.single and filters and names.set_role(key.name):
        is_fold = any(isinstance(each, Side) and each.split.folds for each in filters)
        vm.name_rows(made.rows, key.name, "fold index" if is_fold else "index")
    return made.known_as(table.symbol, identity(key))


def _counts_other_table(index: Data, table: Data) -> bool:
    """Folds are positions. Those in one side of a random split pick any rows of the table that was split."""
    if not isinstance(index, Index) or not index.counts_in or not all_loaded(table.rows):
        return False
    cuts = common_filters(index.counts_in) - common_filters(table.rows)
    is_split = cuts and all(isinstance(x, Side) and x.split.shuffled and not x.split.folds for x in cuts)
    is_exact = not any(isinstance(each, SomeRows | Unread) for each in table.history)
    return bool(is_split) and is_exact and widen(index.counts_in, cuts) == table.rows


def _lost_its_cut(index: Index, table: Data) -> bool:
    """`train_index = range(len(other))` is meant to pick a set, though nothing is seen to narrow it."""
    if index.rows != POSITIONS or index.history or index.single or not names.set_role(index.name):
        return False
    stop = index.bounds.stop if index.bounds else None
    return not isinstance(stop, Const) and counted(stop) != table.rows


def _part_named_by(vm: Interpreter, table: Data, index: Data) -> list[Filter]:
    """`out[idx_train]` and `out[idx_test]` are different rows, wherever those positions come from."""
    role = names.set_role(index.name) if names.suggests_rows(index.name) else None
    if not role and vm.context.unrolled > 1 and isinstance(index, Unknown) and not names.set_role(index.name):
        role = _role_by_origin(index)  # `for part in (data.val_mask, data.test_mask):`
    is_mask = not index.rows and "mask" in names.words(index.name or "")  # however it was filled
    if not role or (len(index.rows) != 1 and not is_mask) or isinstance(index, Row):
        return []
    if any(isinstance(each, Where) and each.subject == "part" for each in common_filters(table.rows)):
        return []  # positions within a part
    vm.note_filter(part := Where("part", "==", role, True))
    return [part, Where(("positions of", role), "==", index.symbol, True)]


def _role_by_origin(index: Data) -> SetRole | None:
    tags = [x.value for x in common_filters(index.rows) if isinstance(x, Where) and x.subject == "part"]
    roles = {names.set_role(str(each)) for each in tags or (source.role for source in sources(index.rows))}
    return roles.pop() if len(roles) == 1 else None


def _neighbour(vm: Interpreter, table: Data, position: Index) -> Marks:
    """`series[i + 1]` beside `series[i]`, or `series[i + j]`, reads a neighbouring row as a shift does."""
    loops = [loop for loop in vm.loops if loop in position.marks]
    if not loops or position.scaled or any(loop.stride or not loop.counts or loop.folds for loop in loops):
        return NO_MARKS
    if type(table) is not Table or table.is_list or loops_in(table.history) or not all_loaded(table.rows):
        return NO_MARKS
    if common_filters(position.rows) or Shuffle in map(type, position.history | table.history):
        return NO_MARKS
    is_moved = vm.world.first_reads.setdefault((loops[0], table.rows), position.offset) != position.offset
    return frozenset((Timed(vm.site(), ""),)) if is_moved or loops[1:] else NO_MARKS


def across_steps(vm: Interpreter, result: Data, first: Data, second: Data) -> Data:
    """Mark `series[k:] - series[:-k]`, which sets each row against a later one."""
    if type(first) is not Table or type(second) is not Table or first.rows == second.rows:
        return result
    if first.columns is not second.columns or loops_in(result.history) or not all_loaded(first.rows):
        return result
    spans = [x for x in common_filters(first.rows) ^ common_filters(second.rows) if isinstance(x, Span)]
    heads, tails = [x for x in spans if x.start is None], [x for x in spans if x.stop is None]
    if len(heads) != 1 or len(tails) != 1 or heads[0].stop == tails[0].start or heads[0].shuffled:
        return result
    made = result.marked(frozenset((Timed(vm.site(), ""),)))
    made.symbol = result.symbol
    return made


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
    overlaps, overshoots = False, isinstance(key.stop, Index) and key.stop.overshoots
    for loop in [x for x in vm.loops[-1:] if x in first & last and x.covers and table.rows in (x.covers, POSITIONS)]:
        if loop.stride or not loop.counts or (isinstance(key.start, Index) and key.start.scaled and not overshoots):
            vm.world.batches[kept] = loop
    # The loop that opens a recording may crop it, but slides along nothing.
    still = {loop for each in events(table.history, Recording) for loop in each.site.loops}
    if (moving := [loop for loop in vm.loops if loop in first & last - still]) and not isinstance(table, Index | Row):
        offsets = [end.offset for end in (key.start, key.stop) if isinstance(end, Index)]
        # Batches, and cuts around events that the data lists, do not slide.
        scaled = isinstance(key.start, Unknown) or (isinstance(key.start, Index) and key.start.scaled)
        overlaps = overshoots or (not scaled and (moving[-1].stride is None or moving[-1].stride not in offsets))
        overlaps = overlaps and (overshoots or offsets != [None, 1])  # `rows[i : i + 1]` is one row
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
    if given[1:] and (before := counted(key.start)) and before < (counted(key.stop) or NO_ROWS):
        return _by_length(rows, Slice(NONE, key.stop)) & _by_length(rows, Slice(key.start, NONE))
    if len(given) != 1 or len(rows) < 2 or not (measured := counted(given[0])):
        return NO_ROWS
    own = frozenset(b for b in rows if any(a.source is b.source and a.filters <= b.filters for a in measured))
    return own if (given[0] is key.stop) != (Flag.NEGATIVE in marks_of(given[0])) else rows - own if own else NO_ROWS
