"""For regression: each row's prediction against its true value."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from annviz.ui.plot import Plot, pen
from annviz.ui.text import output_names
from annviz.ui.view import View
from annviz.ui.widgets import column
from annviz.ui.workbench import Workbench

MOST_POINTS = 500


class EstimatesView(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.plot = Plot("Predicted against true")
        self.perfect = pg.PlotCurveItem(antialias=True)
        self.train, self.test = pg.ScatterPlotItem(), pg.ScatterPlotItem()
        for item in (self.perfect, self.train, self.test):
            self.plot.addItem(item)
        self.setLayout(column(self.plot))

    def rebuild(self) -> None:
        self.plot.wear(self.theme)
        values = self.setup.dataset.problem.targets[0].values
        margin = 0.08 * np.ptp(values) or 1.0
        self._range = (float(values.min() - margin), float(values.max() + margin))
        self.perfect.setData(
            np.array(self._range), np.array(self._range), pen=pen(self.theme.muted, 1, Qt.PenStyle.DashLine)
        )

    def refresh(self) -> None:
        if self.setup.dataset.problem.classes:
            return
        name, measured, theme = output_names(self.setup)[0], self.snapshot.measured, self.theme
        self.plot.frame(self._range, self._range, (f"true {name}", f"predicted {name}"))
        for points, fit, style in (
            (
                self.train,
                measured.train,
                {"size": 7, "brush": theme.positive, "pen": pen(theme.surface, 0.8)},
            ),
            (self.test, measured.test, {"size": 6, "brush": theme.surface, "pen": pen(theme.test, 1.5)}),
        ):
            every = len(fit.part) // MOST_POINTS + 1
            # A prediction that is off the chart is shown at its edge.
            points.setData(
                x=fit.true[::every, 0], y=np.clip(fit.predicted[::every, 0], *self._range), **style
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.catch_up()
