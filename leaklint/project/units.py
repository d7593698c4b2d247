"""What the names in a definition stand for: functions, classes and variables, followed through the imports."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from leaklint.project.folders import Folders
from leaklint.project.index import Index
from leaklint.project.modules import Module, Modules
from leaklint.project.outline import Definition, Import

# An attribute of such a name nearly always belongs to a builtin.
COMMON_METHODS = frozenset(f".{name}" for kind in (str, list, dict, set) for name in dir(kind))


class Unit:
    """A function, a class, or the rest of a module, which also stands for the module's variables."""

    __slots__ = ("definitions", "is_class", "path")

    def __init__(self, path: str) -> None:
        self.path = path
        self.definitions: list[Definition] = []  # none for a file that has no outline; a class's own code comes last
        self.is_class = False


class Units:
    def __init__(self, folders: Folders, index: Index, modules: Modules, counts: Callable[[str], bool]) -> None:
        """A file for which `counts` is false is not outlined, and defines nothing."""
        self._folders = folders
        self._index = index
        self._modules = modules
        self._counts = counts
        self.of_file = cache(self._find_units)
        self.targets = cache(self._find_targets)
        self.lineage = cache(self._find_lineage)
        self._lookup = cache(lambda path, name: tuple(self._meanings(path, name, set())))
        self._member = cache(lambda module, name: tuple(self._members(module, name, set())))
        self._offered = cache(self._find_offered)
        self._starred = cache(self._group_starred)

    def _find_units(self, path: str) -> dict[str, Unit]:
        units: defaultdict[str, Unit] = defaultdict(lambda: Unit(path), {"": Unit(path)})
        for each in self._index.outline(path).definitions:
            unit = units[each.owner or each.name]
            unit.definitions.append(each)
            unit.is_class |= bool(each.owner)
        return dict(units)

    def _find_targets(self, unit: Unit) -> list[list[Unit]]:
        """For each of its definitions, the units that it names."""
        return [self._named_by(unit.path, each) for each in unit.definitions]

    def _find_lineage(self, unit: Unit) -> list[Unit]:
        """A class, and the classes that its own code names: its bases among them."""
        found = [unit] if unit.is_class else []
        for each in found:
            found += (base for base in self.targets(each)[-1] if base.is_class and base not in found)
        return found

    def _named_by(self, path: str, definition: Definition) -> list[Unit]:
        found = list({each: None for name in definition.names for each in self._lookup(path, name)})
        for each in found:
            if isinstance(each, Module):
                used, offered = definition.attributes.replace(".", "").split(), self._offered(each)
                for name in used if offered is None else filter(offered.__contains__, used):
                    found += (member for member in self._member(each, name) if member not in found)
        return [each for each in found if isinstance(each, Unit)]

    def _meanings(self, path: str, name: str, seen: set[tuple[str, str]]) -> Iterator[Unit | Module]:
        """All that a name can be in a file."""
        if (path, name) in seen or not self._counts(path):
            return
        seen.add((path, name))
        outline, units = self._index.outline(path), self.of_file(path)
        if name in units:
            yield units[name]
        if name in outline.variables or not outline.definitions:
            yield units[""]
        for source in outline.imports.get(name, ()):
            if module := self._source(source, path):
                yield from self._members(module, source.name, seen) if source.name else (module,)
        if "*" in outline.imports:
            starred = self._starred(path)
            for module in (*starred.get(name, ()), *starred.get("*", ())):
                yield from self._members(module, name, seen)

    def _group_starred(self, path: str) -> dict[str, list[Module]]:
        """The modules of a file's star imports, by each name that they offer. `*` has those that may offer any."""
        modules = defaultdict(list)
        for source in self._index.outline(path).imports["*"]:
            if module := self._source(source, path):
                for name in ("*",) if (offered := self._offered(module)) is None else offered - {"*"}:
                    modules[name].append(module)
        return modules

    def _members(self, module: Module, name: str, seen: set[tuple[str, str]]) -> Iterator[Unit | Module]:
        if not module.is_folder:
            yield from self._meanings(module.path, name, seen)
        if (folder := module.folder) and (inner := self._modules.find(name, f"{folder}{os.sep}__init__.py", 1)):
            yield inner

    def _source(self, source: Import, importer: str) -> Module | None:
        return self._modules.find(source.module, importer, source.level)

    def _find_offered(self, module: Module) -> frozenset[str] | None:
        """The names that a module may have. None if it may have any."""
        names: set[str] = set()
        modules, seen = [module], {module}
        for each in modules:
            if folder := each.folder:
                names.update(name.removesuffix(".py") for name in self._folders.names(folder))
            if not each.is_folder and self._counts(each.path):
                outline = self._index.outline(each.path)
                if not outline.definitions:
                    return None
                names.update(self.of_file(each.path), outline.variables, outline.imports)
                starred = (self._source(source, each.path) for source in outline.imports.get("*", ()))
                modules += (new := [other for other in starred if other and other not in seen])
                seen.update(new)
        return frozenset(names)
