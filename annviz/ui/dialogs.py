"""The few windows besides the main one. Training goes on behind them."""

from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QFileDialog, QGridLayout, QLayout

from annviz.data.real import REAL
from annviz.ui.theme import font
from annviz.ui.widgets import button, column, label, row

if TYPE_CHECKING:
    from annviz.ui.window import Window

POINTER = {"Wheel": "Zooms the graph.", "Drag": "Pans the graph.", "Double click": "Shows the whole graph."}


def open_file(window: "Window") -> None:
    dialog = QFileDialog(window, "Open a table or an experiment")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(window.opener.open)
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
