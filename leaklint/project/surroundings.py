"""The questions that the analysis of one program puts to its project, and their answers."""

import os

import msgspec

from leaklint.project.modules import Module
from leaklint.project.tables import overlap
from leaklint.project.workspace import Workspace


class Answers(msgspec.Struct, array_like=True):
    """A cached result holds only while these do."""

    starts: list[str] | None  # the program's functions that are worth running uncalled; None for any
    modules: dict[tuple[str, str, int], Module | None] = {}  # by name, importer and level
    writers: list[tuple[str, list[str]]] = []  # in the order of asking, on which they depend
    large_helpers: dict[tuple[str, str, str, int, int], bool] = {}  # by file, class, name, weight and depth


class Surroundings:
    """The files around one program."""

    def __init__(self, workspace: Workspace, entry: str) -> None:
        self.root = workspace.folders.root_of(entry)
        self.answers = Answers(workspace.graph.starts(entry) if workspace.index.outline(entry).definitions else None)
        self._workspace = workspace
        self._entry = entry
        self._readers = {entry}

    def would_give(self, old: Answers) -> bool:
        return (
            self.answers.starts == old.starts
            and all(self.module(*question) == answer for question, answer in old.modules.items())
            and all(self.is_large_helper(*question) == answer for question, answer in old.large_helpers.items())
            and all(self.writers(name) == answer for name, answer in old.writers)
        )

    def module(self, name: str, importer: str, level: int) -> Module | None:
        if (name, importer, level) not in self.answers.modules:
            found = self._workspace.modules.find(name, importer, level)
            # Without a root, the program's folder is the only thing that a module in a subfolder can count from.
            if not (found or level or self.root.is_marked or os.path.dirname(importer) == self.root.folder):
                found = self._workspace.modules.find(name, self._entry)
            self.answers.modules[name, importer, level] = found
        return self.answers.modules[name, importer, level]

    def is_large_helper(self, path: str, owner: str, name: str, weight: int, depth: int) -> bool:
        answer = self._workspace.graph.calls.is_large_helper(path, owner, name, weight, depth)
        self.answers.large_helpers[path, owner, name, weight, depth] = answer
        return answer

    def writers(self, file_name: str) -> list[str]:
        """Only other files that the graph also ties to this program, so that naming the writer leads here too."""
        graph = self._workspace.graph
        is_alone = self._workspace.folders.members(self.root) <= {self._entry}
        found = [
            path
            for path in (() if is_alone else graph.savers(self.root, file_name))
            if path != self._entry and any(overlap(graph.saved(path), graph.wanted(reader)) for reader in self._readers)
        ]
        self._readers.update(found)
        self.answers.writers.append((file_name, found))
        return found
