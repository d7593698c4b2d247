"""Whether the body of a cell that starts with a magic is Python, and where it goes."""

import ast
import posixpath
import re
import textwrap
import warnings

from leaklint.patterns import regex
from leaklint.sources.magics import mask

_PYTHON = frozenset("time timeit capture prun debug python python2 python3 pypy ipytest memit pyspark".split())
_OTHER_LANGUAGES = """
    bash bigquery cmd configure csharp cu cuda fs html javascript js julia latex markdown matlab md octave perl
    powershell r ruby scala sh shell sparkr svg
"""
_NEVER_PYTHON = frozenset(_OTHER_LANGUAGES.split())
# Databricks switches a cell's language with a single `%`.
_FIRST_LINE = regex(r"((?:[ \t]*+(?:#.*)?\n)*+)[ \t]*(?:%%|%(?=(?:python|pyspark|md|sql|sh|scala|r|fs)\b))(\w+)(.*)")
_PYTHON_STATEMENT = regex(
    r"^\s*(?:import \w|from [\w.]+ import |\w+(?:, ?\w+)* ?= ?[\w.]+\(.*(?<!;)$|\w+\.(?:fit|predict|score)\w*\()", re.M
)
_WRITTEN_TO = "# <written to> "
_WRITTEN_MARK = regex(rf"\n*{_WRITTEN_TO}(.*)")


def python_of(cell: str) -> str:
    """A whole cell with its magics masked, at the same lines and columns. Another language leaves empty lines."""
    magic = _FIRST_LINE.match(cell)
    if not magic:
        return mask(cell, is_notebook=True)
    name, arguments, body = magic[2], magic[3], cell[magic.end() :]
    if not holds_python(name, arguments, body):
        return "\n" * cell.count("\n")
    if file := written_file(name, arguments):
        return "\n" * magic[1].count("\n") + _WRITTEN_TO + file + mask(body, is_notebook=False)
    return mask(cell, is_notebook=True)


def asks_for_python(cell: str) -> bool:
    """Whether a cell is Python even in a notebook of another language."""
    magic = _FIRST_LINE.match(cell)
    return magic is not None and magic[2].startswith(("python", "pyspark"))


def holds_python(name: str, arguments: str, body: str) -> bool:
    if name in _PYTHON:
        return True
    if name == "script":
        return "python" in arguments
    if name == "sql":  # outside Databricks, `%sql QUERY` is one line of a Python cell
        return bool(arguments.strip()) and _parses(body)
    if extension := re.search(r"\.(\w+)$", written_file(name, arguments)):
        return extension[1].lower() in ("py", "pyw", "ipy")
    # Broken Python counts too, so that it is reported.
    return name.lower() not in _NEVER_PYTHON and bool(_PYTHON_STATEMENT.search(body) or _parses(body))


def written_file(name: str, arguments: str) -> str:
    """The file that a `%%writefile` cell goes to, without leading dots and slashes; empty for any other magic."""
    if name not in ("writefile", "file"):
        return ""
    path = re.sub(r"(?<!\S)(?:-a|--append)(?!\S)|\s#.*", "", arguments).strip(" \t\"'").replace("\\", "/")
    return posixpath.normpath(f"/{path}").lstrip("/")


def written_to(python: str) -> str:
    """The same, for a cell that has been through `python_of`."""
    mark = _WRITTEN_MARK.match(python)
    return mark[1] if mark else ""


def _parses(body: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(textwrap.dedent(mask(body, is_notebook=True)))
    except (SyntaxError, ValueError):
        return False
    except (RecursionError, MemoryError):
        pass  # the parser's limits will name the cause
    return True
