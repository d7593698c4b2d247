"""Notebooks that are stored as Markdown: Quarto, R Markdown, MyST and Jupytext's plain Markdown."""

import re
from collections.abc import Iterator

from leaklint.patterns import regex
from leaklint.sources.notebook import is_python

QUARTO_SUFFIXES = (".qmd", ".rmd")
SUFFIXES = (*QUARTO_SUFFIXES, ".md", ".myst", ".mystnb", ".mnb")

_FENCE = regex(r"([ \t]*(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}(?!.*`)|~{3,}|:{3,}(?= *\{code-cell\}))[ \t]*(.*)")
_FRONT_MATTER = regex(r"---[ \t\r]*\n(.*?)\n---", re.DOTALL)
_KERNEL_LANGUAGE = regex(r"kernelspec:.*\n(?:[ \t]+.*\n)*?[ \t]+language: *[\"']?([^\s\"']+)")
_KERNEL_NAME = regex(r"kernelspec:.*\n(?:[ \t]+.*\n)*?[ \t]+name: *[\"']?([^\s\"']+)")
_JUPYTEXT_MARKDOWN = regex(r"^jupyter:\s*\n(?:[ \t]+.*\n)*?[ \t]+(?:jupytext|kernelspec):", re.MULTILINE)
_QUARTO_CELL = regex(r"\{python(?:[ ,].*)?\}\s*")
_NOT_EVALUATED = regex(r"^\s*#\| *eval: *false\b|\A\{.*\beval *= *F(?:ALSE)?\b", re.MULTILINE | re.IGNORECASE)
_QUARTO_INCLUDE = regex(r"[ \t]*\{\{< *include +(.+\.[qR]md[\"']?) *>\}\}\s*")
_MYST_CELL = regex(r"\{code-cell\}\s*(\S*).*")
_MYST_OPTIONS = regex(r"[ \t]*---.*?\n[ \t]*---[^\n]*|\s*(?:[ \t]*:[^\n]*\n?)+", re.DOTALL)
_MYST_LOAD = regex(r"^[ \t]*:?load: *(.+)", re.MULTILINE)
# Any other directive, such as a tab or an exercise, holds Markdown and so may hold cells.
_MYST_CONTAINER = regex(r"\{(?!code|sourcecode|raw|literal|eval-rst)[\w:-]+\}")


def has_cells(text: str) -> bool:
    """Tells a notebook from the ordinary `.md` file."""
    return "{code-cell}" in text or bool(_JUPYTEXT_MARKDOWN.search(_front_matter(text)))


def code_cells(text: str, suffix: str) -> list[str]:
    """The Python cells that run, each behind as many empty lines as keep it at its lines of the file."""
    lines = text.split("\n")
    if suffix in QUARTO_SUFFIXES:
        found = _quarto_cells(lines, 0)
    else:
        front = _front_matter(text)
        language, kernel = (
            match and match[1] for match in (_KERNEL_LANGUAGE.search(front), _KERNEL_NAME.search(front))
        )
        found = _myst_cells(lines, 0, is_python([language], kernel), bool(_JUPYTEXT_MARKDOWN.search(front)))
    return ["\n" * above + code for above, code in found]


def _front_matter(text: str) -> str:
    match = _FRONT_MATTER.match(text)
    return match[1] + "\n" if match else ""


def _blocks(lines: list[str], above: int) -> Iterator[tuple[int, str | None, list[str]]]:
    """The number of lines above each fenced block's body, its info string and its body. A line of prose has no info."""
    index = 0
    while index < len(lines):
        if fence := _FENCE.match(lines[index]):
            # A fence that is indented further belongs to the code, as in a docstring.
            closing = re.compile(rf"[ \t]{{0,{len(fence[1]) + 3}}}{fence[2]}+\s*")
            end = next((at for at in range(index + 1, len(lines)) if closing.fullmatch(lines[at])), len(lines))
            yield above + index + 1, fence[3], lines[index + 1 : end]
            index = end
        else:
            yield above + index, None, [lines[index]]
        index += 1


def _quarto_cells(lines: list[str], start: int) -> Iterator[tuple[int, str]]:
    for above, info, body in _blocks(lines, start):
        code = "\n".join(body)
        if info is None:
            if include := _QUARTO_INCLUDE.fullmatch(code):
                yield above, f"%run {include[1]}"
        elif _QUARTO_CELL.fullmatch(info) and not _NOT_EVALUATED.search(f"{info}\n{code}"):
            yield above, code


def _myst_cells(lines: list[str], start: int, runs_python: bool, runs_plain_fences: bool) -> Iterator[tuple[int, str]]:
    for above, info, body in _blocks(lines, start):
        if not info:
            continue
        code = "\n".join(body)
        if cell := _MYST_CELL.fullmatch(info):
            if "python" in cell[1].lower() or (runs_python and cell[1] in ("", "py", "default")):
                options = match[0] if (match := _MYST_OPTIONS.match(code)) else ""
                loaded = _MYST_LOAD.search(options)
                yield (above, f"%run {loaded[1]}") if loaded else (above + options.count("\n"), code[len(options) :])
        elif runs_plain_fences and info.split()[0] == "python":
            yield above, code
        elif _MYST_CONTAINER.match(info):
            yield from _myst_cells(body, above, runs_python, runs_plain_fences)
