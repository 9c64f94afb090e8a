"""Opening, saving and exporting from the window."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QMimeData, QObject
from PySide6.QtWidgets import QMenu

from annviz.errors import InputError
from annviz.experiment.settings import COLUMN_LISTS, READING
from annviz.experiment.setup import Setup
from annviz.files.opening import NOT_TABLES, Document, open_document
from annviz.files.pictures import export_in_child
from annviz.files.saved.saved_run import save_run, saving_note
from annviz.files.writing import check_writable, write_file
from annviz.progress import report
from annviz.session.session import Session
from annviz.training.trainer import Trainer
from annviz.ui import preferences
from annviz.ui.autosave import Autosave
from annviz.ui.dialogs import ask_where, ask_which
from annviz.ui.tasks import Task
from annviz_resources import resource

if TYPE_CHECKING:
    from annviz.ui.window import Window

OPENABLE = (
    "Tables, runs and models (*.csv *.tsv *.txt *.data *.dat *.gz *.xlsx *.npz *ubyte *.annviz *.toml *.onnx)"
)


@dataclass(frozen=True)
class SavedFile:
    """The file that the run on show came from, or was last saved to."""

    setup: Setup
    path: Path
    stamp: object  # tells whether anyone has written it since


@dataclass(frozen=True)
class Opened:
    """What a file turned out to hold."""

    document: Document
    stamp: object = None  # of a saved run's file
    news: str = ""


class Documents(QObject):
    def __init__(self, window: "Window", is_kept: bool) -> None:
        super().__init__(window)
        self._window, self._bench = window, window.bench
        self.autosave = Autosave(window.bench, is_kept)
        self._saved: SavedFile | None = None
        self._writing: list[Task] = []

    def finish(self) -> str:
        """Waits for the files that are being written and for the last autosave. Returns what went wrong."""
        if self._bench.is_closed:
            return ""
        self._bench.cancel()
        tasks = [task for task in self._writing if task in self._bench.tasks.running]
        if autosave := self.autosave.save_now():
            self._window.progress.follow(autosave, "Keeping the run…")
            tasks.append(autosave)
        self._bench.ask(Session.pause)
        for task in tasks:
            while not task.wait(20):
                QCoreApplication.processEvents()  # for the progress strip and its Cancel
        return " ".join(task.refusal or task.failure.strip().rpartition("\n")[2] for task in tasks).strip()

    def close(self) -> None:
        self.autosave.close()

    def choose(self) -> None:
        ask_which(self._window, "Open", OPENABLE, self.open)

    def open(self, path: Path) -> None:
        if path.suffix.lower() not in NOT_TABLES:
            self._import(path)
            return
        setup = self._bench.snapshot.setup

        def read(_progress: object) -> Opened:
            if path.suffix.lower() == ".onnx":
                return _open_model(path, setup)
            stamp = _stamp(path) if path.suffix.lower() == ".annviz" else None
            return Opened(open_document(path, {}), stamp)

        task = self._bench.tasks.start(read, partial(self._show, path), self._window.banner.show_message)
        self._window.progress.follow(task, f"Opening {path.name}…")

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
        """Saves the run and its pins. Only the same run goes to the same, untouched file unasked."""
        saved = self._saved
        if saved and saved.setup is self._bench.snapshot.setup and not is_renamed:
            if _stamp(saved.path) in (saved.stamp, None):
                self._save_to(saved.path)
                return
            self._window.banner.show_message(
                f"{saved.path.name} has been changed elsewhere since this window had it. Choose where to save."
            )
        ask_where(
            self._window, "Save the run, with its rows", self._stem, {".annviz": "Saved run"}, self._save_to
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
            export_in_child(trainer, path, theme=theme, progress=report)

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
        """Does work that writes a file, on a copy of the run, which trains on meanwhile.

        The work may return what to say when it is done.
        """
        run, source = self._bench.borrow(), self._bench.snapshot.settings.data

        def checked_work() -> str | None:
            check_writable(path, spared=source)
            return work(run.result())

        self._start_writing(path, checked_work)

    def _start_writing(self, path: Path, work: Callable[[], str | None]) -> None:
        banner, tasks = self._window.banner, self._bench.tasks
        task = tasks.start(
            lambda _: work(),
            lambda news: banner.show_news(news or f"Wrote {path.name}."),
            banner.show_message,
        )
        self._writing = [*(other for other in self._writing if other in tasks.running), task]
        self._window.progress.follow(task, f"Writing {path.name}…")

    @property
    def _stem(self) -> str:
        return Path(self._bench.snapshot.setup.dataset.problem.name).stem

    def _save_to(self, path: Path) -> None:
        borrowed = self._bench.borrow_with_pins()
        earlier = [task for task in self._writing if task in self._bench.tasks.running]

        def work() -> str:
            for task in earlier:  # or an older save could land on top of this one
                task.wait()
            trainer, pins = borrowed.result()
            save_run(trainer, path, pins)
            self._saved = SavedFile(trainer.setup, path, _stamp(path))
            return saving_note(trainer, path, pins)

        self._start_writing(path, work)
        preferences.remember(path)

    def _import(self, path: Path, name: str | None = None) -> QObject:
        from annviz.ui.importer import ImportDialog

        dialog = ImportDialog(self._bench, self._window, path, name)
        dialog.imported.connect(lambda trainer: self._show(None if name else path, Opened(Document(trainer))))
        dialog.show()
        return dialog

    def _show(self, path: Path | None, opened: Opened) -> None:
        document = opened.document
        self._bench.ask(lambda session: session.open(document.trainer, document.lesson, document.pins))
        if opened.news:
            self._window.banner.show_news(opened.news)
        if path and not any(map(path.is_relative_to, (preferences.data_folder(), resource()))):
            preferences.remember(path)
            self._saved = SavedFile(document.trainer.setup, path, opened.stamp) if opened.stamp else None


def _stamp(path: Path) -> object:
    """Changes whenever the file is written. None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _open_model(path: Path, setup: Setup) -> Opened:
    """Opens a model on the table that is open if that fits, and otherwise alone, saying why."""
    from annviz.files.models.onnx_import import open_model

    advice = "To train this model, open a table that fits it, and then the model again."
    if setup.table:
        keys = ("data", "task", "missing", "group", *COLUMN_LISTS, *READING)
        try:
            data = {key: getattr(setup.settings, key) for key in keys}
            return Opened(Document(open_model(path, data, setup.table)))
        except InputError as error:
            advice = f"The model is open without data, since it does not fit the table. {error}"
    return Opened(Document(open_model(path, {})), news=advice)
