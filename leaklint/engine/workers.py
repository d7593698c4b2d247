"""Read files and analyse programs in worker processes.

A standard pool cannot tell which task killed a worker, and gives up on all the others when one dies.
"""

import contextlib
import gc
import importlib
import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from leaklint.engine.results import Failure, Result, compute
from leaklint.errors import UsageError
from leaklint.findings import Detail
from leaklint.project.folders import Root
from leaklint.project.workspace import Workspace

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.process import BaseProcess

# Less code than this is done sooner than a worker is ready.
_CHARACTERS_PER_WORKER = 60_000 if sys.platform == "linux" else 600_000
_FILES_PER_WORKER = 30 if sys.platform == "linux" else 500
_FILES_PER_BATCH = 8
_MOST_WORKERS = 16

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def compute_all(
    workspace: Workspace, entries: Sequence[str], jobs: int | None, detail: Detail
) -> Generator[tuple[str, Result | Failure]]:
    """In the order in which they finish."""
    size = sum(workspace.index.summary(entry).size for entry in entries)
    count = _worker_count(min(jobs or size // _CHARACTERS_PER_WORKER, len(entries)), jobs)
    if count > 1:
        import_analysis()
        yield from _in_workers(workspace, partial(_compute, detail), _last_to_first(workspace, entries), count)
    else:
        for entry in entries:
            yield entry, compute(workspace, entry, detail)


def import_analysis() -> None:
    """Once, for all the workers that are forked afterwards."""
    if _can_fork():
        importlib.import_module("leaklint.analyze")
        importlib.import_module("leaklint.project.project")


def prepare(
    workspace: Workspace, read: Callable[[Workspace, Sequence[str]], None], paths: Sequence[str], jobs: int | None
) -> None:
    """Have workers fill the index by `read`, if that pays. Whatever they leave undone is done on demand."""
    count = _worker_count(len(paths) // _FILES_PER_WORKER, jobs)
    if count > 1:
        batches = [paths[start : start + _FILES_PER_BATCH] for start in range(0, len(paths), _FILES_PER_BATCH)]
        for _ in _in_workers(workspace, partial(_read_quietly, read), batches, count):
            pass


def prepare_meanwhile(
    workspace: Workspace,
    read: Callable[[Workspace, Sequence[str]], None],
    paths: Sequence[str],
    jobs: int | None,
    own_work: Callable[[], bool],
) -> None:
    """As `prepare`, while this process does work that cannot be shared. That tells if the reading is still wanted."""
    count = _worker_count(len(paths) // _FILES_PER_WORKER, jobs)
    if count < 2:
        own_work()
        return
    shares = [paths[start::count] for start in range(count)]
    for _ in _in_workers(workspace, partial(_read_quietly, read), shares, count, own_work):
        pass


def _read_quietly(read: Callable[[Workspace, Sequence[str]], None], workspace: Workspace, paths: Sequence[str]) -> None:
    # The same fault comes up again in the parent, which reports it.
    with contextlib.suppress(Exception):
        read(workspace, paths)


def _compute(detail: Detail, workspace: Workspace, entry: str) -> Result | Failure:
    workspace.trees.keep_under(workspace.folders.root_of(entry).folder)
    return compute(workspace, entry, detail)


def _worker_count(wanted: int, jobs: int | None) -> int:
    count = min(wanted, jobs or min(_cores(), _MOST_WORKERS))
    if count < 2:
        return 1
    import multiprocessing

    # flake8's workers are daemonic, and a daemonic process may have no children.
    return 1 if multiprocessing.current_process().daemon else count


def _can_fork() -> bool:
    """A fork shares the imports and the index, but is safe only on Linux and without other threads."""
    return sys.platform == "linux" and threading.active_count() == 1


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _last_to_first(workspace: Workspace, entries: Sequence[str]) -> list[str]:
    """A project's entries stay together, as they share trees. Small ones come last, so that workers end together."""
    sizes = {entry: workspace.index.summary(entry).size for entry in entries}
    roots = {entry: workspace.folders.root_of(entry) for entry in entries}
    totals: Counter[Root] = Counter()
    for entry, size in sizes.items():
        totals[roots[entry]] += size
    return sorted(entries, key=lambda entry: (totals[roots[entry]], roots[entry], sizes[entry]))


def _in_workers(
    workspace: Workspace,
    work: Callable[[Workspace, Task], Outcome],
    waiting: list[Task],
    jobs: int,
    own_work: Callable[[], bool] | None = None,
) -> Iterator[tuple[Task, Outcome | Failure]]:
    """The last task goes first. `own_work` runs once the workers are busy, and calls them off by returning false."""
    from multiprocessing.connection import wait

    processes: dict[Connection, BaseProcess] = {}
    busy: dict[Connection, Task] = {}

    def assign(pipe: "Connection") -> None:
        busy[pipe] = waiting.pop()
        with contextlib.suppress(OSError):  # a dead worker shows at the next read
            pipe.send(busy[pipe])

    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                assign(_start(workspace, work, processes))
            if own_work and not own_work():
                return
            own_work = None
            ready = wait(list(busy))
            for pipe in [pipe for pipe in busy if pipe in ready]:
                task = busy.pop(pipe)
                try:
                    outcome, news = pipe.recv()
                except (EOFError, OSError):
                    processes[pipe].join()
                    status = processes[pipe].exitcode
                    outcome = Failure(f"the process that analysed it ended with status {status}")
                else:
                    if isinstance(outcome, UsageError):
                        raise outcome
                    workspace.index.add_news(news)
                    if waiting:
                        assign(pipe)
                yield task, outcome
    finally:
        for process in processes.values():
            process.kill()
        for pipe, process in processes.items():
            process.join()
            pipe.close()


def _start(
    workspace: Workspace, work: Callable[[Workspace, Any], object], processes: "dict[Connection, BaseProcess]"
) -> "Connection":
    import multiprocessing

    ours, theirs = multiprocessing.Pipe()
    process: BaseProcess
    if _can_fork():
        arguments = (workspace, work, theirs, [ours, *processes])
        process = multiprocessing.get_context("fork").Process(target=_serve, args=arguments, daemon=True)
    else:
        process = multiprocessing.get_context("spawn").Process(
            target=_serve, args=(workspace, work, theirs, []), daemon=True
        )
    process.start()
    processes[ours] = process
    theirs.close()
    return ours


def _serve(
    workspace: Workspace, work: Callable[[Workspace, Any], object], pipe: "Connection", inherited: "list[Connection]"
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    for other in inherited:
        other.close()  # or the pipe would stay open after the parent is killed
    gc.freeze()
    workspace.index.take_news()  # the parent has these
    with contextlib.suppress(EOFError, OSError):
        while True:
            task = pipe.recv()
            gc.collect(0)  # what is freed now is used again while it is still in the processor's cache
            gc.freeze()  # what is left is kept trees and outlines, which need no second search
            try:
                pipe.send((work(workspace, task), workspace.index.take_news()))
            except UsageError as error:
                pipe.send((error, None))
