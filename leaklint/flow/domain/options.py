"""Values that are set outside the code: on the command line, in the environment, or in a config file out of sight."""

from __future__ import annotations

import re
from collections.abc import Hashable

from leaklint.flow.domain.data import Unknown, symbol_of, unknown
from leaklint.flow.domain.values import Const, Map, Seq, Value, is_given, text_of
from leaklint.models import names

_UNFIT = re.compile(r"[<>/\\\0]")  # for a placeholder
_LONGEST_KEY = 200


class Option(Value):
    """A command-line option, as it is declared."""

    def __init__(self, key: str, flags: list[str], default: Value | None, values: str = "one") -> None:
        self.key, self.flags, self.default = key, flags, default
        self.values = values  # how many words it takes: "none", "one" or "several"


class Namespace(Map):
    """Parsed options. What walks through dicts passes it by, so it never counts as a table."""


def key_in(parent: str, key: Hashable) -> str:
    """`parent` is `origin: ` or `origin: dotted.key`."""
    own = _UNFIT.sub("-", str(key))
    return f"{parent}{'' if parent.endswith(' ') else '.'}{own}"[:_LONGEST_KEY]


def origin(name: str) -> str:
    return _UNFIT.sub("-", name.replace(":", "-")) + ": "


def last_key(setting: str) -> str:
    return setting.partition(": ")[2].rpartition(".")[2]


def names_a_column(value: Value) -> bool:
    return text_of(value) is not None and names.matches("column-settings", last_key(value.setting))


def placeholder(setting: str) -> Const:
    """The setting as a text."""
    made = Const(f"<{setting}>")
    made.setting, made.symbol = setting, symbol_of(setting)
    return made


def is_placeholder(value: Value) -> bool:
    return bool(value.setting) and text_of(value) == f"<{value.setting}>"


def unset(setting: str) -> Value:
    """A setting whose value is unknown. It is equal to itself wherever it is read."""
    if names.matches("column-settings", last_key(setting)):
        return placeholder(setting)
    # Two scripts that are given `--seed` are given the same one.
    key = setting.partition(": ")[2]
    made = unknown(last_key(setting) or None).known_as("setting", key if key[:1].isalpha() else setting)
    made.setting = setting
    return made


def overridable(default: Value | None, setting: str) -> Value:
    """It names a path, a column or a size as its default does, and decides no branch."""
    if isinstance(default, Seq) and default.items:
        items = (overridable(item, key_in(setting, index)) for index, item in enumerate(default.items))
        return Seq(tuple(items), default.open)
    if not isinstance(default, Const):
        is_blank = isinstance(default, Seq) or (isinstance(default, Unknown) and not default.setting)
        return unset(setting) if not default or is_blank else default
    if not is_given(default) or isinstance(default.value, bool) or default.value in ("", ...):
        return unset(setting)
    made = default.copy()
    made.setting, made.symbol, made.switch = setting, symbol_of(setting), None
    return made


def setting_in(owner: Value, key: Hashable) -> Value | None:
    """`owner.key` or `owner[key]`, if `owner` holds settings and this one is not known."""
    if not owner.setting or not isinstance(key, str | int):
        return None
    if isinstance(owner, Map):
        return None if key in owner.entries else unset(key_in(owner.setting, key))
    if isinstance(owner, Const):
        return unset(key_in(owner.setting, key)) if is_placeholder(owner) else None
    columns = getattr(owner, "columns", None)
    return None if columns and key in columns.named else unset(key_in(owner.setting, key))


def with_fallback(given: Value, fallback: Value) -> Value | None:
    """In `args.data or "data.csv"`, the text is the option's default."""
    is_unset = given.setting and (not isinstance(given, Const | Map) or is_placeholder(given))
    return overridable(fallback, given.setting) if is_unset and text_of(fallback) else None


def as_default(value: Value) -> Value:
    """The texts in it as if no run overrode them."""
    if isinstance(value, Seq) and any(item.setting for item in value.items):
        return Seq(tuple(as_default(item) if isinstance(item, Const) else item for item in value.items), value.open)
    return Const(text_of(value)) if text_of(value) is not None and not is_placeholder(value) else value


def computed(value: object, *sources: Const) -> Const:
    """A constant that is no more fixed than those that it comes from."""
    made = Const(value)
    for source in sources:
        made.switch = made.switch or source.switch
        made.symbol = symbol_of(made.symbol, source.symbol, value) if source.symbol else made.symbol
    return made
