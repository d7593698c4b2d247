"""What a function does with unknown arguments gives way to what it does for the programs that call it."""

from collections import defaultdict
from collections.abc import Mapping

from leaklint.engine.results import Result
from leaklint.project.folders import Folders


class Callers:
    def __init__(self, folders: Folders, results: Mapping[str, Result]) -> None:
        # An ignored or excluded file is analysed only when it is named, so it must not change what other files get.
        self.members = {entry for entry in results if entry in folders.members(folders.root_of(entry))}
        self._by_function: defaultdict[str, set[str]] = defaultdict(set)
        for entry in self.members:
            for function in results[entry].analysis.called:
                self._by_function[function].add(entry)

    def of(self, function: str, entry: str) -> set[str]:
        """The other programs that call a function of `entry`."""
        return self._by_function[function] - {entry}
