"""The data files and modules that a script names only through its config, judged by the text of the config files."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from leaklint.patterns import regex
from leaklint.project.folders import Folders, Root
from leaklint.project.index import Index
from leaklint.project.settings.files import up_to_root
from leaklint.project.settings.stages import Stages
from leaklint.project.tables import Tables, key_of

MOST_FILES = 500  # the least nested ones
_READER = regex(r"(?:^| )(?:yaml|ruamel|toml|tomli|tomllib|tomlkit|hydra|omegaconf|box|dvc)\b")
_INSTANTIATES = regex(r"(?:^| )hydra\b")
_USUAL_FOLDERS = ("", "conf", "config", "configs")
_REFERENCE = regex(r"\$\{[^{}\n]*\}")
_FILE = regex(
    r"""(?:\b([\w-]++)["']?[ \t]*+[:=]|(?<!\S)-)[ \t]*+["']?+([\w*./\\:~-]*\.[A-Za-z]\w{0,7})(?=["'\s,}\]]|$)"""
)
_TARGET = regex(r"""_target_["']?:[ \t]*["']?([\w.]+)""")


class _Found(NamedTuple):
    files: dict[str, set[str]]  # the keys of data files, by the name of the setting that holds them
    targets: str
    stages: Stages | None


class Mentions:
    def __init__(self, folders: Folders, index: Index) -> None:
        self._folders, self._index = folders, index
        self._found = cache(self._find)
        self.tables = cache(self._tables)

    def imports(self, path: str) -> str:
        """As `Summary.imports`, with the classes that a config may have it instantiate."""
        own = self._index.summary(path).imports
        is_dynamic = "hydra" in own and _INSTANTIATES.search(own)
        return f"{own} {self._found(self._folders.root_of(path)).targets}".rstrip() if is_dynamic else own

    def _tables(self, path: str) -> Tables:
        own, found = self._index.tables(path), self._found(self._folders.root_of(path))
        stages = found.stages.of(path) if found.stages else []
        if not found.files and not stages:
            return own

        def keys(words: Iterable[str], paths: Iterable[str], settings: Iterable[str]) -> tuple[str, ...]:
            named = (key for word in settings for key in found.files.get(word, ()))
            return tuple(sorted({*words, *filter(None, map(key_of, paths)), *named}))

        passed = (
            word.rpartition("=")[2] for stage in stages for word in stage.arguments if word[:1] != "-" or "=" in word
        )
        return replace(
            own,
            saved=keys(own.saved, (each for stage in stages for each in stage.writes), own.saved),
            loaded=keys(own.loaded, (each for stage in stages for each in stage.reads), own.loaded),
            mentioned=keys(own.mentioned, passed, found.files if self._reads_config(path) else ()),
        )

    def _reads_config(self, path: str) -> bool:
        return bool(_READER.search(self._index.summary(path).imports) or self._index.tables(path).json_files)

    def _find(self, root: Root) -> _Found:
        files, members = self._index.config_files(root), self._folders.members(root)
        listed = self._folders.config_files(root)
        stages = Stages(files) if any(os.path.basename(path) == "dvc.yaml" for path in listed) else None
        readers = sorted(filter(self._reads_config, members))
        # The walk leaves JSON out, since data sets hold it by the million.
        guessed = {
            os.path.normpath(os.path.join(folder, inner, name))
            for path in readers
            for name in self._index.tables(path).json_files
            for folder in up_to_root(root.folder, path)
            for inner in _USUAL_FOLDERS
        }
        paths = sorted(listed, key=lambda path: (path.count(os.sep), path))[:MOST_FILES] if readers else []
        text = "\n".join((files.content(path) or b"").decode(errors="replace") for path in (*paths, *sorted(guessed)))
        named = defaultdict(set)
        for setting, value in _FILE.findall(_REFERENCE.sub("*", text)):
            if (key := key_of(value)).strip("*_-") and setting != "_target_":
                named[setting].add(key)
        return _Found(dict(named), " ".join(sorted(set(_TARGET.findall(text)))), stages)
