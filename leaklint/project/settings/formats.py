"""From the bytes of a config file to plain dicts, lists and scalars. `...` is a value that is not known."""

import json
import tomllib
from collections.abc import Iterator
from itertools import count
from typing import Any

MOST_VALUES = 20_000  # with aliases spelt out
MOST_DEPTH = 32
_MOST_JSON_ITEMS = 100
_SCALAR_TAGS = frozenset(f"tag:yaml.org,2002:{kind}" for kind in ("bool", "int", "float", "null"))


def parse(data: bytes, format: str) -> Any:
    """None for a file that is empty, invalid or past a limit."""
    try:
        text = data.decode("utf-8-sig")
        if format == "yaml":
            return _yaml(text)
        if format == "ini":
            return _plain(_ini(text), count(), 0)
        tree = _plain(tomllib.loads(text) if format == "toml" else json.loads(text), count(), 0)
    except (ValueError, RecursionError):
        return None
    return None if format == "json" and not (isinstance(tree, dict) and _holds_settings(tree)) else tree


def _holds_settings(tree: Any) -> bool:
    """JSON holds data sets too, which show by their records or their length."""
    if isinstance(tree, dict):
        return len(tree) <= _MOST_JSON_ITEMS and all(map(_holds_settings, tree.values()))
    items = tree if isinstance(tree, list) else ()
    return len(items) <= _MOST_JSON_ITEMS and not any(isinstance(item, dict | list) for item in items)


def check_limits(seen: Iterator[int], depth: int) -> None:
    if next(seen) > MOST_VALUES or depth > MOST_DEPTH:
        raise ValueError("past a limit")


def _plain(tree: Any, seen: Iterator[int], depth: int) -> Any:
    check_limits(seen, depth)
    if isinstance(tree, dict):
        return {key: _plain(value, seen, depth + 1) for key, value in tree.items()}
    if isinstance(tree, list):
        return [_plain(value, seen, depth + 1) for value in tree]
    return tree if tree in (None, ...) or isinstance(tree, int | float) else str(tree)


def _ini(text: str) -> Any:
    """Keys keep their spelling, which is how the program asks for them. A reference to another key is not known."""
    import configparser

    parser = configparser.RawConfigParser()
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error) from error
    return {name: {key: ... if "%(" in x or "${" in x else x for key, x in own.items()} for name, own in parser.items()}


def _yaml(text: str) -> Any:
    """It builds from the nodes itself, so that no tag makes an object and no alias grows past the limits."""
    import yaml  # type: ignore[import-untyped, unused-ignore]

    loader, seen, composed, depth = yaml.SafeLoader(""), count(), count(), 0

    class Shallow(yaml.SafeLoader):  # type: ignore[misc, unused-ignore]
        def compose_node(self, parent: Any, index: Any) -> Any:
            nonlocal depth
            check_limits(composed, depth := depth + 1)
            node = super().compose_node(parent, index)
            depth -= 1
            return node

    def build(node: Any, level: int) -> Any:
        check_limits(seen, level)
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag.replace("python/tuple", ""):
            return ...
        if isinstance(node, yaml.ScalarNode):
            return loader.construct_object(node) if node.tag in _SCALAR_TAGS and len(node.value) < 100 else node.value
        if isinstance(node, yaml.SequenceNode):
            return [build(each, level + 1) for each in node.value]
        pairs = [(build(key, level + 1), build(value, level + 1)) for key, value in node.value]
        own = {key: value for key, value in pairs if not isinstance(key, dict | list)}
        inherited = own.pop("<<", [])
        for base in inherited if isinstance(inherited, list) else [inherited]:
            own = base | own if isinstance(base, dict) else own
        return own

    try:
        top = yaml.compose(text, Shallow)
        return build(top, 0) if top else None
    except (yaml.YAMLError, LookupError):  # `!!bool maybe` gives a KeyError
        return None
