"""The table of pinned runs, which is also the key to their colours."""

import math
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QModelIndex, Qt
from PySide6.QtGui import QColor, QHideEvent
from PySide6.QtWidgets import QHeaderView

from annviz.session.pin_summaries import RunSummary, score_name
from annviz.session.session import Session
from annviz.training.history import AXES, EPOCHS, SECONDS
from annviz.ui.bridge.view import View
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.style.colours import pin_colours
from annviz.ui.style.text import as_html, number
from annviz.ui.style.theme import icon, scaled
from annviz.ui.widgets.layouts import column
from annviz.ui.widgets.tables import Cell, TableModel, table_view

LABEL, OPEN, REMOVE = 0, 6, 7
ROW_HEIGHT, MOST_IN_SIGHT = 20, 8
TIPS = (
    "Double-click a run to rename it.",
    "How many updates one epoch makes.",
    "Working time, without drawing and waiting.",
    "How far a batch's gradient is from that of all rows at the start, in lengths of the latter.",
    "How long it took for the training loss to fall this low, counted as the loss plot's axis is.",
    "On the test rows, if there are any.",
    "Makes this the run on show; Ctrl+Z goes back.",
    "Removes this run.",
)


class RunsModel(TableModel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench = bench
        self.pin_summaries: list[RunSummary] = []
        self._colours: dict[int, str] = {}
        self._texts: dict[int, list[str]] = {}  # of the rows that have been in sight

    def follow(self) -> None:
        snapshot = self._bench.snapshot
        score = score_name(snapshot.pin_summaries)
        goal = f"{AXES[self._bench.axis].capitalize()} to {snapshot.goal_loss:g}"
        self.pin_summaries, self._texts = snapshot.pin_summaries, {}
        self._colours = pin_colours(self._bench.theme, [each.number for each in self.pin_summaries])
        self.reshape(
            len(self.pin_summaries), ["Run", "Updates/epoch", "Time/update", "Noise", goal, score, "", ""]
        )

    def flags(self, index: Cell) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() == LABEL else flags

    def data(self, index: Cell, role: int = 0) -> Any:
        each, theme = self.pin_summaries[index.row()], self._bench.theme
        match role:
            case Qt.ItemDataRole.DisplayRole | Qt.ItemDataRole.EditRole:
                if index.row() not in self._texts:
                    self._texts[index.row()] = _cells(each, self._bench.axis)
                return self._texts[index.row()][index.column()]
            case Qt.ItemDataRole.DecorationRole if index.column() == LABEL:
                return icon("dot", self._colours[each.number])
            case Qt.ItemDataRole.ForegroundRole if index.column() >= OPEN:
                return QColor(theme.muted)
            case Qt.ItemDataRole.ToolTipRole:
                return as_html(f"{each.label}. {TIPS[index.column()]}")
        return None

    def setData(self, index: Cell, value: Any, role: int = 0) -> bool:
        self._bench.ask(partial(Session.rename, number=self.pin_summaries[index.row()].number, name=value))
        return True


def _cells(run: RunSummary, axis: int) -> list[str]:
    return [
        run.label,
        f"{run.updates_per_epoch:,}",
        _time(run),
        number(run.noise, 2),
        _reached(run, axis),
        _score(run),
        "Open",
        "×",
    ]


def _time(run: RunSummary) -> str:
    microseconds = 1e6 * run.seconds_per_update
    if math.isnan(microseconds):
        return "–"
    if microseconds < 1e4:
        return f"{microseconds:.0f} µs"
    return f"{microseconds / 1e3:,.0f} ms"


def _reached(run: RunSummary, axis: int) -> str:
    when = run.reached[axis] if run.reached else math.nan
    if math.isnan(when):
        return "–"
    if axis in (EPOCHS, SECONDS) and when < 100:
        return f"{when:.3g}"
    return f"{when:,.0f}"


def _score(run: RunSummary) -> str:
    if run.diverged:
        return "diverged"
    if run.is_accuracy and math.isfinite(run.score):
        return f"{run.score:.1%}"
    return number(run.score)


class RunsView(View):
    interval = 0.2
    shows_pins = True

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.model = RunsModel(bench)
        self.table = table_view(self.model, "Pinned runs", "Runs that are kept to compare with.")
        self.table.verticalHeader().setMinimumSectionSize(ROW_HEIGHT)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.clicked.connect(self._act)
        self.table.activated.connect(self._act)
        self.table.setMouseTracking(True)
        self.table.entered.connect(self._point)
        self.setLayout(column(self.table, margins=(14, 2, 8, 2)))
        self.hide()
        bench.changed.connect(lambda: self.setVisible(bool(self.snapshot.pin_summaries)))

    def refresh(self) -> None:
        self.model.follow()
        self.table.verticalHeader().setDefaultSectionSize(scaled(ROW_HEIGHT))
        header = self.table.horizontalHeader()
        header.setMinimumSectionSize(20)
        header.setSectionResizeMode(LABEL, QHeaderView.ResizeMode.Stretch)
        for section, width in enumerate((98, 84, 52, 112, 66, 44, 22), start=1):
            header.resizeSection(section, scaled(width))
        for section in (1, 2):  # the run's name matters more than these
            self.table.setColumnHidden(section, self.width() < scaled(560 if section == 1 else 640))
        self.table.viewport().update()
        most = min(max((self.window().height() - 460) // scaled(2 * ROW_HEIGHT), 4), MOST_IN_SIGHT)
        self.setFixedHeight(scaled(ROW_HEIGHT * min(len(self.model.pin_summaries), most) + 34))

    def leaveEvent(self, event: QEvent) -> None:
        self.bench.point_at_pin(None)

    def hideEvent(self, event: QHideEvent) -> None:
        self.bench.point_at_pin(None)

    def _point(self, index: QModelIndex) -> None:
        self.bench.point_at_pin(self.model.pin_summaries[index.row()].number)

    def _act(self, index: QModelIndex) -> None:
        if action := {OPEN: Session.reopen, REMOVE: Session.unpin}.get(index.column()):
            self.bench.ask(partial(action, number=self.model.pin_summaries[index.row()].number))
