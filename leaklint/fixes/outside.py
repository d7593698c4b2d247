"""The files of the project that are no part of a run, but may count on what it defines or saves."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from leaklint.findings import Place
from leaklint.project.graph import closure
from leaklint.project.workspace import Workspace


class Outside:
    def __init__(self, workspace: Workspace, ran: Iterable[Path]) -> None:
        self._workspace, self._ran = workspace, set(map(str, ran))
        self.read: set[str] = set()  # the files that the answers depend on
        self._users, self._words = cache(self._find_users), cache(self._find_words)

    def uses(self, path: Path, name: str) -> Iterator[Place]:
        """Where a file that imports or runs this one has this name."""
        return (place for user in self._users(path) for place in self._words(user).get(name, ()))

    def line(self, place: Place) -> str:
        return self._workspace.index.document(place.path).line(place.line, place.cell)

    def takes_all(self, path: Path) -> bool:
        """Whether a file may get every variable of this one."""
        return any(self._has(user, r"import \*|%run|exec\(") for user in self._users(path))

    def reads(self, path: Path, data_file: str) -> bool:
        """Whether another file of its project names a file that this one saves."""
        return any(self._has(each, re.escape(Path(data_file).name)) for each in self._members(path))

    def imported_code_has(self, pattern: str) -> bool:
        """The analyzer runs an imported module only once something is taken from it."""
        return any(self._has(each, pattern) for each in closure(self._ran, self._workspace.graph.imports) - self._ran)

    def _find_users(self, path: Path) -> list[str]:
        beside = (each for each in self._members(path) if Path(each).parent == path.parent)
        runners = [each for each in beside if self._has(each, rf"""["'/]{re.escape(path.name)}["']""")]
        return sorted(closure([str(path), *runners], self._workspace.graph.importers) - self._ran)

    def _members(self, path: Path) -> set[str]:
        folders = self._workspace.folders
        return set(folders.members(folders.root_of(str(path)))) - self._ran

    def _has(self, path: str, pattern: str) -> bool:
        found = any(re.search(pattern, cell.text) for cell in self._workspace.index.document(path).cells)
        self.read.update([path] if found else [])
        return found

    def _find_words(self, path: str) -> dict[str, list[Place]]:
        self.read.add(path)
        words: dict[str, list[Place]] = {}
        for cell in self._workspace.index.document(path).cells:
            for number, line in enumerate(cell.lines, 1):
                for word in set(re.findall(r"\w+", line)):
                    words.setdefault(word, []).append(Place(path, number, 1, number, len(line) + 1, cell.number))
        return words
