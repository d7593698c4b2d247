"""Decide which hooked calls are the user's own, hand them to the recorder, and let no fault reach the program."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from types import FrameType, FunctionType
from typing import TYPE_CHECKING, Any

from leaklint.facts.sites import Site
from leaklint.runtime.watch.hooks import Hooks
from leaklint.runtime.watch.stack import Stack

if TYPE_CHECKING:
    from leaklint.runtime.watch.recorder import Recorder

# A loop over single rows or a long backtest says nothing new after this many passes.
MOST_PASSES = 60
MOST_FOLDS = 5
_FITS = ("fit", "partial_fit", "fit_transform")

# A recorder's method runs up to its `yield` before the call, and is sent the result.
Recording = Generator[None, Any, Callable[[Any], None] | None]


@dataclass
class Call:
    function: FunctionType
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    site: Site
    frames: list[FrameType]
    passes: int  # how often this code ran before
    # The splitter that the call used, and its first folds.
    splitter: Any = None
    folds: list[tuple[Any, Any]] = field(default_factory=list)
    subsets: list[Any] = field(default_factory=list)  # a booster's `cv` takes each fold's two sides in turn

    @property
    def name(self) -> str:
        return self.function.__name__

    def get(self, position: int | None, *names: str) -> Any:
        if position is not None and position < len(self.args):
            return self.args[position]
        return next((self.kwargs[name] for name in names if name in self.kwargs), None)


class Watcher:
    def __init__(self, measures: bool = False) -> None:
        self.stack = Stack()
        self.hooks = Hooks(self._enter, self.fault)
        self.measures = measures
        self.is_on = True
        self.recorder: Recorder | None = None
        self.faults: dict[str, None] = {}
        self.cut_short: dict[int, Site] = {}
        self.lock = threading.RLock()
        self.inside = threading.local()
        self._passes: Counter[tuple[int, ...]] = Counter()
        self._process = os.getpid()

    @property
    def is_forked(self) -> bool:
        return os.getpid() != self._process

    def fault(self, error: Exception) -> None:
        """The message is left out, since it may quote the data."""
        own = [each for each in traceback.extract_tb(error.__traceback__) if "leaklint" in each.filename]
        where = f" in {os.path.basename(own[-1].filename)}, line {own[-1].lineno}" if own else ""
        self.faults[f"{type(error).__name__}{where}"] = None

    def guarded(self, work: Callable[..., Any], *args: Any) -> Any:
        try:
            with self.lock:
                return work(*args)
        except Exception as error:
            self.fault(error)
            return None

    def _enter(
        self, kind: str, function: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> _Recorded | _Teed | None:
        if not self.is_on or self.is_forked:
            return None
        if self.recorder and args and function.__name__ in _FITS:
            self.recorder.refitted(args[0], continues=function.__name__ == "partial_fit")
        if outer := getattr(self.inside, "call", None):
            if kind == "subset" and len(outer.subsets) < 2 * MOST_FOLDS:
                outer.subsets += args[1:2]
            return self._inner_folds(outer, args) if kind == "folds" else None
        pending: _Recorded | None = self.guarded(self._begin, kind, function, args, kwargs, sys._getframe(2))
        return pending

    def _begin(
        self, kind: str, function: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any], caller: FrameType
    ) -> _Recorded | None:
        if not (frames := self.stack.user_frames(caller, directly=kind != "load")):
            return None
        site = self.stack.site(frames)
        key = tuple(each.spot for each in (*site.calls, site))
        self._passes[key] += 1
        call = Call(function, args, kwargs, site, frames, self._passes[key] - 1)
        if call.passes >= MOST_PASSES:
            if kind not in ("drop", "stack"):
                self.cut_short.setdefault(site.spot, site)
            return None
        self.inside.call = call
        try:
            if not self.recorder:
                # Not before now: the program may set the environment for NumPy before it imports it.
                from leaklint.runtime.watch.recorder import Recorder

                self.recorder = Recorder(lambda: self.measures)
            recording: Recording = self.recorder.record(kind, call)
            next(recording, None)
        except BaseException:
            self.inside.call = None
            raise
        return _Recorded(self, recording)

    def _inner_folds(self, outer: Call, args: tuple[Any, ...]) -> _Teed | None:
        """An unseeded splitter gives other folds when it is asked again, so the call's own are copied as they pass."""
        if outer.splitter is not None:
            return None
        outer.splitter = args[0]
        return _Teed(self, outer.folds.append)


class _Recorded:
    def __init__(self, watcher: Watcher, recording: Recording) -> None:
        self._watcher, self._recording = watcher, recording

    def returned(self, result: Any) -> Any:
        on_fold = self._watcher.guarded(self._finish, result)
        return _teed(self._watcher, result, on_fold, MOST_PASSES) if on_fold else result

    def _finish(self, result: Any) -> Any:
        try:
            self._recording.send(result)
        except StopIteration as stop:
            return stop.value
        return None

    def close(self) -> None:
        self._watcher.inside.call = None
        self._recording.close()


class _Teed:
    def __init__(self, watcher: Watcher, on_fold: Callable[[Any], None]) -> None:
        self._watcher, self._on_fold = watcher, on_fold

    def returned(self, result: Any) -> Any:
        return _teed(self._watcher, result, self._on_fold, MOST_FOLDS)

    def close(self) -> None:
        pass


def _teed(watcher: Watcher, folds: Iterable[Any], on_fold: Callable[[Any], None], most: int) -> Iterator[Any]:
    for number, fold in enumerate(folds):
        if number < most:
            watcher.guarded(on_fold, fold)
        yield fold
