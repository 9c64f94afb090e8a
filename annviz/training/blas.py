"""Matrix products run on one thread.

With more, their last bits depend on how many there are, so a run would differ from machine to machine. And in
the window, BLAS threads that spin while they wait for work starve the painting.
"""

import ctypes
import sys
from contextlib import ContextDecorator
from functools import cache
from threading import Lock, local
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
SINGLE_THREADED = 1  # in Accelerate's BLAS_THREADING


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@cache
def _accelerate() -> ctypes.CDLL | None:
    """Apple's BLAS, which threadpoolctl does not know. It has a switch of its own from macOS 15."""
    if sys.platform != "darwin":
        return None
    library = ctypes.CDLL(ACCELERATE)
    return library if hasattr(library, "BLASSetThreading") else None


def _set_threads(counts: list[int]) -> None:
    # From 3.8, threadpoolctl obeys only the first thread that set OpenBLAS's limit, until that is cleared.
    clear_owner = getattr(OpenBLASController, "clear_controlling_thread", lambda force: None)
    clear_owner(force=True)
    for library, count in zip(_libraries(), counts, strict=True):
        library.set_num_threads(count)
    clear_owner(force=True)


class _ThisThread(local):
    depth = 0
    accelerate_before = 0


class OneThread(ContextDecorator):
    """Limits BLAS to one thread, and gives the user's own limit back when the last thread has left.

    Some libraries keep one limit for the process and others one for each thread, so every thread sets it.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._threads_inside = 0
        self._before: list[int] = []
        self._here = _ThisThread()

    def __enter__(self) -> None:
        self._here.depth += 1
        if self._here.depth > 1:
            return
        with self._lock:
            if self._threads_inside == 0:
                self._before = [library.num_threads for library in _libraries()]
            self._threads_inside += 1
            _set_threads([1] * len(self._before))
        if accelerate := _accelerate():
            self._here.accelerate_before = accelerate.BLASGetThreading()
            accelerate.BLASSetThreading(SINGLE_THREADED)

    def __exit__(self, *_error: object) -> None:
        self._here.depth -= 1
        if self._here.depth > 0:
            return
        if accelerate := _accelerate():
            accelerate.BLASSetThreading(self._here.accelerate_before)
        with self._lock:
            self._threads_inside -= 1
            if self._threads_inside == 0:
                _set_threads(self._before)


one_thread = OneThread()
