"""Drawing data with the mouse."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QButtonGroup

from annviz.core.arrays import Array
from annviz.data.builtin.generated import REACH
from annviz.experiment.source import DRAWN
from annviz.session.session import Session
from annviz.ui.bridge.view import View
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.style.theme import icon
from annviz.ui.widgets.basic import tool_button
from annviz.ui.widgets.layouts import row
from annviz.ui.widgets.plot import Plot, pen

CLASSES, ERASER = 6, -1
APART, ERASED = 0.2, 0.35  # in the plot's units: between a stroke's points, and round the eraser
EDGE = 1.1 * REACH


class DrawingBar(View):
    """The brushes. While they are on show, the plot is a canvas."""

    def __init__(self, bench: Workbench, plot: Plot) -> None:
        super().__init__(bench)
        self._plot, self.brush = plot, 0
        self._stroke: list[tuple[float, float]] = []
        self._stroke_points = pg.ScatterPlotItem(size=8)
        plot.addItem(self._stroke_points)
        self.brushes = {
            i: tool_button(f"Class {i}", f"Draws points of class {i}.", partial(self._pick, i), "swatch")
            for i in range(CLASSES)
        }
        self.brushes[ERASER] = tool_button("Erase", "Rubs points out.", partial(self._pick, ERASER))
        group = QButtonGroup(self)
        for brush in self.brushes.values():
            brush.setCheckable(True)
            group.addButton(brush)
        self.brushes[0].setChecked(True)
        clear = tool_button("Clear", "Starts again from two points.", self.begin)
        self.setLayout(row(*self.brushes.values(), None, clear, spacing=1))
        plot.clicked.connect(self._paint)
        plot.dragged.connect(self._paint)
        plot.released.connect(self._finish_stroke)

    def begin(self) -> None:
        """Starts a drawing with one point of each of two classes, since a network needs some rows."""
        self.bench.ask(
            partial(Session.draw, points=np.array([[-1.5, -1.5], [1.5, 1.5]]), labels=np.arange(2))
        )

    def rebuild(self) -> None:
        for i, colour in enumerate(self.theme.class_colours(CLASSES)):
            self.brushes[i].setIcon(icon("dot", colour.name()))
        self._stroke_points.clear()

    def _pick(self, brush: int) -> None:
        self.brush = brush

    def _paint(self, pixel: QPointF) -> None:
        at = self._plot.data_at(pixel)
        is_inside = self.isVisible() and max(abs(at.x()), abs(at.y())) < EDGE
        if is_inside and not any(np.hypot(at.x() - x, at.y() - y) < APART for x, y in self._stroke):
            self._stroke.append((at.x(), at.y()))
            colour = (
                self.theme.surface if self.brush == ERASER else self.theme.class_colours(CLASSES)[self.brush]
            )
            self._stroke_points.setData(
                pos=np.array(self._stroke), brush=colour, pen=pen(self.theme.muted, 1, Qt.PenStyle.DotLine)
            )

    def _finish_stroke(self) -> None:
        stroke, self._stroke = np.array(self._stroke), []
        if len(stroke):
            self.bench.ask(partial(_add_stroke, stroke=stroke, brush=self.brush))


def _add_stroke(session: Session, stroke: Array, brush: int) -> None:
    dataset = session.trainer.setup.dataset
    if session.trainer.settings.data != DRAWN:
        return
    points = np.column_stack([column.values for column in dataset.problem.features])
    labels = dataset.problem.targets[0].values.astype(np.intp)
    if brush == ERASER:
        is_kept = np.linalg.norm(points[:, None] - stroke, axis=2).min(axis=1) > ERASED
        if not is_kept.any():  # a run needs a row
            is_kept[-1] = True
        session.draw(points[is_kept], labels[is_kept])
    else:
        session.draw(np.vstack([points, stroke]), np.append(labels, [brush] * len(stroke)))
