"""What the window's tables have in common."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QTableView

from annviz.ui.style.theme import font
from annviz.ui.widgets.basic import control

Cell = QModelIndex | QPersistentModelIndex
TOP = QModelIndex()


class TableModel(QAbstractTableModel):
    """A model with titled columns, which a subclass fills in `data`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._rows = 0
        self._titles: list[str] = []

    def reshape(self, rows: int, titles: Sequence[str]) -> None:
        """Sets the rows and the titles. Only a new shape resets the view, and so its editor and its scrolling."""
        if (rows, len(titles)) != (self._rows, len(self._titles)):
            self.beginResetModel()
            self._rows, self._titles = rows, list(titles)
            self.endResetModel()
        elif list(titles) != self._titles:
            self._titles = list(titles)
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(titles) - 1)

    def rowCount(self, parent: Cell = TOP) -> int:
        return self._rows

    def columnCount(self, parent: Cell = TOP) -> int:
        return len(self._titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._titles[section] if is_title and section < len(self._titles) else None


def table_view(model: TableModel, name: str, tip: str) -> QTableView:
    table = control(QTableView(showGrid=False, wordWrap=False), name, tip)
    table.setModel(model)
    table.setFont(font(12, figures=True))
    table.setTabKeyNavigation(False)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.horizontalHeader().setFont(font(12))
    table.horizontalHeader().setHighlightSections(False)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(22)
    return table
