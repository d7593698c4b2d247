"""Room for deep recursion: the native parser and the interpreter both recurse as deep as the code nests."""

import gc
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Address space, of which only the part in use takes memory. Both are well above what `sources.limits` admits.
_STACK_BYTES = 128 * 1024 * 1024
_RECURSION_LIMIT = 60_000
_FRAME_WORDS = 1 << 17


def _with_room_for_frames(work: Callable[[], T]) -> T:
    """CPython keeps frames in blocks of 16 KB, and maps and unmaps one each time that a call crosses the end of one.

    A larger frame gets a block of the next power of two, and the frames of `work` then fit into the rest of it.
    """
    return work()


_with_room_for_frames.__code__ = _with_room_for_frames.__code__.replace(co_stacksize=_FRAME_WORDS)


def on_deep_stack(work: Callable[[], T]) -> T:
    """Also pauses the garbage collector, which would scan each new tree over and over and find nothing."""
    results: list[T] = []
    failures: list[BaseException] = []
    finished = threading.Event()

    def run() -> None:
        limit, collects = sys.getrecursionlimit(), gc.isenabled()
        try:
            sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
            gc.disable()
            results.append(_with_room_for_frames(work))
        except BaseException as failure:
            failures.append(failure)
        finally:
            sys.setrecursionlimit(limit)
            if collects:
                gc.enable()
            finished.set()

    thread = threading.Thread(target=run, name="leaklint")
    usual_size = threading.stack_size(_STACK_BYTES)
    try:
        thread.start()
        # A signal that lands on the other thread does not end an endless wait.
        while not finished.wait(timeout=0.1):
            pass
        thread.join()
    except KeyboardInterrupt:
        import ctypes

        if not finished.is_set():
            # Signals reach only the main thread, and Python would wait for this one before it exits.
            interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
            interrupt(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(KeyboardInterrupt))
            finished.wait(timeout=5)
        raise
    finally:
        threading.stack_size(usual_size)
    if failures:
        raise failures.pop()
    return results[0]
