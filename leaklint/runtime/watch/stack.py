"""From the frames of a call to a site in the user's own code, and from a site back to its place."""

from __future__ import annotations

import dis
import os
import sysconfig
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from types import CodeType, FrameType, SimpleNamespace
from typing import Any, NamedTuple

from leaklint.facts.sites import Loop, Site
from leaklint.findings import Place, Role
from leaklint.runtime.watch.hooks import HOOK_FILE, LIBRARIES
from leaklint.texts import Texts

_OWN_FOLDER = os.path.dirname(__file__)
_MOST_NAMES, _MOST_MEMBERS = 2000, 30


class Origin(NamedTuple):
    """Where some code is: a file, or a notebook's cell. The code's line 1 comes after `lines_above` of its lines."""

    path: str
    cell: int | None = None
    lines_above: int = 0


class _Spot(NamedTuple):
    origin: Origin
    line: int
    end_line: int
    start: int  # in bytes of the line
    stop: int | None


class Stack:
    def __init__(self) -> None:
        self.cell_of: Callable[[FrameType], Origin | None] = lambda frame: None
        self.own_package = "__main__"  # the program's own, though it may be installed
        self._installed = tuple(os.path.join(sysconfig.get_path(each), "") for each in ("stdlib", "platstdlib"))
        self._start = os.getcwd()
        self._files: dict[str, Origin | None] = {}
        self._spots: dict[_Spot, int] = {}
        self._at: dict[tuple[CodeType, int, Origin], tuple[int, tuple[Loop, ...]]] = {}
        self._loops: dict[tuple[CodeType, int], Loop] = {}
        self._clock = count(1)

    def origin(self, frame: FrameType) -> Origin | None:
        """None for a frame of a library."""
        if cell := self.cell_of(frame):
            return cell
        name = frame.f_code.co_filename
        if name not in self._files:
            path = os.path.normpath(os.path.join(self._start, name))
            is_installed = path.startswith(self._installed) or {"site-packages", "dist-packages"} & {*Path(path).parts}
            package = (frame.f_globals.get("__package__") or frame.f_globals.get("__name__") or "").partition(".")[0]
            is_own = package == self.own_package or not (is_installed or path.startswith(_OWN_FOLDER))
            self._files[name] = Origin(os.path.realpath(path)) if is_own and os.path.isfile(path) else None
        return self._files[name]

    def user_frames(self, caller: FrameType, directly: bool) -> list[FrameType]:
        """Outermost first. Empty for a library's own work, even if it does that through the user's class."""
        while caller.f_code.co_filename == "<string>" and caller.f_back:  # `eval` and `exec`
            caller = caller.f_back
        if directly and not self.origin(caller):
            return []
        frames = []
        for frame in outwards(caller):
            name = frame.f_globals.get("__name__") or ""
            if name.startswith("leaklint.runtime.watch") and frame.f_code.co_filename != HOOK_FILE:
                break  # it runs the program
            if self.origin(frame):
                frames.append(frame)
            elif name.partition(".")[0] in LIBRARIES and not name.startswith("pandas"):  # as in `table.pipe(train)`
                return []
        # What stands outside a cell started the shell.
        cells = [at for at, frame in enumerate(frames) if self.cell_of(frame)]
        return frames[cells[-1] if cells else -1 :: -1]

    def site(self, frames: list[FrameType]) -> Site:
        calls: list[Site] = []
        loops: tuple[Loop, ...] = ()
        time = next(self._clock)
        for frame in frames:
            origin = self.origin(frame)
            assert origin
            spot, around = self._read(frame.f_code, frame.f_lasti, origin)
            loops += around
            calls.append(Site(time, origin.path, spot, spot, tuple(calls), loops=loops))
        return calls[-1]

    def files(self) -> set[str]:
        return {spot.origin.path for spot in self._spots}

    def locator(self, texts: Texts) -> Callable[[Site, str, Role], Place]:
        spots = list(self._spots)

        def locate(site: Site, label: str, role: Role) -> Place:
            origin, line, end_line, start, stop = spots[site.spot]
            place = Place(origin.path, line, 1, end_line, 1, origin.cell, label, role)
            first, last = (texts.line(place, number).encode(errors="replace") for number in (line, end_line))
            column, end_column = (len(text.decode(errors="ignore")) + 1 for text in (first[:start], last[:stop]))
            return place._replace(column=column, end_column=end_column)

        return locate

    def _read(self, code: CodeType, offset: int, origin: Origin) -> tuple[int, tuple[Loop, ...]]:
        if (code, offset, origin) not in self._at:
            line, end_line, start, stop = next(islice(code.co_positions(), offset // 2, None))
            lines = [origin.lines_above + (each or code.co_firstlineno) for each in (line, end_line)]
            spot = self._spots.setdefault(_Spot(origin, lines[0], lines[1], start or 0, stop), len(self._spots))
            starts = sorted({first for first, last in _loops(code) if first <= offset <= last})
            self._at[code, offset, origin] = spot, tuple(self._loops.setdefault((code, x), Loop()) for x in starts)
        return self._at[code, offset, origin]


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def variables(frames: list[FrameType]) -> Iterator[tuple[str, Any]]:
    """Those of the outermost frame come first: a helper's `X` is the caller's `X_test`."""
    for frame in frames:
        pairs = islice(list(frame.f_locals.items()), _MOST_NAMES)
        yield from ((name, value) for name, value in pairs if name.isidentifier() and not name.startswith("_"))


def holdings(frames: list[FrameType]) -> Iterator[tuple[str, Any]]:
    """The variables, and then what they hold, as `self.table` and `parts["test"]`. No code of the program's is run."""
    named = list(variables(frames))
    yield from named
    modules = {frame.f_globals.get("__name__") for frame in frames}
    for name, value in named:
        if type(value) in (list, tuple) and len(value) <= _MOST_MEMBERS:
            yield from ((f"{name}[{at}]", member) for at, member in enumerate(value))
            continue
        members = value
        if type(value).__module__ in modules or type(value) is SimpleNamespace:
            members = object.__getattribute__(value, "__dict__") if type(value).__dictoffset__ else None
        if issubclass(type(members), dict):
            pairs = list(islice(dict.items(members), _MOST_MEMBERS))
            yield from ((key, member) for key, member in pairs if type(key) is str and key.isidentifier())


def _loops(code: CodeType) -> Iterator[tuple[int, int]]:
    """The first and last offset of each loop. Other jumps back, as from an `except`, come from beyond a return."""
    end = len(code.co_code)
    for each in dis.get_instructions(code):
        if each.opname == "FOR_ITER":
            yield each.offset, each.argval
        elif each.opname.startswith("RETURN_"):
            end = each.offset
        elif "JUMP_BACKWARD" in each.opname and not each.argval < end < each.offset and not _is_for(code, each.argval):
            yield each.argval, each.offset


def _is_for(code: CodeType, offset: int) -> bool:
    return dis.opname[code.co_code[offset]] in ("FOR_ITER", "EXTENDED_ARG")
