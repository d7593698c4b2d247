"""Replace IPython syntax with Python that has the same lines and columns."""

import keyword
import re

from leaklint.patterns import regex
from leaklint.sources import runs
from leaklint.sources.lexing import blank_out, logical_line_end, skip_lines

_AUTOMAGICS = (
    "alias|autoreload|cat|cd|clear|conda|config|cp|env|hist|history|ll|load|load_ext|ls|lsmagic|mamba|man|matplotlib"
    "|mkdir|more|mv|pinfo|pip|pwd|pylab|reload_ext|reset|rm|rmdir|run|set_env|store|time|timeit|uv|who|whos"
)

# Quick tests, each of which starts with a character that is quick to find.
_SIGNS_OF_MAGIC = (regex(r"\n[ \t]*+(?:# ?)?[%!]"), regex(r"=[ \t]*[%!]"))
_SIGNS_IN_NOTEBOOKS = (
    *_SIGNS_OF_MAGIC,
    regex(rf"\n[ \t]*+(?:[?,;/]|(?:{_AUTOMAGICS})[ \t]++[^=]|[\w.*%\[\]]++\?)"),
)
_ESCAPED_LINE = regex(r"(?:\\\n|.)*\n?")
_TARGETS = r"[\w.,*()\[\]'\" \t]++=[ \t]*"
_MAGIC = regex(rf"([ \t]*+)(?:[%!]|({_TARGETS})(?:!|%[%\w]))")
_NOTEBOOK_ONLY = regex(
    r"([ \t]*+)(?:[?,;/]|[\w.*%\[\]]++\?\??[ \t]*$"
    # `pip install x` is a magic; `run = 1`, `time .sleep(1)` and `cat in pets` are Python.
    rf"|(?:{_AUTOMAGICS})[ \t]++(?!(?:in|is|if|not|and|or)\b|\S{{0,3}}=|[-+*/%&|<>@] |\.[^\W\d]\w*\(|[(\[,:#;\n]|\Z))",
    re.MULTILINE,
)
# The line magics that run a Python statement.
STATEMENT_MAGICS = "time|timeit|prun|memit|lprun|mprun|snakeviz|pyinstrument|debug|px"
_TIMED = regex(
    rf"([ \t]*+)({_TARGETS})?(?:%{{0,2}})(?:{STATEMENT_MAGICS})[ \t]+"
    r"(?:-[nrpsl] ?\w+[ \t]+|-[fmuDT][ \t]+\S+[ \t]+|--?[a-z-]+[ \t]+)*+(?=[^\s#])"
)
_COMMENTED_TIMED = regex(rf"([ \t]*+)# ?(?=%(?:{STATEMENT_MAGICS}) )")
# Databricks also takes the path from a line below.
_RUN = regex(r"([ \t]*+)(?:%run\s+|run[ \t]+)((?:\\\n|.)*)\n?")
_COMMENTED_RUN = regex(r"([ \t]*+)# ?%run[ \t]+(.*)\n?")
_COMPOUND = regex(r"(?:for|while|if|with|try|def|class|async)\b")


def mask(text: str, *, is_notebook: bool, commented_magics: bool = False) -> str:
    """Mask the magics of one cell or script. With `commented_magics`, `# %time x = f()` is code, as in Jupytext."""
    signs = _SIGNS_IN_NOTEBOOKS if is_notebook else _SIGNS_OF_MAGIC
    pieces: list[str] = []
    start = 0
    for offset in sorted(match.start() for sign in signs for match in sign.finditer("\n" + text)):
        while start <= offset < len(text):
            end = skip_lines(text, start, offset)
            piece, next_start = _mask_line(text, end, is_notebook, commented_magics)
            pieces += text[start:end], piece
            start = next_start
    return "".join(pieces) + text[start:]


def _mask_line(text: str, start: int, is_notebook: bool, commented_magics: bool) -> tuple[str, int]:
    if commented_magics and (run := _COMMENTED_RUN.match(text, start)):
        return _mask_run(run)
    if commented_magics and (comment := _COMMENTED_TIMED.match(text, start)):
        end = logical_line_end(text, start)
        line = comment[1] + text[comment.end() : end]
        if (timed := _TIMED.match(line)) and _is_closed(line):
            return _unwrap(timed, line, extra=end - start - len(line)), end
    magic = _MAGIC.match(text, start) or (is_notebook and _NOTEBOOK_ONLY.match(text, start))
    if not magic:
        end = logical_line_end(text, start)
        return text[start:end], end
    if run := _RUN.match(text, start):
        return _mask_run(run)
    if timed := _TIMED.match(text, start):
        end = logical_line_end(text, timed.end())
        return _unwrap(timed, text[:end]), end
    escaped = _ESCAPED_LINE.match(text, start)
    assert escaped is not None
    targets = magic[2] if magic.re.pattern == _MAGIC.pattern else None
    if targets and not _is_closed(targets):  # `f(a=` or `x["k=`: the sign is no assignment
        end = logical_line_end(text, start)
        return text[start:end], end
    statement = f"{targets}get_ipython()" if targets else "pass"
    return magic[1] + statement + "\n" * escaped[0].count("\n"), escaped.end()


def _mask_run(run: re.Match[str]) -> tuple[str, int]:
    return run[1] + runs.as_import(run[2].replace("\\\n", " ")) + "\n" * run[0].count("\n"), run.end()


def _unwrap(timed: re.Match[str], text: str, extra: int = 0) -> str:
    """`%time x = f()` becomes `pass; x = f()`. `text` ends where the statement does."""
    indent, targets = timed[1], timed[2]
    code = text[timed.end() :]
    width = len(timed[0]) + extra
    if not targets and (compound := _COMPOUND.match(code)):
        return (indent + compound[0]).ljust(width + compound.end()) + code[compound.end() :]
    if not targets and (run := _RUN.match(code)) and code[0] == "%":
        return indent + _mask_run(run)[0].rstrip("\n") + "\n" * code.count("\n")
    if _COMPOUND.match(code) or code[0] in "%!" or (targets and keyword.iskeyword(code.split()[0])):
        return indent + "pass" + "\n" * code.count("\n")
    return (indent + (targets or "pass;")).ljust(width) + code


def _is_closed(code: str) -> bool:
    bare = blank_out(code + "\0")
    return bare[-1] != '"' and sum(map(bare.count, "([{")) == sum(map(bare.count, ")]}"))
