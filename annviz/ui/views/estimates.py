"""For regression: each row's prediction against its true value."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QResizeEvent

from annviz.core.arrays import Array
from annviz.run.evaluation import Fit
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
        self.plot.clicked.connect(self._follow)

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
            places = self._places(fit)[:: len(fit.part) // MOST_POINTS + 1]
            below, above = (places[:, 1] == end for end in self._range)
            points.setData(pos=places[~(below | above)], **style)
            for is_off, arrow in ((below, "t"), (above, "t1")):
                if is_off.any():
                    points.addPoints(pos=places[is_off], symbol=arrow, size=16, brush=theme.bad, pen=None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.catch_up()

    def _places(self, fit: Fit) -> Array:
        """A prediction that is off the chart is at its edge, where it is drawn as an arrow."""
        return np.column_stack([fit.true[:, 0], np.clip(np.nan_to_num(fit.predicted[:, 0]), *self._range)])

    def _follow(self, pixel: QPointF) -> None:
        fits = (self.snapshot.measured.train, self.snapshot.measured.test)
        index = self.plot.nearest(np.vstack([self._places(fit) for fit in fits]), pixel)
        if index is not None:
            self.bench.follow_row(int(np.concatenate([fit.part.rows for fit in fits])[index]))
