"""Slow work on files, off both the window's thread and the trainer's."""

import traceback
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal
from shiboken6 import isValid

from annviz.errors import InputError
from annviz.progress import Cancelled, Listener, listening

Work = Callable[[Listener], Any]


class Task(QThread):
    """One piece of slow work on a thread of its own, which can be cancelled."""

    progressed = Signal(float)

    def __init__(self, work: Work, done: Callable[[Any], object], refused: Callable[[str], object]) -> None:
        super().__init__()
        self._work, self._done, self._refused = work, done, refused
        self._is_cancelled = False
        self._outcome: Callable[[], object] | None = None
        self.share: float | None = None  # of the work that is done, once it has told
        self.refusal = self.failure = ""
        self._began = perf_counter()

    @property
    def seconds(self) -> float:
        return perf_counter() - self._began

    def cancel(self) -> None:
        """Stops the work where it next reports its progress. Its result is not heard."""
        self._is_cancelled = True

    def run(self) -> None:
        try:
            with listening(self._report):
                self._outcome = partial(self._done, self._work(self._report))
        except InputError as error:
            self.refusal = str(error)
            self._outcome = partial(self._refused, self.refusal)
        except Cancelled:
            pass
        except Exception:
            self.failure = traceback.format_exc()

    def conclude(self) -> None:
        is_heard = isValid(getattr(self._done, "__self__", None))  # a dialog may have been closed meanwhile
        if self._outcome and is_heard and not self._is_cancelled:
            self._outcome()

    def _report(self, share: float) -> None:
        if self._is_cancelled:
            raise Cancelled
        if self.share is None or abs(share - self.share) >= 0.005:
            self.share = share
            self.progressed.emit(share)


class Tasks(QObject):
    """Starts tasks, and hands their outcomes back on the window's thread."""

    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Task] = []

    def start(self, work: Work, done: Callable[[Any], object], refused: Callable[[str], object]) -> Task:
        """Starts the work. `done` gets its result, or `refused` an InputError's message, on the window's thread."""
        task = Task(work, done, refused)
        task.finished.connect(self._conclude)
        self.running.append(task)
        task.start()
        return task

    def close(self) -> None:
        for task in self.running:
            task.cancel()
            task.wait()
        self.running.clear()

    def _conclude(self) -> None:
        task = self.sender()
        if isinstance(task, Task) and task in self.running:
            task.wait()
            self.running.remove(task)
            task.conclude()
            if task.failure:
                self.failed.emit(task.failure)
