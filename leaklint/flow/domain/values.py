"""The values of Python itself. Those that hold rows are in `data`."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from leaklint.facts.conditions import Conditions
from leaklint.facts.marks import HOLE, NO_MARKS, Marks
from leaklint.facts.rows import NO_ROWS, Rows

if TYPE_CHECKING:
    import libcst as cst

    from leaklint.facts.sites import Loop, Site
    from leaklint.facts.trace import Fit, Learned
    from leaklint.flow.domain.data import Data
    from leaklint.models import Model
    from leaklint.sources.parsing import ParsedFile

# Only the order of these numbers matters, so analyses can draw them side by side.
next_serial = count(1).__next__
_MOST_LEAVES = 256


class Value:
    """What can change does so through the `Heap`, so that a branch can be undone."""

    STATE: ClassVar[tuple[str, ...]] = ()  # the fields that change in place
    serial = 0
    name: str | None = None  # the variable that holds it
    setting = ""  # `origin: dotted.key`, if it is set outside the code
    estimator: Estimator | None = None  # what an object turned out to be, once it was fitted or asked to predict

    def copy(self) -> Self:
        made = object.__new__(type(self))
        made.__dict__.update(self.__dict__, serial=next_serial())
        return made


class Store(dict[Hashable, Value]):
    """Variables, attributes or entries."""

    __slots__ = ("serial",)

    def __init__(self, entries: Any = ()) -> None:
        if entries:
            self.update(entries)
        self.serial = next_serial()


class Switch(NamedTuple):
    """A module's constant, or a key of a config file, that a person may flip."""

    name: str
    config_file: str = ""

    def __str__(self) -> str:
        return f"`{self.name}` in {self.config_file} is changed" if self.config_file else f"`{self.name}` is flipped"


class Const(Value):
    """A known number, text, truth value or None. A text may have holes."""

    switch: Switch | None = None  # that holds it
    symbol = 0  # if it is only a default: it stands for whatever value a run is given
    records: list[int] | None = None  # if it is the path of an open file: the calls that each took one object's turn

    def __init__(self, value: Any, counts_items: bool = False) -> None:
        self.value = value
        self.counts_items = counts_items  # the length of a list whose items are known

    @property
    def known(self) -> bool:
        return not self.symbol and (not isinstance(self.value, str) or HOLE not in self.value)


NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


class Text(Const):
    """A text with holes, and the values that fill them."""

    def __init__(self, value: str, fillers: list[Data]) -> None:
        super().__init__(value)
        self.fillers = fillers


class Seq(Value):
    """A list, tuple or set. If it is `open`, its items stand for an unknown number of others."""

    STATE = ("items", "open", "marks", "one_row", "rows")
    one_row = False  # its items are pieces of a single row
    slides = False  # it keeps only its latest items
    rows: Rows = NO_ROWS  # its own, once it was used as a table although its items have none

    def __init__(self, items: tuple[Value, ...] = (), open: bool = False, marks: Marks = NO_MARKS, loops: int = 0):
        self.serial = next_serial()
        self.items = items
        self.open = open
        self.marks = marks  # of what decided its content
        self.loops = loops  # how many were running when it was made


class Map(Value):
    """A dict. Values under unknown keys are in `others`."""

    def __init__(self, entries: Any = ()) -> None:
        self.entries = Store(entries)
        self.others = Seq(open=True)
        self.recent = Store()  # those again, by the symbol of their key


class Slice(Value):
    def __init__(self, start: Value, stop: Value, step: Value = NONE) -> None:
        self.start, self.stop, self.step = start, stop, step


class Axes(Value):
    """The key of `table[rows, columns]`."""

    def __init__(self, keys: list[Value]) -> None:
        self.keys = keys


class Alternative(NamedTuple):
    conditions: Conditions
    value: Value


class Either(Value):
    """One of a few values, each with the conditions under which it holds."""

    target: Value | None = None  # what it is once the imports among them are resolved

    def __init__(self, alternatives: list[Alternative]) -> None:
        self.alternatives = alternatives


class Scope:
    def __init__(self, parent: Scope | None) -> None:
        self.names = Store()
        self.parent = parent
        self.outer: dict[str, Scope] = {}  # the names declared global or nonlocal
        self.starred: list[Import] = []


class Module(Value):
    """A module or package of the project."""

    def __init__(self, file: ParsedFile | None, dotted: str, found_by: Import) -> None:
        self.file, self.dotted, self.found_by = file, dotted, found_by


class Import(Value):
    """An imported name. It is resolved on first use, so that unused modules are never parsed."""

    target: Value | None = None
    resolving = False

    def __init__(self, module: str, member: str | None, importer: ParsedFile | None, level: int) -> None:
        self.module, self.member, self.importer, self.level = module, member, importer, level


class External(Value):
    """Something from outside the project, by its dotted name."""

    def __init__(self, dotted: str) -> None:
        self.dotted = dotted


class Function(Value):
    """A function of the project, or without a file, of a library's stub."""

    name: str  # qualified
    owner: Class | None = None
    decorators: tuple[cst.BaseExpression, ...] = ()
    decorator_names: frozenset[str] = frozenset()
    decorated: Value | None = None  # what its decorators make of it, worked out at the first call

    def __init__(
        self,
        node: cst.FunctionDef | cst.Lambda,
        scope: Scope,
        file: ParsedFile | None,
        statement: cst.CSTNode,
        defaults: dict[str, Value],
    ) -> None:
        self.node, self.scope, self.file, self.statement, self.defaults = node, scope, file, statement, defaults

    @property
    def label(self) -> str:
        return f"{self.file.path_text if self.file else ''}::{self.name}"


class Class(Value):
    name: str

    def __init__(self, name: str, bases: list[Value], members: Store, fields: list[str]) -> None:
        self.name, self.members, self.fields = name, members, fields
        self.lineage: list[Class] = [self]
        self.externals: list[str] = [base.dotted for base in bases if isinstance(base, External)]
        for base in bases:
            if isinstance(base, Class):
                self.lineage += [ancestor for ancestor in base.lineage if ancestor not in self.lineage]
                self.externals += base.externals
                self.fields = [*base.fields, *(field for field in self.fields if field not in base.fields)]

    def find(self, name: str, after: Class | None = None) -> Value | None:
        start = self.lineage.index(after) + 1 if after in self.lineage else 0
        return next((owner.members[name] for owner in self.lineage[start:] if name in owner.members), None)


class Instance(Value):
    inherited: Data | None = None  # the rows that a library's data set class gave it

    def __init__(self, of: Class, loops: tuple[Loop, ...]) -> None:
        self.of, self.loops, self.attributes = of, loops, Store()
        self.arguments: dict[Hashable, Value] = {}  # those that it was made with, by name or position


class Super(Value):
    def __init__(self, instance: Instance, after: Class) -> None:
        self.instance, self.after = instance, after


class Partial(Value):
    """A callable with some arguments given: a bound method or a `functools.partial`."""

    def __init__(self, callee: Value, *args: Value, kwargs: dict[str, Value] | None = None) -> None:
        self.callee, self.args, self.kwargs = callee, args, kwargs or {}


class Method(Value):
    """A method that the project does not define."""

    name: str

    def __init__(self, receiver: Value, name: str) -> None:
        self.receiver, self.name = receiver, name


class Fitted(Value):
    """What an estimator remembers."""

    def __init__(self, born: Site, fit: Fit | None = None, state: Learned | None = None) -> None:
        self.born, self.fit, self.state = born, fit, state

    @property
    def learned(self) -> Learned | None:
        return self.state or (self.fit.state if self.fit else None)


class Estimator(Value):
    """A library object with settings and, once fitted, state: a model, transformer, splitter, callback..."""

    def __init__(self, model: Model, dotted: str, args: list[Value], settings: Any, born: Site, kind: str = ""):
        self.model, self.dotted, self.library_type, self.estimator = model, dotted, kind, self
        self.args, self.settings = Seq(tuple(args)), Store(settings)
        self._unfitted = Fitted(born)
        self.memory = Store({"fitted": self._unfitted})
        self.made = born
        self.attributes = Store()  # of the object, if its class is the project's

    @property
    def title(self) -> str:
        return self.name or self.dotted.rpartition(".")[2]

    @property
    def fitted(self) -> Fitted:
        return next((each for each in leaves(self.memory["fitted"]) if isinstance(each, Fitted)), self._unfitted)

    @property
    def given(self) -> list[Value]:
        """The values inside its arguments and settings."""
        return [leaf for value in (self.args, *self.settings.values()) for leaf in leaves(value)]


class Layer(Value):
    """A part of a network that is called on its own."""

    def __init__(self, network: Estimator) -> None:
        self.network = network


_CONTAINERS = frozenset((Seq, Map, Either))


def text_of(value: Value | None) -> str | None:
    return value.value if isinstance(value, Const) and isinstance(value.value, str) else None


def is_number(value: Value | None) -> bool:
    return isinstance(value, Const) and isinstance(value.value, int | float) and abs(value.value) < 1e15


def is_given(value: Value | None) -> bool:
    return value is not None and not (isinstance(value, Const) and value.value is None)


def truth_of(value: Value | None) -> bool | None:
    """Whether the value is true, or None if that is unknown."""
    if isinstance(value, Const):
        return bool(value.value) if value.known else None
    if isinstance(value, Seq):
        return None if value.open else bool(value.items)
    if isinstance(value, Either):
        truths = {truth_of(each.value) for each in value.alternatives}
        return truths.pop() if len(truths) == 1 else None
    return True if isinstance(value, Estimator | Function | Class) else None


def leaves(value: Value) -> list[Value]:
    """The values inside nested containers, up to a number that keeps cycles and huge nests cheap."""
    if type(value) not in _CONTAINERS:
        return [value]
    found: list[Value] = []
    pending = [value]
    for _ in range(_MOST_LEAVES):
        if not pending:
            break
        item = pending.pop()
        if type(item) not in _CONTAINERS:
            found.append(item)
        elif type(item) is Seq:
            pending += item.items[::-1]
        elif type(item) is Map:
            pending += (*item.entries.values(), *item.others.items)[::-1]
        elif type(item) is Either:
            pending += [each.value for each in reversed(item.alternatives)]
    return found
