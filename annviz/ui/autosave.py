"""Keeping runs on the disk unasked, so that neither closing nor a crash loses them."""

import re
import sys
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Lock
from time import perf_counter
from uuid import uuid4

from PySide6.QtCore import QLockFile, QObject, QTimer

from annviz.errors import InputError
from annviz.files.saved_run import save_run
from annviz.run.source import DRAWN, is_typed
from annviz.run.trainer import Trainer
from annviz.ui import preferences
from annviz.ui.workbench import Workbench

DELAY = 5.0  # seconds from a change to its saving; longer for a run that is slow to save
KEPT = 8


class Autosave(QObject):
    """A window has a file for each source of data that it has worked on, under a lock that a crash releases."""

    def __init__(self, bench: Workbench, is_on: bool) -> None:
        super().__init__(bench)
        self._bench, self._is_on = bench, is_on
        self._folder = preferences.data_folder() / "last-runs"
        self.paths: dict[str, Path] = {}
        self._locks: list[QLockFile] = []
        self._writing = Lock()
        self._seen = bench.snapshot.measured
        self._is_due = self._has_complained = False
        self.timer = QTimer(self, singleShot=True, interval=int(1000 * DELAY))
        self.timer.timeout.connect(lambda: self._save(bench.borrow()))
        bench.changed.connect(self._notice)

    def earlier(self) -> list[Path]:
        """The runs of windows that have gone, the latest first."""
        with suppress(OSError):  # another window may be tidying up
            paths = sorted(self._folder.glob("*.annviz"), key=lambda path: -path.stat().st_mtime_ns)
            return [path for path in paths if _lock_of(path).tryLock(0)]
        return []

    def close(self, trainer: Trainer) -> None:
        self.timer.stop()
        if self._is_due or not self._seen.is_of(trainer):
            try:
                self._write(trainer)
            except InputError as error:
                print(f"annviz: The last run could not be kept: {error}", file=sys.stderr)
        self._is_on = False
        for lock in self._locks:
            lock.unlock()

    def _notice(self) -> None:
        old, self._seen = self._seen, self._bench.snapshot.measured
        if self._is_on and self._seen is not old:
            if self._is_due and _source(old.trainer) != _source(self._seen.trainer):
                self._save(self._bench.fetch(lambda session: old.trainer.copy()))
            self._is_due = True
            if not self.timer.isActive():
                self.timer.start()

    def _save(self, run: Future[Trainer]) -> None:
        self._is_due = False
        self._bench.tasks.start(lambda progress: self._write(run.result()), self._saved, self._refused)

    def _write(self, trainer: Trainer) -> float:
        """A run with no work in it does not replace one that has some. Returns the seconds that it took."""
        began = perf_counter()
        if self._is_on and (trainer.furthest or trainer.edits or is_typed(trainer.settings)):
            with self._writing:
                with suppress(OSError):  # saving will say what is wrong
                    self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # it holds the user's rows
                    for old in self.earlier()[KEPT:]:
                        old.unlink()
                if (source := _source(trainer)) not in self.paths:
                    name = re.sub(r"[\W_]+", " ", trainer.setup.dataset.problem.name)[:40]
                    self.paths[source] = self._folder / f"{name}_{uuid4().hex}.annviz"
                    self._locks.append(_lock_of(self.paths[source]))
                    self._locks[-1].tryLock(0)
                save_run(trainer, self.paths[source])
        return perf_counter() - began

    def _saved(self, seconds: float) -> None:
        self.timer.setInterval(int(1000 * max(DELAY, 50 * seconds)))

    def _refused(self, message: str) -> None:
        self._is_due = True
        if not self._has_complained:
            self._has_complained = True
            self._bench.refused.emit(
                "", f"This run would not outlive a crash, so save it yourself. {message}"
            )


def _source(trainer: Trainer) -> str:
    """Each typed exercise is a source of its own."""
    name, settings = trainer.setup.dataset.problem.name, trainer.setup.settings
    is_exercise = is_typed(settings) and settings.data != DRAWN
    return f"{name}-{abs(hash((settings.inputs, settings.targets)))}" if is_exercise else name


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only once its process has gone
    return lock
