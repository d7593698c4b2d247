"""The interpreter's state, and its tables of handlers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import libcst as cst
from msgspec.structs import replace

from leaklint.facts.columns import Columns
from leaklint.facts.marks import Pieces
from leaklint.facts.rows import Filter, Rows, SetRole, Source, Split, common_filters, known, sides
from leaklint.facts.sites import Event, Loop, Site
from leaklint.facts.trace import ColumnSeen, FilterMade, Fit, Named, Use
from leaklint.findings import Place, Role
from leaklint.flow.context import Context, Frame, Jump
from leaklint.flow.domain.calls import Call
from leaklint.flow.domain.data import POSITIONS, SOME_TABLE, Data, Index, Table, Unknown, unknown
from leaklint.flow.domain.heap import Heap
from leaklint.flow.domain.joins import narrowed
from leaklint.flow.domain.values import Const, Either, Estimator, Instance, Scope, Seq, Store, Switch, Value, leaves
from leaklint.flow.recorder import Recorder
from leaklint.models import Kind, Model, catalog, names, validate

if TYPE_CHECKING:
    from pathlib import Path

    from leaklint.project.project import Project
    from leaklint.sources.parsing import ParsedFile

BASE_STEPS = 200_000
STEPS_PER_STATEMENT = 200
_PLACEHOLDERS = {source for source, _ in SOME_TABLE | POSITIONS}

Handler = TypeVar("Handler", bound=Callable[..., Any])
EXPRESSIONS: dict[type, Callable[[Interpreter, Any], Value]] = {}
STATEMENTS: dict[type, Callable[[Interpreter, Any], Jump | None]] = {}
CALLERS: dict[type, Callable[[Interpreter, Any, Call], Value]] = {}
EFFECTS: dict[str, Callable[[Interpreter, Call], Value]] = {}


def handles(table: dict[Any, Any], *keys: type | str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        table.update(dict.fromkeys(keys, handler))
        return handler

    return register


class LimitReached(Exception):
    def __init__(self, site: Site, limit: str) -> None:
        self.site, self.limit = site, limit


class SourceMap:
    """Turns a site into a place, which is too costly to do for each of them."""

    def __init__(self) -> None:
        self.nodes: dict[int, tuple[ParsedFile, cst.CSTNode, cst.CSTNode]] = {}

    def __call__(self, site: Site, label: str, role: Role) -> Place:
        file, node, statement = self.nodes[site.spot]
        return file.place(node, statement, label, role)


class Variant(NamedTuple):
    """One way to run a program."""

    flipped: tuple[Switch, ...] = ()
    starts: frozenset[str] | None = None  # the uncalled functions and classes to run; None for all
    puts_off_writers: bool = False  # until the program does something with rows


AS_WRITTEN = Variant()


class World:
    """What the programs of one analysis share: modules, files, and rows that are made again by the same recipe."""

    def __init__(self, entry: ParsedFile) -> None:
        self.modules: dict[Path | str, Scope] = {}
        self.libraries: frozenset[str] = frozenset()  # those that were imported
        self.star_searches: set[tuple[Scope, str]] = set()  # those under way, or done since the outermost began
        self.splits: dict[Hashable, Split] = {}
        self.sources: dict[Hashable, Source] = {}
        self.read_with: dict[Rows, Hashable] = {}  # the unknown options of the call that first loaded these rows
        self.layouts: dict[Columns, int] = {}  # those whose columns were picked by position
        self.pieces: dict[Loop, list[Pieces]] = {}  # what each loop cuts up
        self.cut_into: dict[Pieces, set[int]] = {}  # the serials of what a function that cuts by its name returned
        self.rows_in_hand: dict[Loop, Data] = {}  # of the loops that go through a table
        self.sets_in_hand: dict[Loop, Data] = {}  # an item, of the loops that go through a set that has a role
        self.training_sets: set[Hashable] = set()  # how the code spells out each of them
        self.figures: dict[tuple[Loop, str], SetRole | None] = {}  # the set that a variable scores, in each epoch
        self.wrapped: tuple[object, Data] | None = None  # the latest unknown call that got one set, and that set
        self.row_tests: list[Data] | None = None  # what a function that is applied to each row has branched on
        self.parts_put = Store()  # into a data set of named parts, by its rows and their names
        self.draws = 0  # the shuffles since a seed was last set
        self.seeded_in: tuple[Loop, ...] = ()  # the loops that were running then
        self.batches: dict[Filter, Loop] = {}  # the slices by which a loop goes through a whole table
        self.first_reads: dict[tuple[Loop, Rows], Hashable] = {}  # the offset at which a loop first read a table
        self.folders: dict[str, Seq] = {}  # what was written into each, a file at a time
        self.by_template: dict[str, Value] = {}  # what a loop saved, by a path with holes
        self.models_saved: dict[str, Value] = {}  # by a path with holes
        self.by_recipe: dict[Hashable, Value] = {}  # what was saved under a computed path, by its ingredients
        self.drawn: Value | None = None  # the picture in the current figure
        self.networks: dict[Event, Estimator] = {}  # by forward pass or symbolic output
        self.with_weights: set[int] = set()  # the symbols of unknown values that were asked for their weights
        self.presumed: dict[int, Estimator] = {}  # the unknown values that were taken for models, by symbol
        self.truths: dict[Event, Data] = {}  # the named column that a forward pass was scored against
        self.checkpoints: list[tuple[Value | None, Fit | None, bool]] = []  # path, weights, if a callback chose them
        self.seeds: dict[tuple[Loop, ...], Value] = {}  # of the global generator, until a split in those loops draws
        self.gradients: list[tuple[Estimator, Use, bool]] = []  # that wait for a step, and if they saw labels
        self.disk: dict[str, Value] = {}
        self.savers: dict[str, Path] = {}  # the script that last saved each of those files
        self.script = entry.path, 0  # the one that is running, and which of its stages
        self.writers_run: set[Path] = {entry.path}
        self.saved_by: dict[Path, list[str]] = {}  # of the writers that were tried out, or taken back
        self.defined: list[Value] = []  # functions and classes
        self.deferred: list[tuple[Value, Context]] = []  # what a framework calls once the program has ended
        self.called: set[str] = set()
        self.left_script_at = 0  # the step at which the script's own file made its latest call
        self.passed_over = 0  # how many calls were
        # Called, but what they do to rows may lie in such a call. Their run on their own therefore still counts.
        self.cut_short: set[str] = set()
        self.run_alone_in: ParsedFile | None = None  # the file whose uncalled functions are being run
        self.models_used: set[str] = set()  # of those in the config
        self.idle: dict[Hashable, int] = {}  # the steps that each function took without touching rows
        self.assigned: dict[cst.CSTNode, list[str]] = {}  # by block
        self.started = ""  # the uncalled function or class that is being run
        self.switches: dict[Switch, set[str]] = {}  # those that kept code from running, and what was started then
        self.files_put_off: dict[str, None] | None = None  # while no writers are run, the names that it wanted


class Interpreter:
    context: Context

    def __init__(self, project: Project, entry: ParsedFile, variant: Variant = AS_WRITTEN) -> None:
        self.project, self.variant = project, variant
        self.catalog, self.user_models = catalog(), validate(project.config.models)
        self.heap, self.trace, self.places, self.world = Heap(), Recorder(), SourceMap(), World(entry)
        self.time, self.steps, self.most_steps = 0, 0, BASE_STEPS
        self.watched: dict[int, bool] = {}  # the values that a loop may replace, by id, and whether each was read
        self.run_writer: Callable[[Interpreter, ParsedFile], None]

    def eval(self, node: cst.CSTNode) -> Value:
        handler = EXPRESSIONS.get(type(node))
        value = handler(self, node) if handler else unknown()
        return narrowed(value, self.context.guard.conditions) if type(value) is Either else value

    def run(self, block: cst.BaseSuite | cst.SimpleStatementLine) -> Jump | None:
        for statement in block.body:
            if jump := self.step(statement):
                return jump
        return None

    def step(self, statement: cst.CSTNode) -> Jump | None:
        self.steps += 1
        if self.steps > self.most_steps:
            self._stop()
        frame = self.context.frame
        frame.line = frame.node = statement
        handler = STATEMENTS.get(type(statement))
        return handler(self, statement) if handler else None

    def call(self, callee: Value, call: Call) -> Value:
        self.steps += 1
        if self.steps > self.most_steps:
            self._stop()
        return (CALLERS.get(type(callee)) or CALLERS[Data])(self, callee, call)

    def invoke(self, callee: Value, *args: Value) -> Value:
        return self.call(callee, Call(args))

    def apply(self, does: str, *args: Value, traits: Iterable[str] = ()) -> Value:
        """An effect that Python's own syntax has: its first argument is the data, and its second the other."""
        model = Model(does, {"data": [0], "other": [1], "labels": [1], "path": [1]}, traits=frozenset(traits))
        return EFFECTS[does](self, Call(args).described_by(model))

    def _stop(self) -> None:
        limit = f"{BASE_STEPS:,} steps plus {STEPS_PER_STATEMENT} for each top-level statement"
        raise LimitReached(self.context.calls[0] if self.context.calls else self.site(), limit)

    def within(self, **changes: Any) -> Interpreter._Scoped:
        return self._Scoped(self, replace(self.context, **changes))

    def looping(self, loop: Loop) -> Interpreter._Scoped:
        return self.within(loops=(*self.loops, loop))

    class _Scoped:
        def __init__(self, vm: Interpreter, context: Context) -> None:
            self.vm, self.outer, vm.context = vm, vm.context, context

        def __enter__(self) -> None:
            pass

        def __exit__(self, *_: object) -> None:
            self.vm.context = self.outer

    @property
    def frame(self) -> Frame:
        return self.context.frame

    @property
    def loops(self) -> tuple[Loop, ...]:
        return self.context.loops

    @property
    def calls_away(self) -> int:
        """How many of the running calls, and the next, are made outside the running script's own file."""
        own, caller = str(self.world.script[0]), self.frame.user.file
        return sum(site.path != own for site in self.context.calls) + (caller is not None and caller.path_text != own)

    def at(self, node: cst.CSTNode) -> Interpreter:
        """Make `node` the operation that new facts point at."""
        self.context.frame.node = node
        return self

    def site(self) -> Site:
        self.time += 1
        now = self.context
        frame = now.frame.user
        assert frame.file
        self.places.nodes[id(frame.node)] = frame.file, frame.node, frame.statement
        where = frame.file.path_text, id(frame.node), id(frame.line)
        return Site(self.time, *where, now.calls, now.guard.conditions, now.loops, now.asserted, now.fit_began)

    def user_model(self, dotted: str) -> Model | None:
        """The configured model of a function. Either name may leave out leading packages."""
        for name, model in self.user_models.items():
            if f".{name}".endswith(f".{dotted}") or dotted.endswith(f".{name}"):
                self.world.models_used.add(name)
                return model
        return None

    def member(self, kind: Kind, own_type: str, name: str, is_call: bool = True) -> Model | None:
        return self.catalog.member(kind, own_type, name, is_call, self.world.libraries)

    def note_filter(self, made: Filter, rotates: bool = False) -> None:
        self.trace.note(made, lambda: FilterMade(self.site(), "", made, rotates))

    def mention(self, rows: Rows, columns: Iterable[str], added: bool = False) -> None:
        """Note that the sources of these rows have these columns."""
        known = self.trace.about_data
        for source in real_sources(rows):
            for column in columns:
                if (source, column) not in known:
                    known[source, column] = ColumnSeen(self.site(), column, source, added)

    def label(self, value: Value, name: str) -> None:
        """Note what the program calls a value."""
        if not self.context.frame.file or type(value) is Const:
            return
        for each in leaves(value) if type(value) is Either else (value,):
            if isinstance(each, Data | Estimator | Seq):
                each.name = name
            if isinstance(each, Instance) and names.set_role(name):
                # It may also hold the whole table that its own rows were cut from.
                held = [x for x in each.attributes.values() if isinstance(x, Table | Unknown)]
                parts = {x.rows for x in held if (cut := common_filters(x.rows)) and (type(x) is Table or known(cut))}
                # Features and labels may come from two files, cut alike.
                for rows in parts if len({common_filters(rows) for rows in parts}) == 1 else ():
                    self.name_rows(rows, name, "variable")
            elif isinstance(each, Index):
                is_fold = any(side.split.folds for side in sides(each.rows))
                self.name_rows(each.rows, name, "fold index" if is_fold else "index")
            elif isinstance(each, Table | Unknown) and (each.columns.open or Use not in map(type, each.marks)):
                self.name_rows(each.rows, name, "parameter" if self._is_parameter(name) else "variable")

    def _is_parameter(self, name: str) -> bool:
        """`X_test = X_test.copy()` is still only what a helper calls its argument."""
        function = self.context.frame.function
        return bool(function and self.context.calls and any(x.name.value == name for x in function.node.params.params))

    def name_rows(
        self,
        rows: Rows,
        name: str | None,
        how: Literal["variable", "index", "fold index", "parameter", "argument", "declared"],
        role: SetRole | None = None,
    ) -> None:
        role = role or names.set_role(name)
        if (rows, role, how) in self.trace.about_data:
            return
        # An unknown value that nothing was done to is worth a name only as a set with a role.
        if rows and (role or any(filters or source.kind != "unknown" for source, filters in rows)):
            self.trace.note((rows, role, how), lambda: Named(rows, name, how, role, len(self.context.calls)))
            self.trace.named_sets.update(rows if role and how != "parameter" else ())


def real_sources(rows: Rows) -> list[Source]:
    return [source for source, _ in rows if source not in _PLACEHOLDERS]
