"""Which files hold Python, judged by their names and, where that is not enough, by how they start."""

import os
import re

from leaklint.patterns import regex
from leaklint.sources import markdown

SCRIPT_SUFFIXES = (".py", ".pyw", ".ipy")
CONFIG_SUFFIXES = (".yaml", ".yml", ".toml", ".json", ".ini")
SUFFIXES = (*SCRIPT_SUFFIXES, ".ipynb", *markdown.SUFFIXES)

_SHEBANG = re.compile(rb"#!.*(?:python|\buv run)")
_NOTEBOOK_JSON = regex(r'\ufeff?\s*\{\s*"(?:cells"\s*:\s*\[|metadata"\s*:\s*\{|nbformat\w*"\s*:)')
# What a tool leaves in a file's place: how it starts, what it is, and the remedy.
_PLACEHOLDERS = (
    ("version https://git-lfs.github.com/spec/", "a Git LFS pointer", "run `git lfs pull`"),
    ("/annex/objects/", "a git-annex pointer", "run `git annex get`"),
    ("\0GITCRYPT\0", "encrypted by git-crypt", "run `git-crypt unlock`"),
)


def is_source(path: str) -> bool:
    """Whether a folder's check takes this file."""
    name = path.rpartition(os.sep)[2].lower()
    if "." not in name:
        return is_python_executable(path)
    # macOS keeps a file's attributes in `._NAME`, and Emacs its lock in `.#NAME`.
    if not name.endswith(SUFFIXES) or name.startswith(("._", ".#")):
        return False
    if name.endswith(".md"):
        text = _start(path, -1) if os.path.isfile(path) else None
        return text is not None and markdown.has_cells(text.decode("utf-8-sig", "replace"))
    # A link that leads nowhere holds no code, unless git-annex left it for content that was not fetched.
    return os.path.isfile(path) or (os.path.islink(path) and "annex/objects/" in os.readlink(path))


def is_python_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK) and bool(_SHEBANG.match(_start(path, 200) or b""))


def starts_as_notebook(text: str) -> bool:
    """A notebook's JSON also parses as Python, and under another name would pass as clean."""
    return bool(_NOTEBOOK_JSON.match(text))


def placeholder(text: str) -> tuple[str, str] | None:
    """What stands here instead of the code, and how to get the code."""
    return next(((what, remedy) for start, what, remedy in _PLACEHOLDERS if text.startswith(start)), None)


def _start(path: str, size: int) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except OSError:
        return None
