"""The trials as a figure, which has every row whatever the size of the window."""

from dataclasses import replace

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QWidget

from annviz.ui.style.theme import font, scaled
from annviz.ui.views.trials.chart import MARGIN, Chart

WIDTH = 880
WRAPPED = Qt.TextFlag.TextWordWrap


class Sheet(QWidget):
    """It is only ever printed."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.hide()

    def fill(self, answer: str, method: str, chart: Chart) -> None:
        self._chart = chart = replace(chart, width=scaled(WIDTH), button_width=0, room=0)
        self._paragraphs = []
        top = MARGIN // 2
        for text, face, colour in (
            (answer, font(17, strong=True), chart.theme.text),
            (method, font(), chart.theme.muted),
        ):
            box = QRect(MARGIN, top, chart.width - 2 * MARGIN, 1000)
            box.setHeight(QFontMetrics(face).boundingRect(box, WRAPPED, text).height())
            self._paragraphs.append((box, text, face, colour))
            top = box.bottom() + 7
        self._top = top + 10
        self.resize(chart.width, self._top + chart.head_height + chart.rows_height + chart.foot_height)

    def draw(self, painter: QPainter) -> None:
        for box, text, face, colour in self._paragraphs:
            painter.setFont(face)
            painter.setPen(QColor(colour))
            painter.drawText(box, WRAPPED, text)
        painter.translate(0, self._top)
        self._chart.draw_head(painter)
        painter.translate(0, self._chart.head_height)
        self._chart.draw_rows(painter)
        painter.translate(0, self._chart.rows_height)
        self._chart.draw_foot(painter)
