"""What library calls do to rows: one TOML file for each library. `docs/models.md` describes the format."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, dataclass_transform

import msgspec

from leaklint.errors import UsageError
from leaklint.models.effects import ALWAYS_ALLOWED, SCHEMAS

FOLDER = Path(__file__).parent
Argument = Annotated[int, msgspec.Meta(ge=0)] | str
Kind = Literal["table", "estimator"]
_LEARNING = ("model", "transformer", "search", "sampler", "split", "splitter", "cross-validate", "train", "fit", "tune")
_MODULES = re.compile(r"^modules = \[[^\]]*\]", re.MULTILINE)


@dataclass_transform(frozen_default=True)
class _Entry(msgspec.Struct, forbid_unknown_fields=True, rename="kebab", frozen=True):
    pass


class Case(_Entry):
    """How one argument changes what a call does: if it `equals` one of these, or without them, if it is given."""

    argument: list[Argument]
    equals: list[bool | int | str] = []
    unless: list[bool | int | str] = []  # values that count as not given
    does: str = ""
    takes: dict[str, list[Argument]] = {}
    traits: frozenset[str] = frozenset()
    returns: str = ""


class Model(_Entry):
    """What one function, class, method or attribute does."""

    does: str
    takes: dict[str, list[Argument]] = {}
    defaults: dict[str, bool | int | str] = {}
    traits: frozenset[str] = frozenset()
    stops_with: tuple[str, ...] = ()
    when: tuple[Case, ...] = ()
    returns: str = ""  # a type
    stub: str = ""  # `file.definition`; the definition is by default the name that is called
    names: str = ""

    def under(self, case: Case) -> Model:
        kept = self.traits if case.does in ("", self.does) else frozenset()
        does, takes = case.does or self.does, self.takes | case.takes
        returns = case.returns or self.returns
        return msgspec.structs.replace(self, does=does, takes=takes, traits=kept | case.traits, returns=returns)

    def faults(self) -> Iterator[str]:
        """What the schema of its effect does not allow."""
        entries: list[Model | Case] = [self, *self.when]
        for entry in entries:
            does = entry.does or self.does
            if does not in SCHEMAS:
                yield f"there is no effect {does!r}"
                continue
            used = ({*entry.takes, *getattr(entry, "defaults", ())}, entry.traits)
            for word, given, own, common in zip(("role", "trait"), used, SCHEMAS[does], ALWAYS_ALLOWED, strict=True):
                allowed = f"{own} {common}".split()
                for name in sorted(given - set(allowed)):
                    yield f"{does!r} has no {word} {name!r}; it has {', '.join(allowed)}"


class Type(_Entry):
    name: str
    kind: Kind
    default: bool = True  # for what the library's functions return
    extends: list[str] = []
    takes: dict[str, list[Argument]] = {}  # by each of its methods
    method: list[Model] = []
    attribute: list[Model] = []


class Library(_Entry):
    modules: list[str]
    learns: bool | None = None
    otherwise: Model | None = None
    function: list[Model] = []
    type: list[Type] = []


class Conventions(_Entry):
    """What holds where the program does not show a library."""

    types: dict[Kind, list[str]]
    aliases: dict[str, str]
    star_imported: list[str]
    often_shadowed: list[str]
    unmodelled: list[str]


def _by_name(models: Iterable[Model], file: str, takes: Mapping[str, list[Argument]] = {}) -> dict[str, Model]:
    table: dict[str, Model] = {}
    for model in models:
        if fault := next(model.faults(), None):
            raise UsageError(f"the model of {model.names.split()[0]!r} in {file}.toml is wrong: {fault}")
        for name in model.names.split():
            if name in table:
                raise UsageError(f"{file}.toml describes {name!r} twice")
            stub = model.stub or (
                name.rpartition(".")[2] if "stub" in (model.does, *(c.does for c in model.when)) else ""
            )
            stub = f"{file}.{stub}" if stub and "." not in stub else stub
            table[name] = msgspec.structs.replace(model, stub=stub, takes={**takes, **model.takes})
    return table


class Package:
    """One library's file, ready for look-ups."""

    def __init__(self, file: Path) -> None:
        library = msgspec.convert(tomllib.loads(file.read_text("utf-8")), Library)
        self.otherwise = library.otherwise
        self.functions = _by_name(library.function, file.stem)
        self.patterns = [name for name in self.functions if "*" in name]
        self.types = {each.name: each for each in library.type}
        for each in library.type:
            if self.types[each.name] is not each:
                raise UsageError(f"{file.name} describes {each.name!r} twice")
        self.methods = {each.name: _by_name(each.method, file.stem, each.takes) for each in library.type}
        self.attributes = {each.name: _by_name(each.attribute, file.stem) for each in library.type}
        self.default_types = {each.kind: each.name for each in reversed(library.type) if each.default}
        is_learning = any(model.does in _LEARNING for _, model in self.calls())
        self.learns = is_learning if library.learns is None else library.learns

    def calls(self) -> Iterator[tuple[str, Model]]:
        for table in (self.functions, *self.methods.values()):
            yield from table.items()


class Catalog:
    """The built-in models. A library's file is parsed when a program first needs it."""

    def __init__(self, folder: Path) -> None:
        self.conventions = msgspec.convert(tomllib.loads((folder / "conventions.toml").read_text("utf-8")), Conventions)
        self.files: dict[str, Path] = {}
        for file in sorted((folder / "libraries").glob("*.toml")):
            for module in re.findall(r'"(\w+)"', "".join(_MODULES.findall(file.read_text("utf-8")))):
                if self.files.setdefault(module, file) != file:
                    raise UsageError(f"{self.files[module].name} and {file.name} both describe the module {module!r}")
        self._parse = cache(Package)
        self.function = cache(self._function)
        self.member = cache(self._member)

    def is_library(self, package: str) -> bool:
        """Whether the name stands for a modelled library, whatever the project calls its own modules."""
        return package in self.files and package not in self.conventions.often_shadowed

    def package(self, dotted: str) -> Package | None:
        file = self.files.get(dotted.partition(".")[0])
        return self._parse(file) if file else None

    def _function(self, dotted: str) -> Model | None:
        """Libraries move names between their modules, so only the package and the end of the name must match."""
        if not (package := self.package(dotted)):
            return None
        *_, module, name = f".{dotted}".split(".")
        known = package.functions
        fitting = (each for each in package.patterns if fnmatchcase(f"{module}.{name}" if "." in each else name, each))
        return known.get(f"{module}.{name}") or known.get(name) or known.get(next(fitting, ""))

    def _member(self, kind: Kind, own: str, name: str, is_call: bool, imported: frozenset[str]) -> Model | None:
        """A method or attribute: of the receiver's own type, else by convention, else of an imported library."""
        for each in self._candidates(kind, own, imported):
            package = self.package(each)
            assert package, f"no library describes the type {each}"
            if found := (package.methods if is_call else package.attributes)[each].get(name):
                return found
        return None

    def _candidates(self, kind: Kind, own: str, imported: frozenset[str]) -> Iterator[str]:
        pending = [own] if own else []
        for each in pending:
            yield each
            pending += package.types[each].extends if (package := self.package(each)) else ()
        yield from self.conventions.types[kind]
        for package in filter(None, map(self.package, sorted(imported))):
            if (default := package.default_types.get(kind)) and (kind == "table" or not own):
                yield default


@cache
def catalog() -> Catalog:
    return Catalog(FOLDER)


def validate(models: Mapping[str, Mapping[str, object]]) -> dict[str, Model]:
    """Read the models of in-house functions from a project's config."""
    checked = {}
    for name, fields in models.items():
        try:
            checked[name] = model = msgspec.convert(fields, Model)
            fault = next(model.faults(), None)
            entries: list[Model | Case] = [model, *model.when]
            if model.stub or any(each.returns or each.does == "stub" for each in entries):
                fault = "only a library's file can name a stub or a type"
        except msgspec.ValidationError as error:
            fault = str(error)
        if fault:
            raise UsageError(f"the model of {name!r} in [tool.leaklint.models] is wrong: {fault}")
    return checked
