"""The `[tool.leaklint]` table, and the choice of rules."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec

from leaklint.catalog import RULES, UNCHECKED_CODES
from leaklint.errors import UsageError
from leaklint.findings import SEVERITIES, Severity


class DeclaredColumns(msgspec.Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    """What a project declares about the columns of one data set, or of any table in which its code names them."""

    time_columns: tuple[str, ...] = ()
    group_columns: tuple[str, ...] = ()
    post_outcome_columns: tuple[str, ...] = ()
    known_ahead_columns: tuple[str, ...] = ()


class Config(DeclaredColumns, frozen=True):
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    per_file_ignores: dict[str, tuple[str, ...]] = {}
    baseline: str | None = None
    exclude: tuple[str, ...] = ()
    source_roots: tuple[str, ...] = ()
    fail_on: Severity = "warning"
    data: dict[str, DeclaredColumns] = {}
    models: dict[str, dict[str, object]] = {}

    def enabled_codes(self, select: Sequence[str] | None = None, ignore: Sequence[str] = ()) -> frozenset[str]:
        """The rules in force. A `select` given here replaces the config's whole choice; `ignore` adds to it."""
        ignored = _expand(self.ignore, "ignore")
        if select is not None:
            chosen = _expand(select, "select") | (UNCHECKED_CODES - ignored)
        else:
            chosen = _expand(("LK",) if self.select is None else self.select, "select")
            chosen = (chosen | _expand(self.extend_select, "extend-select") | UNCHECKED_CODES) - ignored
        return frozenset(chosen - _expand(ignore, "ignore"))

    def codes_ignored_by_pattern(self) -> dict[str, set[str]]:
        return {pattern: _expand(codes, "per-file-ignores") for pattern, codes in self.per_file_ignores.items()}


def _expand(selectors: Sequence[str], option: str) -> set[str]:
    return {code for selector in selectors for code in _codes_of(selector, option)}


@cache
def _codes_of(selector: str, option: str) -> list[str]:
    prefix = selector.strip().upper()
    matches = [rule for rule in RULES.values() if prefix and rule.code.startswith(prefix)]
    if not matches:
        raise UsageError(f"unknown rule code {selector!r} in {option}; `leaklint explain` lists the rules")
    return [
        rule.code
        for rule in matches
        if rule.code == prefix or (rule.code not in UNCHECKED_CODES if "ignore" in option else rule.on_by_default)
    ]


def load_config(root: Path) -> Config:
    """The config in the root's `pyproject.toml`, or the defaults."""
    path = root / "pyproject.toml"
    try:
        data = path.read_bytes() if path.is_file() else b""
        # Another tool's broken table is not ours to refuse.
        if b"leaklint" not in data.replace(b"\0", b""):
            return Config()
        import tomllib

        tool = tomllib.loads(data.decode("utf-8-sig")).get("tool")
        table = tool.get("leaklint", {}) if isinstance(tool, dict) else {}
        _refuse_unknown_keys(table)
        if isinstance(table, dict) and table.get("fail-on", "error") not in SEVERITIES:
            raise UsageError(f"tool.leaklint.fail-on is {table['fail-on']!r}; it takes 'note', 'warning' or 'error'")
        config = msgspec.convert(table, Config)
        config.enabled_codes()
        for key, patterns in (("exclude", config.exclude), ("per-file-ignores", config.codes_ignored_by_pattern())):
            for pattern in patterns:
                if not pattern.strip() or pattern.startswith("!"):
                    raise UsageError(f"{key} cannot take the pattern {pattern!r}")
        if config.models:
            from leaklint.models import validate

            validate(config.models)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except (ValueError, msgspec.ValidationError, UsageError) as error:
        raise UsageError(f"{path}: {str(error).replace('`$', '`tool.leaklint')}") from error
    return config


def _refuse_unknown_keys(table: object) -> None:
    known = Config.__struct_encode_fields__
    for key in table if isinstance(table, dict) else ():
        if key not in known:
            import difflib

            close = difflib.get_close_matches(key, known, n=1)
            advice = f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(known)}"
            raise UsageError(f"unknown key {key!r} in [tool.leaklint]; {advice}")
