"""One consistent view of the user's files."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

from leaklint.cache import Cache
from leaklint.project.folders import Folders, Root
from leaklint.project.graph import Graph
from leaklint.project.index import Conclusions, Index
from leaklint.project.kept_trees import Trees
from leaklint.project.modules import Modules

if TYPE_CHECKING:
    from leaklint.project.project import Trial


class Workspace:
    def __init__(self, buffers: Mapping[str, str], cache: Cache, trees: Trees | None = None) -> None:
        self.trees = trees or Trees()
        self.cache = cache
        self.folders = Folders(buffers)
        self.index = Index(self.folders, buffers, cache)
        self.modules = Modules(self.folders, self.index)
        self.graph = Graph(self.folders, self.index, self.modules)
        self.trials: dict[str, Trial] = {}  # by the script's path
        self.conclusions = functools.cache(self._conclusions)

    def _conclusions(self, root: Root) -> Conclusions:
        """None are kept where imports lead into or out of a root, since each root has an index of its own."""
        layout = self.modules.layout
        if len(self.folders.members(root)) < 2:
            return Conclusions()  # they would cost more to check than to draw
        if not root.is_marked or layout.dependents(root) or set(layout.shared_roots(root)) - {root}:
            return Conclusions()
        return self.index.conclusions(root, layout.source_folders(root))

    def __reduce__(self) -> tuple[object, ...]:
        """A spawned worker takes a view of its own."""
        return Workspace, (self.index.buffers, self.cache)
