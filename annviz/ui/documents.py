"""Opening, saving and exporting from the window."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtWidgets import QMenu

from annviz.errors import InputError
from annviz.files.opening import NOT_TABLES, lesson_in, open_run
from annviz.files.saved_run import save_run, saving_note
from annviz.files.writing import write_file
from annviz.run.lesson import Lesson
from annviz.run.settings import COLUMN_LISTS, READING
from annviz.run.setup import Setup
from annviz.run.source import is_typed
from annviz.run.trainer import Trainer
from annviz.ui import preferences
from annviz.ui.autosave import Autosave
from annviz.ui.dialogs import ask_where, ask_which
from annviz_resources import resource

if TYPE_CHECKING:
    from annviz.ui.window import Window

OPENABLE = (
    "Tables, runs and models (*.csv *.tsv *.txt *.data *.dat *.gz *.xlsx *.npz *ubyte *.annviz *.toml *.onnx)"
)


class Documents(QObject):
    def __init__(self, window: "Window", is_kept: bool) -> None:
        super().__init__(window)
        self._window, self._bench = window, window.bench
        self.autosave = Autosave(window.bench, is_kept)
        self._saved: tuple[object, Path] | None = None  # a run's setup, and where that run was saved

    def close(self, trainer: Trainer) -> None:
        self.autosave.close(trainer)

    def choose(self) -> None:
        ask_which(self._window, "Open", OPENABLE, self.open)

    def open(self, path: Path) -> None:
        if path.suffix.lower() not in NOT_TABLES:
            self._import(path)
            return
        setup = self._bench.snapshot.setup

        def read(_progress: object) -> tuple[Trainer, Lesson | None]:
            if path.suffix.lower() == ".onnx":
                return _open_model(path, setup), None
            return open_run(path, {}), lesson_in(path)

        task = self._bench.tasks.start(
            read, lambda opened: self._show(path, *opened), self._window.banner.show_message
        )
        self._window.banner.show_news(f"Opening {path.name}…", ("Cancel", task.cancel))

    def take(self, dropped: QMimeData | None) -> None:
        """A file, or a table's text, from the clipboard or a drop."""
        dropped = dropped or QMimeData()  # an empty clipboard gives None
        if files := [url.toLocalFile() for url in dropped.urls() if url.isLocalFile()]:
            self.open(Path(files[0]))
        elif dropped.text().strip():
            folder = TemporaryDirectory(prefix="annviz-", ignore_cleanup_errors=True)
            path = Path(folder.name, "pasted table")
            path.write_bytes(dropped.text().encode(errors="replace"))
            self._import(path, path.name).destroyed.connect(lambda: folder.cleanup())
        else:
            self._window.banner.show_message("There is no table or file to paste.")

    def offer_last_run(self) -> None:
        if paths := self.autosave.earlier():
            self._window.banner.show_news(
                "Your last run was kept.", ("Restore it", partial(self.open, paths[0]))
            )

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in preferences.recent_files():
            menu.addAction(path.name.replace("&", "&&"), partial(self.open, path))
        menu.addSeparator()
        for path in self.autosave.earlier():
            when = datetime.fromtimestamp(path.stat().st_mtime)
            menu.addAction(
                f"{path.name.partition('_')[0]}, as left on {when:%d %B at %H:%M}", partial(self.open, path)
            )

    def save(self, is_renamed: bool = False) -> None:
        """Only the same run goes to the same file unasked: another would overwrite what took time to make."""
        if self._saved and self._saved[0] is self._bench.snapshot.setup and not is_renamed:
            self._save_to(self._saved[1])
        else:
            ask_where(
                self._window,
                "Save the run, with its rows",
                self._stem,
                {".annviz": "Saved run"},
                self._save_to,
            )

    def export(self) -> None:
        from annviz.files.exports import EXPORTS

        def write(path: Path) -> None:
            self.write(path, lambda trainer: EXPORTS[path.suffix.lower()].write(trainer, path))

        kinds = {suffix: export.label for suffix, export in EXPORTS.items()}
        ask_where(self._window, "Export", f"{self._stem}-model", kinds, write)

    def export_figure(self, name: str) -> None:
        from annviz.ui.figures import STILLS, save_figure

        def write(path: Path) -> None:
            try:
                save_figure(self._window, name, path)
                self._window.banner.show_news(f"Wrote {path.name}.")
            except InputError as error:
                self._window.banner.show_message(str(error))

        ask_where(self._window, "Export a picture", f"{self._stem}-{name}", STILLS, write)

    def export_animation(self) -> None:
        theme = "dark" if self._bench.theme.is_dark else "light"

        def film(trainer: Trainer, path: Path) -> None:
            """In a process of its own, since only the window's thread can paint, and it must stay free."""
            with TemporaryDirectory(prefix="annviz-") as folder:
                save_run(trainer, run := Path(folder, "run.annviz"))
                words = [sys.executable, "-m", "annviz", "export", str(run), str(path), "--theme", theme]
                done = subprocess.run(words, capture_output=True, text=True, errors="replace")
            if done.returncode:
                raise InputError(done.stderr.strip().rpartition("\n")[2].removeprefix("annviz: "))

        def write(path: Path) -> None:
            self.write(path, partial(film, path=path))

        ask_where(self._window, "Export the training", self._stem, {".gif": "Animation"}, write)

    def predict(self) -> None:
        from annviz.files.predictions import predict, predictions_csv, table_for_prediction

        def write(table: Path, path: Path) -> None:
            def work(trainer: Trainer) -> str:
                rows = table_for_prediction(trainer, table)
                predictions = predict(trainer, rows)
                write_file(path, predictions_csv(rows, predictions).encode())
                return "\n".join([f"Wrote {path.name}.", *predictions.notes])

            self.write(path, work)

        def ask(table: Path) -> None:
            stem = str(table.with_name(f"{table.stem}-predictions"))
            ask_where(self._window, "Save the predictions", stem, {".csv": "Table"}, partial(write, table))

        ask_which(self._window, "Choose the rows to predict", "All files (*)", ask)

    def write(self, path: Path, work: Callable[[Trainer], str | None]) -> None:
        """Works on a copy of the run, which trains on meanwhile. The work may return what to say."""
        run, banner = self._bench.borrow(), self._window.banner
        self._bench.tasks.start(
            lambda _: work(run.result()),
            lambda news: banner.show_news(news or f"Wrote {path.name}."),
            banner.show_message,
        )
        banner.show_news(f"Writing {path.name}…")

    @property
    def _stem(self) -> str:
        return Path(self._bench.snapshot.setup.dataset.problem.name).stem

    def _save_to(self, path: Path) -> None:
        def work(trainer: Trainer) -> str:
            save_run(trainer, path)
            return saving_note(trainer, path)

        self._saved = (self._bench.snapshot.setup, path)
        self.write(path, work)
        preferences.remember(path)

    def _import(self, path: Path, name: str | None = None) -> QObject:
        from annviz.ui.importer import ImportDialog

        dialog = ImportDialog(self._bench, self._window, path, name)
        dialog.imported.connect(partial(self._show, None if name else path))
        dialog.show()
        return dialog

    def _show(self, path: Path | None, trainer: Trainer, lesson: Lesson | None = None) -> None:
        self._bench.ask(lambda session: session.open(trainer, lesson))
        if path and path.suffix.lower() == ".onnx" and is_typed(trainer.settings):
            self._window.banner.show_news(
                "To train this model, open a table that fits it, and then the model again."
            )
        if path and not any(map(path.is_relative_to, (preferences.data_folder(), resource()))):
            preferences.remember(path)
            self._saved = (trainer.setup, path) if path.suffix.lower() == ".annviz" else None


def _open_model(path: Path, setup: Setup) -> Trainer:
    """On the table that is open, if it fits."""
    from annviz.files.onnx_import import open_model

    if setup.table:
        data = {key: getattr(setup.settings, key) for key in ("data", "task", *COLUMN_LISTS, *READING)}
        with suppress(InputError):
            return open_model(path, data, setup.table)
    return open_model(path, {})
