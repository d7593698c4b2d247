"""Loading and saving. What one script saves, another gets back under the same path."""

from __future__ import annotations

import re
from collections.abc import Hashable

from msgspec.structs import replace

from leaklint.facts.columns import ANY_COLUMNS, anonymous
from leaklint.facts.marks import HOLE, NO_MARKS, Listed, Marks, Pieces, Timed, events, how_gathered, loops_in
from leaklint.facts.rows import (
    NO_FILTERS,
    Filter,
    Rows,
    SetRole,
    Side,
    SomeRows,
    Source,
    Span,
    Split,
    Symbol,
    Where,
    common_filters,
    known,
    narrow,
    sides,
    sources,
    whole,
)
from leaklint.facts.trace import FilesPerPass, Learned, LoadedFrom, Use
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.combine import all_marks, as_data, hstack, text_as_data
from leaklint.flow.domain.data import Data, Row, Table, Unknown, identity, unknown
from leaklint.flow.domain.paths import (
    file_name,
    folder_of,
    part_of,
    same_file,
    spoken,
    with_holes,
    written_out,
)
from leaklint.flow.domain.texts import as_text, formatted
from leaklint.flow.domain.values import (
    NONE,
    Const,
    Estimator,
    Map,
    Seq,
    Store,
    Text,
    Value,
    is_given,
    leaves,
    text_of,
    truth_of,
)
from leaklint.flow.effects.evidence import note_order
from leaklint.flow.effects.handing import hand, hand_results
from leaklint.flow.effects.reports import report
from leaklint.flow.effects.unknown import escape, unknown_call
from leaklint.flow.effects.writers import fill_folder, stored
from leaklint.flow.interpreter import EFFECTS, Interpreter, handles
from leaklint.flow.tables.columns import key_names, names_in, without_columns
from leaklint.flow.tables.parts import read_again, recipe
from leaklint.models import names

_FOLDERS = 1  # the family of listings such as `root/train` and `root/test`
_SLICED_SUBSET = re.compile(r"(\w+)\[([^:%\]]*)%?:([^:%\]]*)%?\]")  # "train[:90%]"


@handles(EFFECTS, "path")
def _path(vm: Interpreter, call: Call) -> Value:
    if len(call.args) != 1 and not call.has("flat"):
        return formatted(call.args, "/") if call.args else Const(".")
    path = as_text(call.get("data") or NONE)
    part = next((name for name in ("parent", "name") if call.has(name)), None)
    if call.name == "open" and isinstance(path, Const):
        path = path.copy()
        path.records = []
    if not part:
        return path
    return (part_of(path, part) if isinstance(path, Const) and text_of(path) else None) or unknown_call(vm, call)


def _next_record(vm: Interpreter, call: Call) -> Value:
    """The path. Each `dump` or `load` on one open file goes on where the last one ended, as in a file of its own."""
    path = call.get("path") or NONE
    if not isinstance(path, Const) or path.records is None or call.name not in ("dump", "save", "load"):
        return path
    if (spot := vm.site().spot) not in path.records:
        path.records.append(spot)
    return formatted([path, Const(f"#{turn + 1}")]) if (turn := path.records.index(spot)) else path


@handles(EFFECTS, "list-files")
def _list_files(vm: Interpreter, call: Call) -> Value:
    pattern, made = text_of(as_text(call.get("data") or NONE)) or "", unknown()
    if isinstance(path := call.get("data"), Text):
        _note_files(vm, path, text_as_data(path))
    # What varies comes below the set's folder: `root/train/{label}/*.png`.
    fixed = [piece for piece in re.split(r"[/\\]", spoken(pattern)) if names.words(piece) and "*" not in piece]
    role = names.path_role("/".join(fixed))
    source = Source("unknown", role, vm.site() if fixed else None, family=_FOLDERS if fixed else 0)
    if isinstance(path := as_text(path or NONE), Data) or (fixed and isinstance(path, Const)):
        # One folder always lists the same files, and another lists others.
        source = vm.world.sources.setdefault((Listed, recipe(path), path.symbol), source)
    made.rows = whole(source)
    return read_again(vm, made).after(*_written_to(vm, Const(pattern)), Listed(vm.site(), with_holes(pattern)))


def _written_to(vm: Interpreter, path: Value) -> Marks:
    """How the files came about that the program wrote into this folder."""
    if not (folder := folder_of(text_of(path) or "")) or "." in (name := file_name(folder) or "."):
        return NO_MARKS
    fill_folder(vm, name)
    held = [files for saved, files in vm.world.folders.items() if same_file(saved, folder)]
    return NO_MARKS.union(*(how_gathered(as_data(item).history) for files in held for item in files.items))


def snapshot(value: Value, depth: int = 3) -> Value:
    """A copy that later changes in memory do not reach."""
    if isinstance(value, Data):
        table = value.derive().as_values()
        table.estimator = value.estimator and snapshot(value.estimator).estimator
        return table
    if isinstance(value, Seq) and depth:
        return Seq(tuple(snapshot(item, depth - 1) for item in value.items), value.open, value.marks)
    if isinstance(value, Map) and depth and not value.others.items:
        return Map({key: snapshot(item, depth - 1) for key, item in value.entries.items()})
    made = value.copy()
    if isinstance(made, Estimator):
        made.estimator, made.args = made, made.args.copy()
        made.settings, made.memory = Store(made.settings), Store(made.memory)
    return made


def _labelled_test_file(saved: Value) -> Data | None:
    """A stage that saves a test file's features with their labels prepares a score. A competition's file has none."""
    tables = [each for each in leaves(saved) if isinstance(each, Table) and each.rows]
    if not tables or any(filters or source.role != "test" for each in tables for source, filters in each.rows):
        return None
    whole_table = hstack(tables)
    beside = [name for name, marks in whole_table.columns.named.items() if name and not events(marks, Learned)]
    is_labelled = len(beside) == 1 and not names.matches("identifiers", beside[0]) and not whole_table.columns.open
    return whole_table if is_labelled and not events(whole_table.marks, Use) else None


@handles(EFFECTS, "save")
def _save(vm: Interpreter, call: Call) -> Value:
    saved = Map(call.kwargs) if call.has("named-parts") and call.kwargs else call.get("data") or NONE
    path = text_of(as_text(_next_record(vm, call)))
    if type(saved) is Table and known(common_filters(saved.rows)) and saved.rows.isdisjoint(vm.trace.named_sets):
        vm.name_rows(saved.rows, file_name(path or ""), "argument")  # `table[:n].to_csv("train.csv")`
    escape(vm, saved)
    if labelled := _labelled_test_file(saved):
        vm.trace.add(Use(vm.site(), "", "escape", labelled.sample()))
    report(vm, "saved", [saved])
    if path and file_name(path):
        hand(vm, saved, file_name(path))
        if call.has("named-parts"):
            hand_results(vm, saved)
        suffix = text_of(call.get("suffix")) or ""
        path = path if path.endswith((suffix, ">")) else path + suffix
        vm.world.disk.pop(path, None)  # the latest comes last
        vm.world.disk[path], vm.world.savers[path] = snapshot(saved), vm.world.script[0]
        return NONE
    if saved.estimator and path and HOLE in path:
        vm.world.models_saved[path] = snapshot(saved)
    if isinstance(given := call.get("path"), Text):
        vm.world.by_recipe[recipe(given)] = snapshot(saved)
    if vm.loops and isinstance(saved, Data | Seq) and path and HOLE in path:
        vm.world.by_template[path.removesuffix(text_of(call.get("suffix")) or "")] = snapshot(as_data(saved))
        vm.apply("save-record", saved, call.get("path") or NONE)
    return NONE


@handles(EFFECTS, "load")
def _load(vm: Interpreter, call: Call) -> Value:
    key = next((key for key, value in call.kwargs.items() if value is call.get("subset")), "")
    subsets = call.kwargs.get(key)

    def one(subset: Value) -> Value:
        part = call.copy()
        part.kwargs[key] = subset
        return _load(vm, part)

    if isinstance(subsets, Seq):
        return Seq(tuple(map(one, subsets.items)), subsets.open)
    if "+" in (text := text_of(subsets) or ""):  # "train+test"
        return vm.apply("concat", Seq(tuple(one(Const(each.strip())) for each in text.split("+"))))
    return load(vm, call, _next_record(vm, call))


def load(vm: Interpreter, call: Call, path: Value) -> Value:
    path = as_text(path)
    if isinstance(path, Map) and path.entries:
        wanted = path.entries.get((text_of(call.get("subset")) or "").partition("[")[0])
        return _one(vm, call, wanted) if wanted else Map({key: _one(vm, call, x) for key, x in path.entries.items()})
    held = vm.world.by_recipe.get(recipe(path)) or vm.world.models_saved.get(text) if (text := text_of(path)) else None
    if text and (held := held or stored(vm, text, call.name)):
        loaded = snapshot(held)
        if isinstance(loaded, Data) and loaded.rows and not loaded.estimator:
            loaded.name = None
            for source in sources(loaded.rows):
                vm.trace.add(LoadedFrom(vm.site(), written_out(text), source))
            return _with_options(vm, call, loaded)
        if loaded.estimator:
            return vm.apply("clone", loaded, traits=["keeps-weights"])  # each load gives weights of its own
        if any(bool(x.marks or x.rows) if isinstance(x, Data) else not isinstance(x, Const) for x in leaves(loaded)):
            return loaded
    if call.has("pairs"):
        # `(x_train, y_train), (x_test, y_test)`
        sets = [Table(whole(Source("loaded", role, vm.site(), call.dotted)), ANY_COLUMNS) for role in ("train", "test")]
        return Seq(tuple(Seq((each, each.derive())) for each in sets))
    if call.has("with-labels"):
        table = _one(vm, call, path)
        return Seq((table, table.derive(columns=anonymous(-table.symbol))))
    is_bundle = call.has("bundle") or (call.has("named-parts") and not call.get("subset"))
    return _one(vm, call, path, Unknown if is_bundle else Table)


def _note_files(vm: Interpreter, path: Value, listing: Data) -> None:
    """Note a path that a loop changes."""
    fillers = path.fillers if isinstance(path, Text) else [listing]
    if moving := [loop for loop in vm.loops if any(loop in each.marks | each.history for each in fillers)]:
        said = tuple(each.columns.only_name or each.name or "" for each in fillers if isinstance(path, Text))
        site = vm.site()
        vm.trace.note(
            (moving[0], site.spot), lambda: FilesPerPass(site, with_holes(text_of(path) or ""), moving[0], said)
        )


def _one(vm: Interpreter, call: Call, path: Value, kind: type[Data] = Table) -> Data:
    listing = text_as_data(path)
    varies = loops_in(all_marks([listing, *call.values]))
    _note_files(vm, path, listing)
    if isinstance(listing, Row) or sides(listing.rows):
        # A file for each row of a table, or of one side of a split.
        return listing.to(Row if isinstance(listing, Row) else Table, columns=ANY_COLUMNS.unsure())
    made = kind(_rows(vm, call, path), ANY_COLUMNS, varies | how_gathered(listing.history) | _written_to(vm, path))
    made.columns = anonymous(made.symbol).add(frozenset(events(all_marks(call.all("function")), Learned)))
    if varies and (written := _of_template(vm, text_of(path) or "")):
        # Each of these files holds all the pieces of one record.
        moving = [loop for loop in vm.loops if loop in varies][-1:]
        cuts = [Pieces(x.site, x.what, loop, x.overlap) for x in events(written.history, Pieces) for loop in moving]
        made = made.after(*cuts).marked(frozenset(events(written.marks, Timed)))
    return _with_options(vm, call, _unless_asked_alike(vm, call, read_again(vm, made)))


def _unless_asked_alike(vm: Interpreter, call: Call, table: Data) -> Data:
    """An option that no model knows, such as `skip_header=`, may pick other rows than the first reading got."""
    modelled = {key for keys in call.model.takes.values() for key in keys}
    unknown_options = frozenset(
        (key, *map(recipe, leaves(value)))
        for key, value in call.kwargs.items()
        if key not in modelled and not names.matches("reading-options", key)
    )
    first = vm.world.read_with.setdefault(table.rows, unknown_options)
    return table if unknown_options == first else table.after(SomeRows(unknown_options))


def _of_template(vm: Interpreter, path: str) -> Data | None:
    """What a loop of this program saved under such names as `out/s{n}.npy`."""
    held = vm.world.by_template.get(path) or vm.world.by_template.get(path.rpartition(".")[0])
    return as_data(held) if held else None


def _role(call: Call, path: Value) -> SetRole | None:
    if (flag := truth_of(call.get("is-train"))) is not None:
        return "train" if flag else "test"
    if subset := text_of(call.get("subset")):
        return names.set_role(subset)
    return names.path_role(spoken(text_of(path) or "")) or names.set_role(text_as_data(path).name)


def _loader_call(call: Call) -> Hashable:
    """Where no model says which argument is the path, any text may be."""
    texts = [x for x in call.kwargs.values() if text_of(x) is not None and x is not call.get("subset")]
    return call.dotted, *map(recipe, (*call.args, *texts))


def _rows(vm: Interpreter, call: Call, path: Value) -> Rows:
    """Loading one thing twice gives the same rows."""
    fillers = tuple(filler.symbol for filler in path.fillers) if isinstance(path, Text) else ()
    text = written_out(text_of(path) or "")
    origin = (text or identity(path), fillers) if path is not NONE else _loader_call(call)
    subset = text_of(call.get("subset")) or ""
    maker = call.dotted if "is-train" in call.model.takes else ""  # several data sets may share one root folder

    def source(which: object, role: SetRole | None = None) -> Rows:
        title = text or (call.dotted if path is NONE else "")
        made = Source("loaded", role, vm.site(), title, by_time=call.has("by-time"))
        return whole(made if call.has("fresh") else vm.world.sources.setdefault((origin, maker, which), made))

    def named_part(name: str) -> Rows:
        """`load(name, split="test")` is `load(name)["test"]`."""
        part = tuple(map(recipe, call.all("part")))
        own = source((name, *part), role := names.set_role(name))
        is_plain = call.has("named-parts") and name == role
        return whole(vm.world.sources.setdefault((source(part), role), *sources(own))) if is_plain else own

    if (sliced := _SLICED_SUBSET.fullmatch(subset)) and {_bound(sliced[2]), _bound(sliced[3])} != {Symbol(0)}:
        vm.note_filter(span := Span(NO_FILTERS, _bound(sliced[2]) or None, _bound(sliced[3])))
        return narrow(named_part(sliced[1]), [span])
    if call.has("one-folder") and (role := names.set_role(subset)):
        rows = narrow(source(()), [_part_of_folder(vm, call, origin, role)])
        vm.name_rows(rows, None, "declared", role)
        return rows
    if call.has("named-parts") and subset in ("train", "validation", "test"):
        return named_part(subset)
    which = [*call.all("subset"), *filter(None, [call.get("is-train")]), *leaves(Seq(tuple(call.all("part"))))]
    return source(tuple(map(recipe, which)), _role(call, path))


def _bound(text: str) -> Hashable:
    """One that a setting fills in is taken to be the same wherever it stands."""
    return int(text) if re.fullmatch(r"-?\d{1,9}", text) else Symbol(0) if text else None


def _part_of_folder(vm: Interpreter, call: Call, origin: Hashable, role: SetRole) -> Filter:
    """Subsets that are cut after a shuffle fit together only if both calls shuffle alike."""
    if "seed" not in call.model.takes:
        return Where("subset", "==", role, True)
    shuffled, seed = truth_of(call.get("shuffle")) is not False, call.get("seed")
    known = seed.value if shuffled and isinstance(seed, Const) else None
    split = vm.world.splits.setdefault((origin, shuffled, known), Split(vm.site(), shuffled=shuffled, seed=known))
    return Side(split, int(role != "train"))


def _with_options(vm: Interpreter, call: Call, table: Data) -> Data:
    index = key_names(call.get("index"))
    vm.mention(table.rows, [*key_names(Seq(tuple(call.all("columns")))), *index])
    note_order(vm, table, index, as_index=True)
    if is_given(only := call.get("only")) and names_in(only) is None:
        table = table.some_columns()
    return without_columns(vm, table, Seq(tuple(map(Const, index)))) if index else table


def lines_of(path: Value) -> Table:
    """The lines of an open file."""
    text = text_of(path) or ""
    made = Table(whole(Source("loaded", names.path_role(spoken(text)), path=text)), ANY_COLUMNS.unsure())
    made.is_list = True
    return made


def read_lines(vm: Interpreter, path: Value) -> Data:
    """One file always has the same lines."""
    made = lines_of(path)
    if isinstance(path, Const) and file_name(text_of(path) or ""):
        source = replace(next(iter(sources(made.rows))), site=vm.site())
        made.rows = whole(vm.world.sources.setdefault((lines_of, recipe(path), path.symbol), source))
    return read_again(vm, made)
