"""What a rewrite may count on of library calls, as `libraries.toml` lists it."""

import tomllib
from enum import Flag, auto
from pathlib import Path
from typing import NamedTuple


class Change(Flag):
    """How a value differs after a rewrite."""

    NUMBERS = auto()
    RANGE = auto()  # it may leave the bounds that it had
    COLUMNS = auto()  # other columns are picked
    WIDTH = auto()
    ROWS = auto()  # it has other rows, and maybe more or fewer
    ORDER = auto()  # it is no longer shuffled
    STATISTIC = auto()  # it is a figure that no longer describes every row
    FOLDS = auto()  # it holds the positions of other folds
    KEYS = auto()  # the names of the settings in it get a prefix
    BASIS = auto()  # its columns mean something else in each fold
    CHOICE = auto()  # it is the outcome of a test, or a list of what passed one, and may come out otherwise
    DIRECT = auto()  # its numbers come from the step, and not through a model, whose results every fix changes
    NOVEL = auto()  # it has values that no row had, and that are others now
    SUMMARY = auto()  # it is such a figure or a table of them, and has not been applied to rows
    UNITS = auto()  # it is scaled by other figures
    TARGET = auto()  # it is a model of labels that are
    AXES = auto()  # its columns are other mixes of the inputs
    LOG = auto()  # it is the record of a training, which now watches other rows than the test rows
    RANKS = auto()  # it lists columns in the order of such numbers


NOTHING = Change(0)
ROWS = Change.ROWS | Change.ORDER
LAYOUT = Change.COLUMNS | Change.WIDTH | Change.BASIS
LEARNED = Change.NUMBERS | Change.DIRECT


def changes(words: str) -> Change:
    return Change(sum(Change[word.upper()].value for word in words.split()))


def _with_units(ends: Change) -> Change:
    return ends | Change.UNITS | Change.NOVEL if ends & Change.NUMBERS else ends


class Operation(NamedTuple):
    bears: Change = NOTHING
    ends: Change = NOTHING
    rows: bool = False
    order: bool = False
    keeps: bool = False
    gives: str = ""
    keyed: bool = False


class Transformer(NamedTuple):
    changes: Change
    counted_by: str
    cross_fits: bool
    settings: tuple[str, ...]


_FILE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
OPERATIONS = {
    name: Operation(
        changes(entry.get("bears", "")) | Change.DIRECT,
        _with_units(changes(entry.get("ends", ""))),
        **{key: entry[key] for key in entry.keys() - {"names", "bears", "ends"}},
    )
    for entry in _FILE["operation"]
    for name in entry["names"].split()
}
TRANSFORMERS = {
    name: Transformer(
        changes(entry.get("changes", "")),
        entry.get("counted_by", ""),
        "cross_fits" in entry,
        (*entry.get("settings", "").split(), "random_state", "n_jobs", "verbose"),
    )
    for entry in _FILE["transformer"]
    for name in entry["names"].split()
}
LISTS: dict[str, tuple[str, ...]] = {key: tuple(words.split()) for key, words in _FILE["lists"].items()}
SCALING_FUNCTIONS: dict[str, str] = _FILE["scaling_functions"]


def operation(name: str) -> Operation | None:
    return OPERATIONS.get(name) or OPERATIONS.get(f"{name.partition('.')[0]}.*")
