"""What a file's text reveals without a parse: whether it may hold ML code, and what it imports."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

import msgspec

from leaklint.patterns import regex
from leaklint.project.outline import Outline
from leaklint.project.tables import Tables
from leaklint.project.vocabulary import is_ml_library, packages
from leaklint.sources.document import Document
from leaklint.sources.lexing import COMMENT, STRING_OR_COMMENT, with_line_feeds

# Each pattern starts with its word, which makes the search many times faster.
_STRONG_WORDS = [
    regex(pattern)
    for pattern in (
        r"fit(?:(?<=\.fit)|(?<=def fit)|(?<=partial_fit)) *\(|fit_(?:transform|predict|\w*sample|generator)",
        r"predict(?<![^\W_]predict)(?:_\w+)? *\(",
        r"train_test_split",
        r"cross_val",
        r"KFold",
        r"backward\(\)",
    )
]
_ACTIONS = ("split", "Split", "train", "Train", "fit", "score", "eval", "cv(", "CV(", "earner(")
_SOLVERS = [
    regex(pattern) for pattern in ("lstsq", r"linalg\.(?:pinv|inv|solve)", r"fit(?:(?<=polyfit)|(?<=curve_fit))")
]
_TRAIN = regex(r"train(?<!strain)(?<!extrain)")
_HELD_OUT = regex(r"(?<![a-z])(?:[xy]?test|[xy]?val(?:id\w*)?|dev|hold_?out|held_?out|eval)(?![a-z])")

_IMPORT = regex(r"import(?:[ \t]*\((?P<list>(?:[^)#]|#.*)*)|[ \t*](?P<rest>(?:\\\n|[\w \t.,])*))")
_BEFORE_IMPORT = regex(r"(?:^|[;:']|\\n|# MAGIC|%time)\s*(?:from[ \t]*([\w.]+)[\s\\]*)?$")
_IMPORT_BY_NAME = regex(r"""import_module\(\s*["'](\w[\w.]*)["']\s*\)""")
_PACKAGE_OF_NAME = regex(r"""["']([A-Za-z_][\w.]*\.)(?:\{|%s|["']\s*\+)""")
_SEARCH_PATH = regex(r"sys\.path(?:\.append|\.insert|\.extend| *\+?=).*")
_FOLDER_NAME = regex(r"""["'][./]*([\w-]+(?:/[\w-]+)*)/?["']""")


class Evidence(IntEnum):
    """Of ML code."""

    NONE = 0
    WEAK = 1  # enough to analyse the file
    STRONG = 2  # it may split, fit or score, so the files that import it are analysed too


class Summary(msgspec.Struct, array_like=True, gc=False):
    digest: str
    size: int
    evidence: Evidence
    has_ignore: bool
    has_noqa: bool
    imports: str  # dotted names with spaces between; `from a import b` gives `a.b`, and `a.*` is any module of `a`
    search_folders: tuple[str, ...]  # relative folders that it adds to `sys.path`
    stamp: tuple[int, ...] | None = None  # see `stamps`
    # These two are filled in on demand.
    tables: Tables | None = None
    outline: bytes = b""  # packed

    def has_ties_of(self, new: "Summary") -> bool:
        """Whether all that the project's graph has taken from this file is the same in another version."""
        return (
            (self.evidence, self.imports, self.search_folders) == (new.evidence, new.imports, new.search_folders)
            and self.tables in (None, new.tables)
            and (self.outline in (b"", new.outline) or Outline.ties_in(self.outline) == Outline.ties_in(new.outline))
        )


def _code_of(document: Document) -> str:
    if document.unreadable:
        return document.raw.replace(b"\0", b"").decode("latin-1")
    return with_line_feeds("\n".join(cell.text for cell in document.cells))


def summarize(document: Document, modelled: Sequence[str]) -> Summary:
    """`modelled` are the names of the functions that the config describes."""
    text = _code_of(document)
    imports = list(dict.fromkeys((*_imports(text), *_imports_by_name(text), *document.run_imports)))
    lower = text.lower()
    evidence = _evidence(text, lower, imports, modelled)
    if document.unreadable and not document.raw:
        evidence = Evidence.STRONG
    elif evidence and not (document.unreadable or "get_ipython()" in text or "# MAGIC" in text or "# %" in text):
        # Look again without the prose. Not in an export, which has code in strings and comments.
        code = STRING_OR_COMMENT.sub(_keep_short_string, text)
        evidence = _evidence(code, code.lower(), list(_imports(code)), modelled)
    folders = ("/".join(_FOLDER_NAME.findall(line)) for line in _SEARCH_PATH.findall(text))
    return Summary(
        document.digest,
        len(text),
        evidence,
        "leaklint:" in text,
        "noqa" in lower,
        " ".join(imports),
        tuple(filter(None, folders)),
    )


def _keep_short_string(match: re.Match[str]) -> str:
    """`parts["train"]` and `"test.csv"` are evidence, and so is a call in an f-string."""
    found = match[0]
    is_f_string = match.string[max(match.start() - 2, 0) : match.start()].lower().rstrip("r").endswith(("f", "t"))
    return found if found[0] != "#" and (is_f_string or " " not in found) else ""


def _evidence(text: str, lower: str, imports: Sequence[str], modelled: Sequence[str]) -> Evidence:
    if any(pattern.search(text) for pattern in _STRONG_WORDS) or any(name in text for name in modelled):
        return Evidence.STRONG
    if _TRAIN.search(lower) and _HELD_OUT.search(lower):
        return Evidence.STRONG
    if any(map(is_ml_library, packages(imports))):
        return Evidence.STRONG if any(word in text for word in _ACTIONS) else Evidence.WEAK
    scores_saved_model = ".score(" in text and "load" in text
    return Evidence.WEAK if scores_saved_model or any(pattern.search(text) for pattern in _SOLVERS) else Evidence.NONE


def _imports_by_name(text: str) -> Iterator[str]:
    """`import_module("steps")`, and `import_module(f"models.{name}")`, whose name may be built on another line."""
    if "import_module(" in text:
        yield from _IMPORT_BY_NAME.findall(text)
        yield from (f"{package}*" for package in _PACKAGE_OF_NAME.findall(text))


def _imports(text: str) -> Iterator[str]:
    for match in _IMPORT.finditer(text):
        start = match.start()
        window = max(start - 200, 0)
        line_start = text.rfind("\n", window, start) + 1 or window
        if text.endswith("\\\n", 0, line_start):
            line_start = text.rfind("\n", window, line_start - 1) + 1 or window
        if before := _BEFORE_IMPORT.search(text[line_start:start]):
            listed = re.sub(COMMENT, "", match["list"]) if match["list"] else (match["rest"] or "").replace("\\", "")
            names = [words[0] for item in listed.split(",") if (words := item.split())]
            if package := before[1]:
                dot = "" if package.endswith(".") else "."
                names = [f"{package}{dot}{name}" for name in names] or [package]
            yield from names
