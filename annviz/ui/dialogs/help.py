"""The list of keys, and the credits."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QLayout, QWidget

from annviz.data.builtin.real import REAL
from annviz.ui.style.theme import font
from annviz.ui.widgets.basic import button, label
from annviz.ui.widgets.layouts import column, row

POINTER = {
    "Wheel": "Zooms the graph.",
    "Click": "Selects a neuron, weight or bias.",
    "Drag": "Pans the graph, or changes the selected weight.",
    "Double click": "Shows the whole graph.",
}


def show_keys(window: QWidget, actions: Iterable[QAction]) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    keys = {a.shortcut().toString(native): a.toolTip() for a in actions if a.shortcuts()}
    grid = QGridLayout()
    grid.setHorizontalSpacing(20)
    for i, (key, tip) in enumerate((keys | POINTER).items()):
        grid.addWidget(label(key, "strong"), i, 0)
        grid.addWidget(label(tip), i, 1)
    _show(window, "Keys", grid)


def show_about(window: QWidget) -> None:
    from importlib.metadata import version  # slow to import

    title = label(f"annviz {version('annviz')}")
    title.setFont(font(20, strong=True))
    credits = [label(f"{each.label}: {each.credit}. {each.licence}.", "muted") for each in REAL.values()]
    text = label("Watch a neural network learn, stop it, and follow every number. MIT licence.")
    _show(window, "About annviz", column(title, text, 8, label("Data sets", "strong"), *credits))


def _show(window: QWidget, title: str, content: QLayout) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    close = button("Close", "Closes this window.", dialog.close)
    dialog.setLayout(column(content, 8, row(None, close), margins=(20,)))
    dialog.show()
