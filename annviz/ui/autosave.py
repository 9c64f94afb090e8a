"""Keeping the run on the disk unasked, so that neither closing nor a crash loses it."""

import sys
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from uuid import uuid4

from PySide6.QtCore import QLockFile, QObject, QTimer

from annviz.errors import InputError
from annviz.files.saved_run import save_run
from annviz.run.source import is_typed
from annviz.run.trainer import Trainer
from annviz.ui import preferences
from annviz.ui.workbench import Workbench

DELAY = 5.0  # seconds from a change to its saving; longer for a run that is slow to save
KEPT = 5


class Autosave(QObject):
    """Each window has a file of its own, and holds a lock on it that a crash releases."""

    def __init__(self, bench: Workbench, is_on: bool) -> None:
        super().__init__(bench)
        self._bench, self._is_on = bench, is_on
        self._folder = preferences.data_folder() / "last-runs"
        self.path = self._folder / f"{uuid4().hex}.annviz"
        self._lock = _lock_of(self.path)
        self._seen = bench.snapshot.state
        self._is_due = self._is_saving = self._has_complained = False
        self.timer = QTimer(self, singleShot=True, interval=int(1000 * DELAY))
        self.timer.timeout.connect(self._save)
        bench.changed.connect(self._notice)

    def earlier(self) -> list[Path]:
        """The runs of windows that have gone, the latest first."""
        with suppress(OSError):  # another window may be tidying up
            paths = sorted(self._folder.glob("*.annviz"), key=lambda path: -path.stat().st_mtime_ns)
            return [path for path in paths if path != self.path and _lock_of(path).tryLock(0)]
        return []

    def close(self, trainer: Trainer) -> None:
        self.timer.stop()
        if self._is_due or trainer.progress != self._seen.progress:
            self._is_due, self._seen = False, trainer.learner
            try:
                self._write(trainer)
            except InputError as error:
                print(f"annviz: The last run could not be kept: {error}", file=sys.stderr)
        self._lock.unlock()

    def _notice(self) -> None:
        if self._bench.snapshot.state is not self._seen:
            self._seen, self._is_due = self._bench.snapshot.state, True
        if self._is_due and not (self.timer.isActive() or self._is_saving):
            self.timer.start()

    def _save(self) -> None:
        run, self._is_due, self._is_saving = self._bench.borrow(), False, True
        self._bench.tasks.start(lambda progress: self._write(run.result()), self._saved, self._refused)

    def _write(self, trainer: Trainer) -> float:
        """A run with no work in it does not replace one that has some. Returns the seconds that it took."""
        began = perf_counter()
        if self._is_on and (trainer.furthest or trainer.edits or is_typed(trainer.settings)):
            with suppress(OSError):  # saving will say what is wrong
                self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # it holds the user's rows
                for old in self.earlier()[KEPT - 1 :]:
                    old.unlink()
            self._lock.tryLock(0)
            save_run(trainer, self.path)
        return perf_counter() - began

    def _saved(self, seconds: float) -> None:
        self._is_saving = False
        self.timer.setInterval(int(1000 * max(DELAY, 50 * seconds)))
        self._notice()

    def _refused(self, message: str) -> None:
        self._is_saving, self._is_due = False, True
        if not self._has_complained:
            self._has_complained = True
            self._bench.refused.emit(
                "", f"This run would not outlive a crash, so save it yourself. {message}"
            )


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only once its process has gone
    return lock
