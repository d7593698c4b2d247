"""The files as the rewrites so far have left them, and where each piece of their text came from."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from leaklint.findings import Place
from leaklint.fixes.edits import Piece, apply, line_edits, splice
from leaklint.fixes.files import Original
from leaklint.fixes.result import Edit, Unproved
from leaklint.fixes.source import Span, Text, parses
from leaklint.sources.document import Cell, load

_IMPORT = re.compile(r"^from (sklearn[\w.]*|imblearn[\w.]*) import (\w+(?:, \w+)*)\n", re.MULTILINE)


class Spot(NamedTuple):
    """An offset into a cell of a file as it first was."""

    path: str
    cell: int | None
    offset: int


class _Piece(NamedTuple):
    start: int
    end: int
    text: str
    owner: Spot | None


class _Step:
    """The pieces that one round puts into one cell, in order."""

    def __init__(self, pieces: list[_Piece]) -> None:
        self.pieces = pieces
        self.shifts = [0, *accumulate(len(text) - (end - start) for start, end, text, _ in pieces)]
        self.new_starts = [piece.start + shift for piece, shift in zip(pieces, self.shifts, strict=False)]


class Drafts:
    """Immutable: `changed` makes the next version."""

    def __init__(self, buffers: Mapping[Path, str]) -> None:
        self.buffers = dict(buffers)
        self._first: dict[str, Text] = {}
        self._now: dict[str, Text] = {}
        self._history: dict[tuple[str, int | None], tuple[_Step, ...]] = {}

    def first(self, path: str) -> Text:
        if path not in self._first:
            self._first[path] = Text(load(Path(path), self.buffers.get(Path(path))))
        return self._first[path]

    def now(self, path: str) -> Text:
        return self._now.get(path) or self.first(path)

    def changed(self, pieces: Iterable[tuple[Span, str, Spot]], retired: set[str]) -> "Drafts":
        by_cell: defaultdict[tuple[str, int | None], dict[tuple[int, int, str], _Piece]] = defaultdict(dict)
        for (path, cell, start, end), text, owner in pieces:
            by_cell[path, cell].setdefault((start, end, text), _Piece(start, end, text, owner))
        made = Drafts(self.buffers)
        made._first, made._now, made._history = self._first, dict(self._now), dict(self._history)
        for path in dict.fromkeys(path for path, _ in by_cell):
            self.first(path)
            made._write(path, {cell: list(own.values()) for (x, cell), own in by_cell.items() if x == path})
            made._write(path, made._tidy_imports(path, retired))
        return made

    def _write(self, path: str, pieces: dict[int | None, list[_Piece]]) -> None:
        old, edits = self.now(path), dict[int | None, list[Piece]]()
        for cell in (each for each in old.document.cells if pieces.get(each.number)):
            own = sorted(pieces[cell.number], key=lambda piece: piece[:2])
            edits[cell.number] = [piece[:3] for piece in own]
            new = splice(old.cells[cell.number], edits[cell.number]).removesuffix("\n")
            if not parses(Cell(cell.number, new).python) and parses(cell.python):
                raise Unproved("the layout of the code does not allow the rewrite")
            self._history[path, cell.number] = (*self._history.get((path, cell.number), ()), _Step(own))
        if edits:
            whole = self.buffers.get(Path(path)) or Original.read(Path(path)).text
            mark = "\ufeff" * whole.startswith("\ufeff")
            self.buffers[Path(path)] = mark + apply(whole.removeprefix(mark), edits)
            self._now[path] = Text(load(Path(path), self.buffers[Path(path)]))

    def _tidy_imports(self, path: str, retired: set[str]) -> dict[int | None, list[_Piece]]:
        """Join a new import with its neighbour from the same module, and drop names that lost their last use."""
        text, pieces = self.now(path), defaultdict(list)
        code = "".join(text.cells.values())
        unused = {name for name in retired if name and len(re.findall(rf"\b{name}\b", code)) == 1}
        for cell, own in text.cells.items():
            runs: list[list[re.Match[str]]] = []
            for line in _IMPORT.finditer(own):
                last = runs[-1][-1] if runs else None
                is_new = line[0] not in self.first(path).cells[cell]
                if last and is_new and last.end() == line.start() and last[1] == line[1]:
                    runs[-1].append(line)
                else:
                    runs.append([line])
            for run in runs:
                names = [name for line in run for name in line[2].split(", ")]
                kept = [name for name in dict.fromkeys(names) if name not in unused]
                if len(run) > 1 or kept != names:
                    first = run[0][2].split(", ")
                    listed = ", ".join(sorted(kept) if first == sorted(first) else kept)
                    new = f"from {run[0][1]} import {listed}\n" if kept else ""
                    pieces[cell].append(_Piece(run[0].start(), run[-1].end(), new, None))
        return pieces

    def spot(self, place: Place) -> Spot:
        """Where a place of these drafts came from. New code counts as the step for whose sake it was written."""
        offset = self.now(place.path).offset(place.cell, place.line, place.column)
        for step in reversed(self._history.get((place.path, place.cell), ())):
            index = bisect_right(step.new_starts, offset) - 1
            if index >= 0 and (piece := step.pieces[index]).owner and offset < step.new_starts[index] + len(piece.text):
                return piece.owner
            offset -= step.shifts[index + 1]
        return Spot(place.path, place.cell, offset)

    def first_place(self, place: Place) -> Place:
        path, cell, offset = self.spot(place)
        return _at(self.first(path), cell, offset)

    def moved(self, place: Place) -> Place:
        """Where a place of the first version is now."""
        if (place.path, place.cell) not in self._history:
            return place
        offset = self.first(place.path).offset(place.cell, place.line, place.column)
        for step in self._history[place.path, place.cell]:
            offset += step.shifts[bisect_right(step.pieces, offset, key=lambda piece: piece.end)]
        return _at(self.now(place.path), place.cell, offset)

    def texts(self) -> dict[str, str]:
        return {path: self.buffers[Path(path)] for path in self._now}

    def edits(self, path: str) -> list[Edit]:
        cells = zip(self.first(path).document.cells, self.now(path).document.cells, strict=True)
        return [x for old, new in cells if old.text != new.text for x in line_edits(old.number, old.text, new.text)]


def _at(text: Text, cell: int | None, offset: int) -> Place:
    line = max(bisect_right(text.starts[cell], offset), 1)
    column = offset - text.starts[cell][line - 1] + 1
    return Place(text.path, line, column, line, column + 1, cell)
