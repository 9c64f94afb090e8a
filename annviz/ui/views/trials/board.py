"""The chart on the screen: its rows scroll, answer to the pointer, and carry the buttons."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QPushButton, QScrollArea, QSizePolicy, QToolTip, QWidget

from annviz.analysis.trials.judging import Trial
from annviz.ui.style.text import as_html
from annviz.ui.style.theme import scaled
from annviz.ui.views.trials.chart import MARGIN, Chart
from annviz.ui.widgets.basic import button, set_role


class Band(QWidget):
    """Shows one band of the chart."""

    def __init__(self, parent: QWidget, draw: Callable[[QPainter], None]) -> None:
        super().__init__(parent)
        self._draw = draw

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._draw(painter)


class Rows(QWidget):
    def __init__(self, describe: Callable[[Trial], list[str]]) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setAccessibleName("Trials")
        self.chart: Chart | None = None
        self._describe = describe
        self._pointed: int | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.chart:
            with QPainter(self) as painter:
                self.chart.draw_rows(painter, self._pointed)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self._row_at(event.position().y()))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.chart and (row := self._row_at(event.y())) is not None:
            lines = self._describe(self.chart.evidence.trials[row])
            QToolTip.showText(event.globalPos(), "<br>".join(map(as_html, lines)), self)
            return True
        return super().event(event)

    def _row_at(self, y: float) -> int | None:
        return int(y // self.chart.row_height) if self.chart and 0 <= y < self.chart.rows_height else None

    def _point_at(self, row: int | None) -> None:
        if row != self._pointed:
            self._pointed = row
            self.update()


class Board(QWidget):
    chosen = Signal(object)  # a trial

    def __init__(self, describe: Callable[[Trial], list[str]]) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.rows = Rows(describe)
        self._head, self._foot = Band(self, self._draw_head), Band(self, self._draw_foot)
        self.area = QScrollArea(self)
        self.area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.area.setAccessibleName("The list of trials")
        self.area.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # so that keys can scroll it
        self.area.setWidget(self.rows)
        self.buttons: list[QPushButton] = []
        self._offered: list[Trial] = []

    @property
    def chart(self) -> Chart | None:
        return self.rows.chart

    def show_chart(self, chart: Chart | None, offered: list[Trial], in_use: Trial | None) -> None:
        """Shows the chart at the board's own size, with a button for each trial that is offered."""
        self.rows.chart, self._offered = chart, offered
        for part in (self._head, self.area, self._foot):
            part.setVisible(bool(chart))
        if not chart:
            self.area.verticalScrollBar().setValue(0)
            return
        evidence = chart.evidence
        self.rows.setAccessibleDescription(
            " ".join(f"{trial.label}: {evidence.effect(trial)}." for trial in evidence.trials)
        )
        while len(self.buttons) < len(offered):
            self._add_button()
        for each, trial in zip(self.buttons, offered, strict=False):
            each.setText("In use" if trial is in_use else "Use it")
            each.setAccessibleName(f"{each.text()}: {trial.label}")
            each.setEnabled(trial is not in_use)
            set_role(each, "primary" if trial is evidence.best and not in_use else "")
        for i, each in enumerate(self.buttons):
            each.setVisible(i < len(offered))
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _add_button(self) -> None:
        tip = "Restarts with this change and trains to the end. Ctrl+Z brings this run back."
        new = button("Use it", tip, partial(self._choose, len(self.buttons)))
        new.setParent(self.rows)
        QWidget.setTabOrder(self.buttons[-1] if self.buttons else self.area, new)
        self.buttons.append(new)

    def _choose(self, which: int) -> None:
        self.chosen.emit(self._offered[which])

    def _arrange(self) -> None:
        if not (chart := self.chart):
            return
        width, head, foot = self.width(), chart.head_height, chart.foot_height
        room = max(self.height() - head - foot, 0)
        chart = self.rows.chart = replace(chart, width=width, room=room)
        height = min(chart.rows_height, room)
        self._head.setGeometry(0, 0, width, head)
        self.area.setGeometry(0, head, width, height)
        self._foot.setGeometry(0, head + height, width, foot)
        self.rows.resize(width - MARGIN // 2, chart.rows_height)  # the scroll bar takes the rest
        for each, trial in zip(self.buttons, self._offered, strict=False):
            top = round(chart.y(chart.evidence.trials.index(trial)) - scaled(25) / 2)
            each.setGeometry(width - MARGIN - chart.button_width, top, chart.button_width, scaled(25))
        self.update()

    def _draw_head(self, painter: QPainter) -> None:
        if self.chart:
            self.chart.draw_head(painter)

    def _draw_foot(self, painter: QPainter) -> None:
        if self.chart:
            self.chart.draw_foot(painter)
