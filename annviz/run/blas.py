"""Matrix products run on one thread.

With more, their last bits depend on how many there are, so a run would differ from machine to machine. And in
the window, BLAS threads that spin while they wait for work starve the painting.
"""

from contextlib import ContextDecorator
from functools import cached_property
from threading import Lock

from threadpoolctl import ThreadpoolController


class OneThread(ContextDecorator):
    """The limit is the whole process's, so it holds until the last of its users, on any thread, has left."""

    def __init__(self) -> None:
        self._lock, self._users = Lock(), 0

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._limit = self._libraries.limit(limits=1)

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


one_thread = OneThread()
