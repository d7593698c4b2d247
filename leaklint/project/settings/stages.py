"""The stages of `dvc.yaml`: which script each runs, with which arguments, and what it reads and writes."""

import os
import shlex
from collections.abc import Iterator
from itertools import islice, product
from typing import Any, NamedTuple

from leaklint.patterns import regex
from leaklint.project.settings.files import ConfigFiles, up_to_root

_MOST_VARIANTS = 8  # of one `foreach` or `matrix`
_BETWEEN_COMMANDS = regex(r"&&|\|\||[;|\n]|\d?>")


class Stage(NamedTuple):
    arguments: list[str]
    reads: list[str]
    writes: list[str]


class Stages:
    def __init__(self, files: ConfigFiles) -> None:
        self._files = files
        self._commands: dict[str, list[tuple[str, Stage]]] = {}  # by folder; each with the folder that it runs in

    def of(self, script: str) -> list[Stage]:
        """The stages that run this script, from the pipelines in its folder and in those above it."""
        found = []
        for folder in up_to_root(self._files.root, script):
            if folder not in self._commands:
                self._commands[folder] = list(self._read(folder))
            for start, stage in self._commands[folder]:
                if (place := _place_of(script, start, stage.arguments)) is not None:
                    found.append(stage._replace(arguments=stage.arguments[place + 1 :]))
        return found

    def _read(self, folder: str) -> Iterator[tuple[str, Stage]]:
        if self._files.content(path := os.path.join(folder, "dvc.yaml")) is None:
            return
        from leaklint.project.settings.trees import interpolated, merged

        pipeline, variables = self._mapping(path), self._mapping(os.path.join(folder, "params.yaml"))
        for each in _listed(pipeline.get("vars")):
            named = self._mapping(os.path.join(folder, each.partition(":")[0])) if isinstance(each, str) else each
            variables = merged(variables, _as_mapping(named))
        for written in map(_as_mapping, _as_mapping(pipeline.get("stages")).values()):
            cases = interpolated({key: written.get(key) for key in ("foreach", "matrix")}, context=variables) or {}
            for variant in islice(_variants(cases), _MOST_VARIANTS):
                stage = _as_mapping(interpolated(written.get("do", written), context=variables | variant))
                start = os.path.join(folder, str(stage.get("wdir", "")))
                for words in _commands(stage.get("cmd")):
                    yield start, Stage(words, _paths(stage.get("deps")), _paths(stage.get("outs")))

    def _mapping(self, path: str) -> dict[Any, Any]:
        found = self._files.first([path], {".json": "json", ".toml": "toml"}.get(os.path.splitext(path)[1], "yaml"))
        return _as_mapping(found and found.tree)


def _as_mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _variants(cases: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if matrix := _as_mapping(cases.get("matrix")):
        return ({"item": dict(zip(matrix, each, strict=True))} for each in product(*map(_listed, matrix.values())))
    each = cases.get("foreach")
    pairs = each.items() if isinstance(each, dict) else enumerate(_listed(each))
    return ({} if item is None else {"key": key, "item": item} for key, item in pairs)


def _commands(given: Any) -> Iterator[list[str]]:
    for line in _listed(given):
        for command in _BETWEEN_COMMANDS.split(line.replace("\\\n", " ")) if isinstance(line, str) else ():
            try:
                yield shlex.split(command.replace("\\", "/"))
            except ValueError:
                continue


def _paths(listed: Any) -> list[str]:
    """An entry is a path, or a path with its options."""
    paths = (path for each in _listed(listed) for path in (each if isinstance(each, dict) else [each]))
    return [path for path in paths if isinstance(path, str)]


def _place_of(script: str, start: str, words: list[str]) -> int | None:
    """Where a command names the script as the one to run: `python src/train.py`, or `python -m src.train`."""
    for place, word in enumerate(words):
        if place and words[place - 1] == "-m":
            module = os.sep + word.replace(".", os.sep)
            return place if script.endswith((f"{module}.py", f"{module}{os.sep}__main__.py")) else None
        if word.endswith(".py"):
            return place if os.path.normpath(os.path.join(start, word)) == script else None
    return None
