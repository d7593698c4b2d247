"""`%run other`, which runs another file's top level in the caller's namespace.

It is masked as `from __run__.NAME import *`, with the path spelled into NAME. So the project's graph and the cache
follow it as they follow any import.
"""

import os
from collections.abc import Callable, Iterator

from leaklint.patterns import regex

PACKAGE = "__run__"
_IMPORT = regex(rf"from ({PACKAGE}\._[\da-f]*) import \*")
_MODULE = regex(r"[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_WORD = regex(r"""(#.*)|"([^"]*)"|'([^']*)'|((?:\\ |\S)+)""")
_OPTIONS_WITH_VALUE = frozenset({"-N", "-b", "-D", "-l", "-s", "-T"})
# Databricks leaves a notebook's extension out, and IPython that of a script.
_EXTENSIONS = ("", ".py", ".ipynb")


def as_import(arguments: str) -> str:
    """The Python that stands for `%run ARGUMENTS`."""
    matches = list(_WORD.finditer(arguments))
    comment = f"  {matches.pop()[0]}" if matches and matches[-1][1] else ""
    words = (match[match.lastindex or 0] for match in matches)
    for word in words:
        if word == "-m" and _MODULE.fullmatch(module := next(words, "")):
            return f"from {module} import *{comment}"
        if word in _OPTIONS_WITH_VALUE:
            next(words, "")
        elif not word.startswith("-"):
            path = word.replace("\\ ", " ").replace("\\", "/")
            return f"from {PACKAGE}._{path.encode(errors='replace').hex()} import *{comment}"
    return "pass"


def imported(python: str) -> list[str]:
    """The module names that stand for `%run` lines in masked code."""
    return _IMPORT.findall(python)


def target(module: str) -> str | None:
    """The path as the user wrote it, or None for an ordinary module."""
    return bytes.fromhex(module.rpartition("_")[2]).decode() if _IMPORT.fullmatch(f"from {module} import *") else None


def locate(path: str, folders: tuple[str, ...], is_file: Callable[[str], bool]) -> str | None:
    """The file that `path` names, seen from the first of `folders` that has it."""
    return next(filter(is_file, _candidates(path, folders)), None)


def _candidates(path: str, folders: tuple[str, ...]) -> Iterator[str]:
    parts = path.split("/")
    # An absolute path is that of another machine or of a Databricks workspace: only its end can lie in the project.
    for start in range(1, len(parts)) if path.startswith("/") else (0,):
        for folder in folders:
            stem = os.path.normpath(os.path.join(folder, *parts[start:]))
            yield from (stem + extension for extension in _EXTENSIONS)
