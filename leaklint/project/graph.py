"""How the files of a project reach each other: by imports, and by data files that one saves and another loads."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from functools import cache

from leaklint.patterns import regex
from leaklint.project.callees import Calls
from leaklint.project.folders import Folders, Root
from leaklint.project.index import Index
from leaklint.project.modules import Modules
from leaklint.project.reach import Reach
from leaklint.project.settings.mentions import Mentions
from leaklint.project.summary import Evidence
from leaklint.project.tables import Tables, holds_no_rows, key_of, matches, overlap
from leaklint.project.units import Units
from leaklint.sources import runs

_MANY_FILES = 50
# The name alone is not enough: in research code `test_model.py` is the script that scores.
_UNIT_TEST = regex(r"/tests/(?:.*/)?test_[^/]*\.py$")


class Graph:
    """Every answer is worked out when first asked for, so that one file in a large project stays cheap."""

    def __init__(self, folders: Folders, index: Index, modules: Modules) -> None:
        self._folders = folders
        self._index = index
        self._modules = modules
        self._mentions = Mentions(folders, index)
        self._reaches: dict[str, bool] = {}
        self.imports = cache(self._imports)
        self.importers = cache(self._importers)
        self.saved = cache(self._saved)
        self.wanted = cache(self._wanted)
        self.savers = cache(self._savers)
        self._mentioning = cache(self._find_mentioning)
        self.starts = cache(self._starts)
        self.calls = Calls(Units(folders, index, modules, lambda _: True))
        self._reach = Reach(Units(folders, index, modules, self._has_evidence))
        self._has_entries = cache(self._find_any_entry)
        self._by_imported_word = cache(self._group_by_imported_word)
        self._by_table = cache(self._group_by_table)

    def candidates(self, root: Root, named: Mapping[Root, Set[str]]) -> list[str]:
        """The files that may be programs with a finding in a named file of `root`, judged without their outlines."""
        files = set(named[root])
        dependents = self._modules.layout.dependents(root)
        if all(self._folders.members(each) <= named.get(each, frozenset()) for each in (root, *dependents)):
            return sorted(filter(self._has_evidence, files.union(*map(self._folders.members, dependents))))
        if not dependents and not self._has_entries(root):
            return sorted(filter(self._has_evidence, files))
        keys: set[str] = set()
        new = set(files)
        while new:
            files |= (new := closure(new, self.importers))
            # Where most files import it, the search for data files costs more than the programs that it can rule out.
            members = self._folders.members(root)
            if not dependents and len(files) > max(_MANY_FILES, len(members) // 2):
                files |= members
                break
            new_keys = set().union(*map(self.saved, new)) - keys
            keys |= new_keys
            new = (
                set().union(*(self._mentioning(x, key, False) for key in new_keys for x in (root, *dependents))) - files
            )
        return sorted(filter(self._has_evidence, files))

    def is_entry(self, path: str) -> bool:
        """Whether this file is a program: it may reach an evaluation."""
        return self.starts(path) is not None

    def _starts(self, path: str) -> list[str] | None:
        """The functions that are worth running though nothing calls them. None if the file is no program."""
        if not self._has_evidence(path):
            return None
        outline = self._index.outline(path)
        if not outline.is_script:
            return self._reach.starts(path)
        # What a script or its commands run is often picked by a name that only a config or a registry holds.
        commands = {each.name for each in outline.definitions if each.is_command and each.names}
        may_start = any(each.name for each in outline.definitions)
        return sorted(commands.union(self._reach.starts(path) or () if may_start else ()))

    def _has_evidence(self, path: str) -> bool:
        """Whether this file may hold ML code, or import that of another."""
        return self._index.summary(path).evidence > Evidence.NONE or self._reaches_ml(path)

    def _reaches_ml(self, path: str) -> bool:
        if path not in self._reaches:
            seen, queue = {path}, [path]
            for file in queue:
                if self._reaches.get(file) or self._index.summary(file).evidence == Evidence.STRONG:
                    self._reaches[path] = True
                    return True
                if file not in self._reaches:
                    queue += (new := [other for other in self._sources(file) if other not in seen])
                    seen.update(new)
            self._reaches.update(dict.fromkeys(seen, False))
        return self._reaches[path]

    def _find_any_entry(self, root: Root) -> bool:
        members = self._folders.members(root)
        return any(self._index.summary(path).evidence for path in members) or any(map(self._has_evidence, members))

    def _imports(self, path: str) -> frozenset[str]:
        """Every file that the imports run: `import a.b` runs `a` too."""
        return frozenset(file for chain in self._chains(path) for file in chain if file != path)

    def _sources(self, path: str) -> set[str]:
        """The files whose names this one takes. The packages on the way to them often import everything."""
        return {chain[-1] for chain in self._chains(path) if chain}

    def _chains(self, path: str) -> list[tuple[str, ...]]:
        listed = self._mentions.imports(path).split()
        return [self._modules.files_along(dotted, path) for each in listed for dotted in self._spelt_out(each, path)]

    def _spelt_out(self, dotted: str, importer: str) -> list[str]:
        if not dotted.endswith(".*"):
            return [dotted]
        found = self._modules.find(package := dotted.removesuffix(".*"), importer)
        names = self._folders.names(folder) if found and (folder := found.folder) else ()
        return sorted(f"{package}.{stem}" for name in names if (stem := name.removesuffix(".py")).isidentifier())

    def _importers(self, path: str) -> list[str]:
        folder, name = os.path.split(path)
        outer, word = os.path.split(folder if name == "__init__.py" else path.removesuffix(".py"))
        groups = self._by_imported_word(self._folders.root_of(path))
        # Many packages have a `utils`, and ruling out the others by their spelling is cheaper than resolving them.
        spellings = (f"{os.path.basename(outer)}.{word}", f" {word}", f" .{word}", f"..{word}")
        candidates = [
            other
            for other in groups.get(word, ())
            if any(map(f" {self._mentions.imports(other)}".__contains__, spellings))
        ]
        candidates += (*groups.get(runs.PACKAGE, ()), *groups.get("*", ()))
        if name == "__init__.py":
            candidates += groups.get("", ())
        return [other for other in candidates if path in self.imports(other)]

    def _group_by_imported_word(self, root: Root) -> dict[str, list[str]]:
        """A relative import counts under the empty word, since it reaches an `__init__.py` without naming it."""
        groups = defaultdict(list)
        for path in self._folders.members(root).union(
            *map(self._folders.members, self._modules.layout.dependents(root))
        ):
            for word in set(self._mentions.imports(path).replace(" ", ".").split(".")):
                groups[word].append(path)
        return groups

    def _saved(self, path: str) -> frozenset[str]:
        """The keys of the data files that running this file may save."""
        own = self._mentions.tables(path)
        if not (own.is_main or own.saves_unnamed or own.mentioned):
            return frozenset(own.saved)
        program = self._tables_run_by(path)
        # It may hand a name to a helper that saves.
        is_open = any(tables.saves_unnamed for tables in program)
        saving = program if own.is_main else [own]
        naming = program if own.is_main or own.saves_unnamed else [own]
        return frozenset().union(*(each.saved for each in saving), *(each.mentioned for each in naming if is_open))

    def _wanted(self, path: str) -> frozenset[str]:
        """The keys of the data files that running this file may load."""
        return frozenset(key for tables in self._tables_run_by(path) for key in (*tables.loaded, *tables.mentioned))

    def _tables_run_by(self, path: str) -> list[Tables]:
        return list(map(self._mentions.tables, closure([path], self.imports)))

    def _savers(self, root: Root, file_name: str) -> list[str]:
        if file_name.endswith("/"):
            return sorted(self._mentioning(root, file_name, True))
        keys = [key_of(file_name)]
        if holds_no_rows(file_name):
            return []
        candidates = closure(self._mentioning(root, keys[0], True), self.importers)
        if file_name.endswith(".json"):
            # Most such files are settings, so the writer has to show that it saves a table that way.
            candidates = {path for path in candidates if self._index.tables(path).saves_json}

        def likeliest_first(path: str) -> tuple[bool | str, ...]:
            own = self._mentions.tables(path)
            helpers = self._tables_run_by(path) if own.is_main else ()
            signs = (
                overlap(keys, own.saved),
                not overlap(keys, own.loaded),
                any(overlap(keys, each.saved) for each in helpers),
                overlap(keys, self._index.tables(path).mentioned),
                own.saves_unnamed,
            )
            return *(not each for each in signs), path

        def may_name_it(path: str) -> bool:
            own = self._mentions.tables(path)
            return own.is_main or own.saves_unnamed or overlap(keys, (*own.saved, *own.mentioned))

        # The cheapest test comes first: `saved` reads all that a file imports.
        found = (x for x in candidates if may_name_it(x) and self._can_save(x) and overlap(keys, self.saved(x)))
        return sorted(found, key=likeliest_first)

    def _can_save(self, path: str) -> bool:
        """Whether running this file can get as far as a call that saves. What a unit test saves is for itself."""
        if _UNIT_TEST.search(path.removeprefix(self._folders.root_of(path).folder).replace(os.sep, "/")):
            return False
        return self._index.outline(path).is_script or self.calls.has_saving_command(path)

    def _find_mentioning(self, root: Root, key: str, saving: bool) -> set[str]:
        exact, patterns = self._by_table(root, saving)
        found = set(exact.get(key, ()))
        for groups in (exact, patterns) if "*" in key else (patterns,):
            found.update(path for other, paths in groups.items() if matches(key, other) for path in paths)
        return found

    def _group_by_table(self, root: Root, saving: bool) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        exact, patterns = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        for path in self._folders.members(root):
            tables = self._mentions.tables(path)
            for key in (*(tables.saved if saving else tables.loaded), *tables.mentioned):
                (patterns if "*" in key else exact)[key].append(path)
        return exact, patterns


def closure(start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    seen = new = set(start)
    while new := set().union(*map(step, new)) - seen:
        seen |= new
    return seen
