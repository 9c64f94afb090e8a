"""The rows of the data under their own column names, worst first. A click follows one through the network."""

from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QColor

from annviz.data.table import Column
from annviz.errors import count
from annviz.session.snapshot import Measured
from annviz.training.evaluation import Fit
from annviz.ui.bridge.view import View
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.style.colours import picture_of
from annviz.ui.style.text import cell_text, number
from annviz.ui.widgets.basic import label, quiet_choice, tool_button
from annviz.ui.widgets.layouts import column, row
from annviz.ui.widgets.tables import Cell, TableModel, table_view

LEADING = ("Row", "True", "Predicted", "Loss")
ROW, TRUE, PREDICTED, LOSS = range(len(LEADING))


class RowsModel(TableModel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench = bench
        self.order = np.empty(0, np.intp)
        self._features: tuple[Column, ...] = ()

    def show_rows(self, fit: Fit, cell: tuple[int, int] | None) -> None:
        """Lists all of the fit's rows, or those of one cell of the confusion matrix."""
        true, predicted, problem = fit.true, fit.predicted, fit.setup.dataset.problem
        order = np.argsort(-fit.losses, kind="stable")
        if cell:
            order = order[(true[order] == cell[0]) & (predicted[order] == cell[1])]
        features = () if problem.image_side else problem.features
        self.fit, self.order, self._features = fit, order, features
        self._problem, self._true, self._predicted = problem, true, predicted
        self.reshape(len(order), [*LEADING, *(feature.name for feature in features)])

    def row_number(self, place: int) -> int:
        return int(self.fit.part.rows[self.order[place]])

    def data(self, index: Cell, role: int = 0) -> Any:
        at, which, classes = self.order[index.row()], index.column(), self._problem.classes
        if role == Qt.ItemDataRole.DecorationRole and which == ROW and (side := self._problem.image_side):
            return picture_of(self.fit.part.x[at], side, self._bench.theme).scaled(28, 28)
        if role == Qt.ItemDataRole.ForegroundRole and which == PREDICTED and classes:
            return QColor(self._bench.theme.bad) if self._true[at] != self._predicted[at] else None
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if which in (PREDICTED, LOSS) and self._bench.hides_answers:
            return "?"
        if which == ROW:
            return f"{self.row_number(index.row()):,}"
        if which in (TRUE, PREDICTED):
            answer = (self._true if which == TRUE else self._predicted)[at]
            return classes[answer] if classes else ", ".join(f"{value:.5g}" for value in answer)
        if which == LOSS:
            return number(self.fit.losses[at])
        feature = self._features[which - len(LEADING)]
        return cell_text(feature, int(np.searchsorted(self._problem.rows, self.row_number(index.row()))))


class RowsView(View):
    interval = 0.5  # long enough to read

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.model = RowsModel(bench)
        self.table = table_view(self.model, "Rows", "Click a row to follow it through the network.")
        self.table.horizontalHeader().setDefaultSectionSize(72)
        self.table.horizontalHeader().setResizeContentsPrecision(30)
        self.table.activated.connect(self._follow)
        self.table.clicked.connect(self._follow)
        self.part = quiet_choice({}, "Which rows", "The rows that training sees, or those that it does not.")
        self.part.chosen.connect(self.show_all)
        self.caption = label(role="muted")
        self.caption.setMinimumWidth(40)
        self.all = tool_button("Show all", "Lists the rows of every class again.", self.show_all)
        self.setLayout(
            column(
                row(self.part, self.caption, None, self.all, spacing=2),
                self.table,
                spacing=2,
                margins=(10, 4, 8, 4),
            )
        )
        self.cell: tuple[int, int] | None = None
        self._shown: Measured | None = None

    def show_cell(self, true: int, predicted: int) -> None:
        self.part.setCurrentIndex(0)
        self.cell, self._shown = (true, predicted), None
        self.catch_up()

    def show_all(self) -> None:
        self.cell = self._shown = None
        self.catch_up()

    def rebuild(self) -> None:
        dataset = self.setup.dataset
        self.part.offer(({"test": "Test rows"} if len(dataset.test) else {}) | {"train": "Training rows"})
        self.table.verticalHeader().setDefaultSectionSize(32 if dataset.problem.image_side else 22)
        self.cell = self._shown = None

    def refresh(self) -> None:
        measured = self.snapshot.measured
        self.table.viewport().update()
        if measured is self._shown:
            return
        self._shown = measured
        self.model.show_rows(measured.test if self.part.value == "test" else measured.train, self.cell)
        for which in range(len(LEADING)):  # as narrow as they can be, to leave room for the data
            self.table.resizeColumnToContents(which)
        sampled = " of a sample" if measured.is_estimate else ""
        self.caption.setText(f"{count(len(self.model.order), 'row')}{sampled}, worst first")
        if self.cell and (classes := self.setup.dataset.problem.classes):
            self.caption.setText(
                f"{classes[self.cell[0]]} taken for {classes[self.cell[1]]}: {len(self.model.order):,}"
            )
        self.all.setVisible(self.cell is not None)
        self.part.setVisible(self.cell is None)

    def _follow(self, index: QModelIndex) -> None:
        self.bench.follow_row(self.model.row_number(index.row()))
