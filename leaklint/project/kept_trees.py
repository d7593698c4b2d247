"""The trees that are kept from one program to the next."""

from __future__ import annotations

from typing import TYPE_CHECKING

from leaklint.project.fingerprints import fingerprint

if TYPE_CHECKING:
    from leaklint.project.index import Index
    from leaklint.sources.parsing import ParsedFile

# A tree takes about a hundred times the memory of its text.
_KEPT_CHARACTERS = 1_200_000


class Trees:
    """Those used least recently are the first to go."""

    def __init__(self) -> None:
        self._files: dict[str, ParsedFile] = {}
        self.writers: set[str] = set()  # of data files

    def get(self, path: str, index: Index) -> ParsedFile:
        parsed = self._files.pop(path, None)
        if parsed is None or parsed.digest != index.summary(path).digest:
            from leaklint.sources.parsing import ParsedFile  # a run with nothing to parse does not import LibCST

            document, defers = index.document(path), bool(index.outline(path).definitions)
            parsed = ParsedFile(document, parsed, defers)
            parsed.fingerprint = fingerprint(document, by_function=defers)
        # Nothing imports an `.ipynb` file, so it comes up again only as a writer, or while it is being edited.
        if not path.endswith(".ipynb") or path in self.writers or path in index.buffers:
            self._files[path] = parsed
        return parsed

    def trim(self) -> None:
        """Call it between programs. Trees grow while they are in use."""
        size = sum(parsed.size for parsed in self._files.values())
        while size > _KEPT_CHARACTERS:
            size -= self._files.pop(next(iter(self._files))).size

    def keep_under(self, folder: str) -> None:
        """For a worker, which does not come back to a project."""
        self._files = {path: parsed for path, parsed in self._files.items() if path.startswith(folder)}
