"""Work on other cores, or on a cluster, through joblib. Slow to start, so it is imported only when needed."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

T = TypeVar("T")


def count_cores() -> int:
    """How many workers joblib's back end has, which `joblib.parallel_config` can change."""
    from joblib.parallel import effective_n_jobs, get_active_backend

    return effective_n_jobs(get_active_backend()[1] or -1)


class Cores:
    """Workers that do one round of jobs at a time, while the caller stays free."""

    # joblib has one set of processes, which a comparison and trials may be using at the same time.
    _users = 0
    _lock = threading.Lock()

    def __init__(self, give_way: bool) -> None:
        from joblib.parallel import LokyBackend, Parallel, get_active_backend

        self.count = count_cores()
        self._are_ours = isinstance(get_active_backend()[0], LokyBackend)
        options = {"initializer": _serve, "initargs": (os.getpid(), give_way)} if self._are_ours else {}
        # Large arrays reach the workers as shared memory, of which each changes only its own copy.
        parallel = Parallel(self.count, batch_size=1, max_nbytes="16M", mmap_mode="c", **options)
        self._open = ExitStack()
        with Cores._lock:
            self._parallel = self._open.enter_context(parallel)
            Cores._users += 1
        self._waiter = ThreadPoolExecutor(1)

    def start(self, function: Callable[..., T], arguments: Sequence[Sequence[Any]]) -> Future[list[T]]:
        """Calls the function with each of the arguments."""
        from joblib import delayed

        return self._waiter.submit(self._parallel, [delayed(function)(*each) for each in arguments])

    def close(self) -> None:
        """Ends our own processes at once, which joblib would keep for minutes. A cluster finishes its round."""
        with Cores._lock:
            Cores._users -= 1
            self._end_processes()
            self._waiter.shutdown()
            self._open.close()
            self._end_processes()  # joblib starts new ones for those that it lost in mid-round

    def _end_processes(self) -> None:
        if self._are_ours and not Cores._users:
            from joblib.externals.loky import get_reusable_executor

            get_reusable_executor(reuse=True).shutdown(kill_workers=True)


def _serve(parent: int, gives_way: bool) -> None:
    """Prepares a worker process: it leaves Ctrl-C to its parent, and ends with it."""

    def follow_the_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":  # which has no niceness, and never changes a parent's number
        os.nice(10 if gives_way else 0)
        threading.Thread(target=follow_the_parent, daemon=True).start()
