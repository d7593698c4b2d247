"""Which data files a script may save or load, judged by its string literals.

A data file is known by its key: the base name up to the first dot, with `*` for each part that is computed.
"""

import re
from collections.abc import Collection, Iterable, Sequence

import msgspec

from leaklint.patterns import regex
from leaklint.sources.document import Document
from leaklint.sources.lexing import STRING_OR_COMMENT, logical_lines_at
from leaklint.sources.lines import is_wrapped, logical_lines

_FORMATS = "csv|parquet|pickle|feather|json|ndjson|hdf|excel|ipc|orc|stata|avro"
_SAVE = regex(
    rf"(?:to_|write_|sink_)(?:{_FORMATS}|table)\b|save(?:z|z_compressed|txt|_npz|_to_disk|mat|AsTable)? *\(|tofile *\("
    r"|dump(?<!json\.dump)(?<!yaml\.dump) *\("
)
# A project's own helper, such as `save_features(df, path)`.
_SAVE_HELPER = regex(r"(?<!def )\b(?:save|write|export|store)_(?!model|fig|plot|check|weight|config|text|bytes)\w+\(")
# A script that fills a folder with pictures or sounds, and one that lists a folder. A folder's key ends in a slash.
_FILLING_WORDS = (
    "imwrite(",
    "imsave(",
    "save_img(",
    "save_image(",
    "save_to_dir=",
    "sf.write(",
    "write_wav(",
    ".crop(",
    "np.save(f",
)
_BARE_FIGURE = regex(r"""axis\(["']off["']\)\s+[\w.]*savefig\(""")
_LISTING_WORDS = ("listdir(", "glob(", "os.walk(", "Folder(", "from_directory(")
_FOLDER = regex(r"""["'/]([A-Za-z][\w-]*+)(?:/?["']|/[\w-]*+[*{%])""")
_LOAD = regex(rf"(?:read|scan)_(?:{_FORMATS}|table) *\(|\.(?:load|table) *\(|(?:loadtxt|genfromtxt|from_directory) *\(")
# A graph of nodes, in which any name may be that of a data set that one of them makes or reads.
_WIRES = regex(r"""outputs ?= ?\[?\s*["']""")
# Near one of these, a string without an extension can be the name of a data file.
_VERBS = ("save", "write", "dump", "export", "store", "load", "read", "scan", "open", "path", "file", "capture")
# In lower case. Each starts with fixed text, which makes its search many times faster than one for them all.
_HINTS = [
    regex(hint)
    for hint in (
        *_VERBS,
        rf"to_(?:{_FORMATS}|table)",
        "sink_",
        r"\.table",
        _WIRES.pattern,
        "genfromtxt",
        "from_directory",
        r"\.[a-z]\w{0,7}['\"]",
    )
]
_COMPUTED = regex(r"\{[^{}]*\}|%\d*[sd]")
_JSON_CONFIG = regex(r"""["']((?=[\w./-]*(?i:conf|cfg|param|setting|paths))[\w./-]+\.json)["']""")
# The last key of `cfg.paths.features`.
_SETTING = regex(r"(?i:cfg|conf|config|params|settings|paths|args|flags)(?:\.\w++)*\.(\w++)(?![.(])")
_EXTENSION = regex(r"\.[A-Za-z]\w{0,7}$")
# Settings, prose, pictures, and the weights of a network.
_NO_ROWS = tuple(
    ".yaml .yml .toml .ini .cfg .conf .log .md .html .py .jpg .jpeg .png .gif .svg .pdf .wav .mp3 .mp4 .onnx .ckpt"
    " .safetensors .pth.tar .pt.tar".split()
)


class Tables(msgspec.Struct, frozen=True, array_like=True, gc=False):
    saved: tuple[str, ...]  # named in a call that saves
    loaded: tuple[str, ...]  # named in a call that loads
    mentioned: tuple[str, ...]  # named elsewhere, such as in a constant
    saves_unnamed: bool  # it saves under a name that comes from somewhere else
    is_main: bool = False  # it has code that only runs as a script
    json_files: tuple[str, ...] = ()  # the paths that it names, which may be config files
    saves_json: bool = False  # it saves a table as JSON


def key_of(file_name: str) -> str:
    return file_name.replace("\\", "/").rstrip("/").rpartition("/")[2].partition(".")[0]


def holds_no_rows(file_name: str) -> bool:
    return file_name.lower().endswith(_NO_ROWS)


def find_tables(document: Document, modelled: Sequence[str]) -> Tables:
    # The other lines matter only in a file that builds names, and most lines of most files are other lines.
    hinted = [line for cell in document.cells for line in _hinted_lines(cell.python, modelled)]
    found = _find_in(hinted, modelled, (line.text for cell in document.cells for line in logical_lines(cell.python)))
    json_files = {name for line in hinted if ".json" in line for name in _JSON_CONFIG.findall(line)}
    is_main = any("__main__" in cell.python for cell in document.cells)
    found = _with_folders(found, "\n".join(cell.python for cell in document.cells))
    return msgspec.structs.replace(found, is_main=is_main, json_files=tuple(sorted(json_files)))


def _with_folders(found: Tables, python: str) -> Tables:
    fills = any(word in python for word in _FILLING_WORDS) or ("savefig(" in python and _BARE_FIGURE.search(python))
    lists = any(word in python for word in _LISTING_WORDS)
    keys = sorted({f"{name}/" for name in _FOLDER.findall(python)}) if fills or lists else []
    saved, loaded = (*found.saved, *(keys if fills else ())), (*found.loaded, *(keys if lists else ()))
    return msgspec.structs.replace(found, saved=saved, loaded=loaded)


def _hinted_lines(python: str, modelled: Sequence[str]) -> list[str]:
    """The logical lines that may save, load or name a data file."""
    lower = python.lower()
    searches = (*_HINTS, *(re.compile(re.escape(name.lower())) for name in modelled))
    offsets = sorted(match.start() for search in searches for match in search.finditer(lower))
    if not offsets:
        return []
    # Code out of an export's strings and comments has no offsets here, and `lower` can change a text's length.
    if len(lower) != len(python) or is_wrapped(python):
        return [line.text for line in logical_lines(python)]
    return [line for line in logical_lines_at(python, offsets) if not line.lstrip().startswith("#")]


def _has_verb(text: str) -> bool:
    lower = text.lower()
    return any(verb in lower for verb in _VERBS)


def _find_in(lines: Sequence[str], modelled: Sequence[str], every_line: Iterable[str]) -> Tables:
    saved: set[str] = set()
    loaded: set[str] = set()
    mentioned: set[str] = set()
    saves_unnamed = builds_names = False
    for text in lines:
        files, bare = _keys(text)
        is_computed = any("*" in key for key in files)
        builds_names |= is_computed
        files = [key for key in files if key.strip("*_-")]
        saves, loads = _SAVE.search(text), _LOAD.search(text)
        if _WIRES.search(text) and "node(" in text.lower():
            saved.update(bare)
            loaded.update(bare)
        if saves:
            saved.update(files or bare, _SETTING.findall(text))
        if loads:
            loaded.update(files or (*bare, *_SETTING.findall(text)))
        if not saves and not loads:
            mentioned.update(files)
        is_unnamed = (is_computed or not files) and (saves or _SAVE_HELPER.search(text))
        is_modelled = any(name in text for name in modelled)
        if is_unnamed or is_modelled:
            saves_unnamed = True
            mentioned.update(bare, files if is_modelled else ())
        elif bare and not (files and saves) and not loads and _has_verb(text):
            mentioned.update(bare)
    # Any word can then be the computed part of a name.
    for text in every_line if builds_names else ():
        files, bare = _keys(text)
        if bare and not (any(key.strip("*_-") for key in files) and (_SAVE.search(text) or _LOAD.search(text))):
            mentioned.update(bare)
    saves_json = any("to_json(" in text or "write_json(" in text for text in lines)
    return Tables(
        tuple(sorted(saved)), tuple(sorted(loaded)), tuple(sorted(mentioned)), saves_unnamed, saves_json=saves_json
    )


def _keys(text: str) -> tuple[list[str], list[str]]:
    """The keys of the literals that have a file extension, and of those that could still be a name."""
    files, bare = [], []
    for match in STRING_OR_COMMENT.finditer(text) if '"' in text or "'" in text else ():
        if match[0][0] != "#" and len(match[0]) < 300 and "\n" not in match[0]:
            literal = _COMPUTED.sub("*", match[0].strip("\"'"))
            key = key_of(literal)
            if text[max(match.start() - 4, 0) : match.start()].rstrip().endswith("+") and key == literal.split(".")[0]:
                key = "*" + key
            if _EXTENSION.search(literal):
                files.append(key or "*")
            elif key.strip("*_-") and " " not in key:
                bare.append(key)
    return files, bare


def matches(key: str, other: str) -> bool:
    if key.endswith("/") or other.endswith("/"):
        return key == other
    return key == other or ("*" in other and _fits(key, other)) or ("*" in key and _fits(other, key))


def _fits(key: str, pattern: str) -> bool:
    """`fnmatch` would compile each of a project's thousands of patterns, and take `[` and `?` for wildcards."""
    first, *middle, last = pattern.split("*")
    if not (key.endswith(last) and key.startswith(first)):
        return False
    start, end = len(first), len(key) - len(last)
    for piece in middle:
        if (found := key.find(piece, start, end)) < 0:
            return False
        start = found + len(piece)
    return start <= end


def overlap(keys: Collection[str], others: Collection[str]) -> bool:
    return any(key in others for key in keys) or any(
        matches(key, other)
        for one, two in ((keys, others), (others, keys))
        for key in one
        if "*" in key
        for other in two
    )
