"""A file's definitions and the names that each uses, read from its text."""

import re
import symtable
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from leaklint.patterns import regex
from leaklint.project import signs
from leaklint.project.signs import Sign
from leaklint.sources.bodies import Statement, statements
from leaklint.sources.document import Document
from leaklint.sources.lexing import STRING_OR_COMMENT, with_line_feeds
from leaklint.sources.lines import Line, is_wrapped, logical_lines

_FIELD = regex(r"\{[^{}'\"\\\n]*")
_IMPORT = regex(r"(?:^|[;:])\s*(?:from\s*(\.*)\s*([\w.]*)[\s\\]+)?import\b([^;]*)")
_DEFAULT = regex(r"=[^,]*")
_OWN_ATTRIBUTE = regex(r"self(\.\w+)")
_GLOBAL = regex(r"\bglobal ([\w, ]+)")
_ONLY_REQUIRED = regex(r"[^(]*\(\s*\w[^=]*\Z")  # parameters
_IMPLICIT_METHODS = frozenset(
    ("", "forward", "call", "__init__", "__post_init__", "__call__", "__getitem__", "__iter__")
)
_LINES_PER_WEIGHT = 16
_WORD = regex(r"\w+")
_ONLY_WORDS = bytes(code if chr(code).isalnum() or code in b"_." or code > 127 else 32 for code in range(256))


class Definition(msgspec.Struct, array_like=True, gc=False):
    """A function, a method, or the code of a class or of the module that stands in neither.

    An attribute has its dot before it.
    """

    owner: str  # the class, if any
    name: str  # empty for the code that stands in no function
    sign: Sign
    saves: bool
    weight: int  # a coarse measure of its length, so that most edits leave it as it is
    names: list[str]  # those that it may take from its module
    attributes: str  # with spaces between
    own_attributes: list[str]  # those that it takes from `self`
    stores: list[str]  # those of them that it sets or changes
    is_command: bool = False  # a function that may need no arguments, or get them from a decorator

    @property
    def qualified(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def is_implicit(self) -> bool:
        """Whether it can run without a call that names it as a method."""
        return not self.owner or self.name in _IMPLICIT_METHODS


class Import(msgspec.Struct, array_like=True, frozen=True, gc=False):
    module: str
    level: int
    name: str  # empty for the module itself


class Outline(msgspec.Struct, array_like=True, gc=False):
    """It has no definitions if the file has to be taken as a whole, such as a flat script or a broken file."""

    definitions: list[Definition] = []  # the functions come first, in their order
    imports: dict[str, list[Import]] = {}  # by the name that they bind, in whatever scope; `*` is a name
    variables: list[str] = []
    is_script: bool = True  # it is there to be run, not just imported

    def packed(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @staticmethod
    def unpacked(packed: bytes) -> "Outline":
        outline = msgspec.msgpack.decode(packed, type=Outline)
        # Copies of the same few names would be a large part of a big project's memory.
        for each in outline.definitions:
            for words in (each.names, each.own_attributes, each.stores):
                words[:] = map(sys.intern, words)
        return outline

    @staticmethod
    def ties_in(packed: bytes) -> object:
        """All of it that can lead anywhere. A variable counts where a definition names it."""
        if not packed:
            return None
        outline = Outline.unpacked(packed)
        leading = [each for each in outline.definitions if each.owner or each.sign or each.saves or each.names]
        return leading, bool(outline.definitions), outline.imports, outline.is_script


def plain_python(document: Document) -> str | None:
    """The code of a file that is one cell, and in which each line stands where the user wrote it."""
    if len(document.cells) != 1 or document.written_files or document.run_imports:
        return None
    (cell,) = document.cells
    if cell.number is not None or cell.is_fenced or "\f" in cell.python or "marimo.App(" in cell.python:
        return None
    is_moved = is_wrapped(cell.python) and any(line.shift or line.columns for line in cell.logical_lines)
    return None if is_moved else cell.python


def outline_of(document: Document, modelled: Sequence[str]) -> Outline:
    if len(document.cells) == 1 and _is_flat_script(with_line_feeds(document.cells[0].text)):
        return Outline()
    python = plain_python(document)
    if python is None or not _is_valid(python):
        return Outline()
    return _Reader(STRING_OR_COMMENT.sub(_emptied, python), modelled).outline()


def _is_flat_script(python: str) -> bool:
    """Nearly all of it will be run, so an outline would save nothing."""
    indented = python.count("\n ") + python.count("\n\t")
    return 2 * indented < python.count("\n") - python.count("\n\n") and ("read_csv(" in python or ".fit(" in python)


def _emptied(token: re.Match[str]) -> str:
    text = token[0]
    if text[0] == "#":
        return ""
    if "{" in text and token.string[max(token.start() - 2, 0) : token.start()].lower().rstrip("r").endswith(("f", "t")):
        return f'"{" ".join(_FIELD.findall(text))}"'
    return '"__main__"' if text[1:-1] == "__main__" else '""'


def _is_valid(python: str) -> bool:
    """Bodies that are never parsed must hide no syntax error. This is the cheapest way into Python's own parser."""
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(python, "", "exec")
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return False
    return True


def _words(code: str) -> set[str]:
    """An attribute keeps the dot before it."""
    return set(code.encode(errors="replace").translate(_ONLY_WORDS).replace(b".", b" .").decode().split())


class _Reader:
    def __init__(self, bare: str, modelled: Sequence[str]) -> None:
        """`bare` has no comments, and nothing in its strings but the fields of f-strings."""
        lines = logical_lines(bare)
        self._words = _words(bare)
        self._statements = list(statements(lines))
        self._imports: defaultdict[str, list[Import]] = defaultdict(list)
        for name, source in dict.fromkeys(pair for line in lines if "import" in line.text for pair in _bindings(line)):
            self._imports[name].append(source)
        self._top, self._has_main = _imported_part(self._statements)
        declared = _GLOBAL.findall(bare) if "global " in bare else []
        self._variables = set(_WORD.findall(" ".join([signs.targets(self._top), *declared])))
        self._defined = {*self._imports, *(each.owner or each.function for each in self._statements)}
        self._known = self._defined | self._variables
        # `from sklearn.model_selection import train_test_split as carve`
        aliases = [name for name, own in self._imports.items() for each in own if signs.is_fitting_word(each.name)]
        loaders = [name for name, own in self._imports.items() for each in own if _is_from_datasets(each)]
        self._signs = signs.Signs(self._words, (*modelled, *(f".{name}" for name in modelled), *aliases), loaders)

    def outline(self) -> Outline:
        definitions = []
        class_lines: defaultdict[str, list[Line]] = defaultdict(list)
        storing: defaultdict[str, list[Line]] = defaultdict(list)
        decorators = ""
        for line, owner, function, body in self._statements:
            if function:
                head = " ".join(_DEFAULT.findall(line.text)) if body else line.text.partition("(")[2]
                definitions.append(made := self._definition(owner, function, body, decorators + head))
                made.is_command = not owner and bool(decorators or not _ONLY_REQUIRED.match(line.text))
                if made.stores:
                    # One method may make the training set, and another the test set.
                    storing[owner] += (each for each in body if each.text.lstrip().startswith("self."))
            elif owner:
                class_lines[owner].append(line)
            decorators = decorators + line.text if line.text.lstrip().startswith("@") else ""
        for owner, lines in class_lines.items():
            definitions.append(made := self._definition(owner, "", lines))
            if self._signs.names_sets(storing[owner], self._words):
                made.sign = max(made.sign, Sign.SUGGESTS)
        definitions.append(top := self._definition("", "", self._top))
        # Its variables lead back to itself, and a new constant is then no change.
        top.names = [name for name in top.names if name in self._defined or name not in self._variables]
        is_script = self._has_main or top.sign > Sign.NONE
        return Outline(definitions, dict(self._imports), sorted(self._variables), is_script)

    def _definition(self, owner: str, name: str, lines: Sequence[Line], head: str = "") -> Definition:
        code = f"{head}\n" + "".join([line.text for line in lines])
        words = _words(code)
        attributes = [word for word in words if word[0] == "."]
        own = _OWN_ATTRIBUTE.findall(code.replace("super().", "self.").replace("cls.", "self.")) if owner else []
        sign = self._signs.of(code, words)
        return Definition(
            owner,
            name,
            Sign.SUGGESTS if sign < Sign.SUGGESTS and self._signs.names_sets(lines, words) else sign,
            self._signs.saves(words),
            1 + len(lines) // _LINES_PER_WEIGHT if name else 0,
            sorted(words.difference(attributes) if "*" in self._known else words & self._known),
            " ".join(sorted(attributes)),
            sorted(set(own)),
            signs.stored_on_self(code) if own else [],
        )


def _is_from_datasets(source: Import) -> bool:
    """As `from sklearn.datasets import load_iris` and `from torchvision import datasets` are."""
    package, *inner = f"{source.module}.{source.name}".split(".")
    return "datasets" in inner and package in ("sklearn", "torchvision", "keras", "tensorflow", "imblearn")


def _imported_part(found: Sequence[Statement]) -> tuple[list[Line], bool]:
    """The code outside functions and classes that an import runs, and whether there is more for a script."""
    lines = []
    has_main = is_in_main = False
    for line, owner, function, _ in found:
        if line.text[0] not in " \t":
            is_in_main = line.text.startswith("if") and "__main__" in line.text
            has_main |= is_in_main
        if not (owner or function or is_in_main or line.text.lstrip().startswith(("import ", "from ", "@"))):
            lines.append(line)
    return lines, has_main


def _bindings(line: Line) -> Iterator[tuple[str, Import]]:
    for dots, package, listed in _IMPORT.findall(line.text):
        for item in re.sub(r"[()\\]", " ", listed).split(","):
            if words := item.split():
                if dots or package:
                    yield words[-1], Import(package, len(dots), words[0])
                elif len(words) > 1:
                    yield words[-1], Import(words[0], 0, "")
                else:
                    first = words[0].partition(".")[0]
                    yield first, Import(first, 0, "")
