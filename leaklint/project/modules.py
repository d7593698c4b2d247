"""Find the project file that an import names."""

import os
from functools import cache
from typing import NamedTuple

from leaklint.project.folders import Folders, Root
from leaklint.project.index import Index
from leaklint.project.settings.layout import Layout
from leaklint.project.vocabulary import is_installed
from leaklint.sources import runs


class Module(NamedTuple):
    path: str
    is_folder: bool = False  # a package without `__init__.py`

    @property
    def folder(self) -> str | None:
        """That of a package."""
        folder, name = os.path.split(self.path)
        return self.path if self.is_folder else folder if name == "__init__.py" else None


class Modules:
    def __init__(self, folders: Folders, index: Index) -> None:
        self._folders = folders
        self._index = index
        self.layout = Layout(folders)
        self._importer = cache(self._describe_importer)
        self._search_path = cache(self._find_search_path)
        self._bases = cache(self._find_bases)
        self._candidates = cache(self._find_candidates)
        self._chain = cache(self._find_chain)

    def find(self, name: str, importer: str, level: int = 0) -> Module | None:
        folder, added, root = self._importer(importer)
        if name.startswith(runs.PACKAGE) and (target := runs.target(name)):
            path = runs.locate(target, self._search_path(folder, ()), self._folders.is_file)
            return Module(path) if path and self._root_of(Module(path)) == root else None
        bases = self._bases(folder, added, name.partition(".")[0], level)
        for module in self._candidates(name, bases, level > 0, root):
            # `import lightgbm` in `lightgbm.py` means the library.
            if module.path != importer or level or importer.endswith("__init__.py"):
                return module
        return None

    def files_along(self, dotted: str, importer: str) -> tuple[str, ...]:
        """The files of `a`, `a.b` and `a.b.c`, as far as they exist. A relative name starts with dots."""
        name = dotted.lstrip(".")
        level = len(dotted) - len(name)
        folder, added, root = self._importer(importer)
        bases = self._bases(folder, added, name.partition(".")[0], level)
        files = self._chain(name, bases, level > 0, root) if bases else ()
        if importer in files or name.startswith(runs.PACKAGE):
            modules = (self.find(prefix, importer, level) for prefix in _prefixes(name, level > 0))
            return tuple(module.path for module in modules if module and not module.is_folder)
        return files

    def _describe_importer(self, path: str) -> tuple[str, tuple[str, ...], Root | None]:
        root = self._folders.root_of(path)
        return os.path.dirname(path), self._index.summary(path).search_folders, root if root.is_marked else None

    def _find_chain(self, name: str, bases: tuple[str, ...], is_relative: bool, root: Root | None) -> tuple[str, ...]:
        found = (self._candidates(prefix, bases, is_relative, root) for prefix in _prefixes(name, is_relative))
        return tuple(modules[0].path for modules in found if modules and not modules[0].is_folder)

    def _find_bases(self, folder: str, added: tuple[str, ...], first: str, level: int) -> tuple[str, ...]:
        """The folders in which a name that starts with `first` can lie. Most importers share the answer."""
        if level:
            return (os.path.normpath(os.path.join(folder, *[os.pardir] * (level - 1))),)
        names = self._folders.names
        return tuple(
            base
            for base in self._search_path(folder, added)
            if not names(base).isdisjoint((first, f"{first}.py"))
            # An installed package's neighbours are libraries.
            and (not base.endswith("-packages") or f"{folder}{os.sep}".startswith(os.path.join(base, first, "")))
        )

    def _find_candidates(self, name: str, bases: tuple[str, ...], is_relative: bool, root: Root | None) -> list[Module]:
        found = filter(None, (self._find_in(base, name, is_relative) for base in bases))
        roots = {root, *(self.layout.shared_roots(root) if root else ())}
        return sorted((module for module in found if self._root_of(module) in roots), key=lambda each: each.is_folder)

    def _root_of(self, module: Module) -> Root | None:
        root = self._folders.root_at(module.path) if module.is_folder else self._folders.root_of(module.path)
        return root if root.is_marked else None

    def _find_search_path(self, folder: str, added: tuple[str, ...]) -> tuple[str, ...]:
        root = self._folders.root_at(folder)
        bases = [folder]
        while (parent := os.path.dirname(bases[-1])) != bases[-1] and (
            bases[-1] != root.folder if root.is_marked else self._is_package(bases[-1])
        ):
            bases.append(parent)
        above = bases if root.is_marked else [*bases, parent]
        extra = [os.path.join(base, *name.split("/")) for name in added for base in above]
        # A root that is itself a package is imported under its own name.
        outside = [parent] if self._is_package(bases[-1]) else []
        return (*bases, *extra, os.path.join(bases[-1], "src"), *self.layout.source_folders(root), *outside)

    def _is_package(self, folder: str) -> bool:
        return "__init__.py" in self._folders.names(folder)

    def _find_in(self, base: str, name: str, is_relative: bool) -> Module | None:
        names = self._folders.names
        *packages, last = name.split(".")
        first = packages[0] if packages else last
        if not is_relative and is_installed(first) and self._is_package(base):
            return None
        for package in packages:
            if package not in names(base):
                return None
            base = os.path.join(base, package)
        folder = os.path.join(base, last) if last else base
        inside = names(folder) if not last or last in names(base) else frozenset()
        if "__init__.py" in inside and self._folders.is_file(path := os.path.join(folder, "__init__.py")):
            return Module(path)
        if last and f"{last}.py" in names(base) and self._folders.is_file(f"{folder}.py"):
            return Module(f"{folder}.py")
        # An installed package wins over a plain folder, such as `datasets/` or `xgboost/` with results in it.
        if not is_relative and (is_installed(first) or (name == "datasets" and not _has_python(inside))):
            return None
        return Module(folder, True) if inside else None


def _prefixes(name: str, is_relative: bool) -> list[str]:
    parts = name.split(".") if name else []
    return [".".join(parts[:count]) for count in range(0 if is_relative else 1, len(parts) + 1)]


def _has_python(names: frozenset[str]) -> bool:
    return any(name.endswith(".py") for name in names)
