"""The few windows besides the main one. Training goes on behind them."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QFileDialog, QGridLayout, QLayout

from annviz.data.builtin.real import REAL
from annviz.files.worksheet import DECIMALS, FORMATS, worksheet
from annviz.files.writing import write_file
from annviz.stepping.trace import trace_update
from annviz.training.trainer import Trainer
from annviz.ui.layouts import column, row
from annviz.ui.theme import font
from annviz.ui.widgets import button, label

if TYPE_CHECKING:
    from annviz.ui.window import Window

POINTER = {
    "Wheel": "Zooms the graph.",
    "Click": "Selects a neuron, weight or bias.",
    "Drag": "Pans the graph, or changes the selected weight.",
    "Double click": "Shows the whole graph.",
}


def ask_which(window: "Window", title: str, kinds: str, choose: Callable[[Path], None]) -> None:
    dialog = QFileDialog(window, title)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters(list(dict.fromkeys([kinds, "All files (*)"])))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda name: choose(Path(name)))
    dialog.open()


def save_worksheet(window: "Window", answers: bool) -> None:
    formats = {page.suffix: name for name, page in FORMATS.items()}
    study = window.bench.study
    notation, decimals = "batch" if study.in_batch_notation else "auto", max(study.decimals, DECIMALS)

    walk = window.bench.snapshot.walk

    def write(trainer: Trainer, path: Path) -> None:
        trace = walk.trace if walk else trace_update(trainer.next_learner())
        if walk and not walk.row_is_in_batch:  # the row that was picked is the one to write out
            trace = trace_update(trace.before, walk.row.part)
        write_file(path, worksheet(trace, formats[path.suffix.lower()], answers, notation, decimals).encode())

    def save(path: Path) -> None:
        window.documents.write(path, partial(write, path=path))

    ask_where(
        window, "Save a worksheet", "worksheet", {".md": "Markdown", ".tex": "LaTeX", ".txt": "Text"}, save
    )


def ask_where(
    window: "Window", title: str, stem: str, kinds: Mapping[str, str], save: Callable[[Path], None]
) -> None:
    """`kinds` names each suffix. The path that `save` gets has one of them."""
    suffixes = {f"{name} (*{suffix})": suffix for suffix, name in kinds.items()}
    dialog = QFileDialog(window, title, stem)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(suffixes[name]))

    def accept(name: str) -> None:
        if Path(name).suffix.lower() in kinds:
            save(Path(name))
        else:
            window.banner.show_message(f"Nothing was saved: the name must end in {', '.join(kinds)}.")

    dialog.fileSelected.connect(accept)
    dialog.open()


def show_keys(window: "Window") -> None:
    native = QKeySequence.SequenceFormat.NativeText
    keys = {a.shortcut().toString(native): a.toolTip() for a in window.commands.values() if a.shortcuts()}
    grid = QGridLayout()
    grid.setHorizontalSpacing(20)
    for i, (key, tip) in enumerate((keys | POINTER).items()):
        grid.addWidget(label(key, "strong"), i, 0)
        grid.addWidget(label(tip), i, 1)
    _show(window, "Keys", grid)


def show_about(window: "Window") -> None:
    from importlib.metadata import version  # slow to import

    title = label(f"annviz {version('annviz')}")
    title.setFont(font(20, strong=True))
    credits = [label(f"{each.label}: {each.credit}. {each.licence}.", "muted") for each in REAL.values()]
    text = label("Watch a neural network learn, stop it, and follow every number. MIT licence.")
    _show(window, "About annviz", column(title, text, 8, label("Data sets", "strong"), *credits))


def _show(window: "Window", title: str, content: QLayout) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    close = button("Close", "Closes this window.", dialog.close)
    dialog.setLayout(column(content, 8, row(None, close), margins=(20,)))
    dialog.show()
