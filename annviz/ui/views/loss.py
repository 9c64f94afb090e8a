"""The loss curves."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QToolButton

from annviz.core.arrays import Array
from annviz.run.history import AXES, EPOCHS, LOSS, SAMPLES, SECONDS, UPDATES, thin
from annviz.ui.colours import round_up
from annviz.ui.plot import Plot, pen
from annviz.ui.text import number
from annviz.ui.theme import font, icon
from annviz.ui.view import View
from annviz.ui.widgets import Choice, column, control, frame, row, tool_button
from annviz.ui.workbench import Workbench

NAMES = {"train": "training", "test": "test", "batch": "batch"}
TIPS = {
    "train": "Shows the mean loss over the training rows.",
    "test": "Shows the mean loss over rows that training never sees.",
    "batch": "Shows the loss of each update's own batch.",
}
MOST_MARKS = 24
FIRST_UPDATES = 3_000  # the axis of a longer run starts this long, and grows in steps


class LossView(View):
    interval = 1 / 22

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.plot = Plot("Loss curves")
        self.plot.read_out = self._read
        self.printed = [self.plot]
        self.plot.axes[1].setGrid(255)
        self.plot.axes[1].setZValue(-200)
        self.curves = {
            name: pg.PlotCurveItem(antialias=name != "batch", connect="finite") for name in reversed(NAMES)
        }
        for item in self.curves.values():
            self.plot.addItem(item)
        self.marks: list[pg.InfiniteLine] = []
        self._marked: object = None

        self.toggles = {name: self._toggle(name) for name in NAMES}
        self.scale = control(
            Choice({True: "Log", False: "Linear"}),
            "Loss scale",
            "A log scale shows small losses too.",
            "quiet",
        )
        axes = {axis: AXES[axis].capitalize() for axis in (EPOCHS, UPDATES, SAMPLES, SECONDS)}
        self.axis = control(
            Choice(axes), "Horizontal axis", "What training's progress is counted in.", "quiet"
        )
        self.scale.chosen.connect(self.catch_up)
        self.axis.chosen.connect(self.catch_up)
        self.tools = frame(row(*self.toggles.values(), self.scale, self.axis, spacing=2))
        self.setLayout(column(self.plot))
        self.setMinimumHeight(130)

    def rebuild(self) -> None:
        theme = self.theme
        self.plot.wear(theme)
        self.colours = {"train": theme.text, "test": theme.test, "batch": theme.batch}
        for name, curve in self.curves.items():
            curve.setPen(pen(self.colours[name], 1 if name == "batch" else 1.8))
            self.toggles[name].setIcon(icon("minus", self.colours[name]))
        self._marked = None

    def refresh(self) -> None:
        curves, axis = self.snapshot.measured.curves, self.axis.value
        x_end = self._x_end()
        pixels = self.plot.width() * curves["train"][-1, axis] / x_end
        heights: list[Array] = []
        ends = []
        for name in NAMES:
            points = curves[name] if self.toggles[name].isChecked() else curves[name][:0]
            points = thin(points, int(max(pixels, 50)) // (1 if name == "batch" else 6))
            y = self._heights(points[:, LOSS])
            self.curves[name].setData(points[:, axis], y)
            if name == "batch":  # a lucky batch can be all but perfect, and must not stretch the axis
                y = y[y >= min((each.min() for each in heights if len(each)), default=-np.inf) - 0.5]
            elif len(y):
                ends.append((points[-1, axis], y[-1], self.colours[name]))
            heights.append(y[np.isfinite(y)])
        self.plot.dots = ends
        self.plot.viewport().update()
        self.plot.key = {NAMES[name]: self.colours[name] for name in NAMES if len(self.curves[name].xData)}
        self.plot.frame(
            (0, x_end), self._fit_range(np.concatenate(heights)), (AXES[axis], "loss"), self.scale.value
        )
        self._place_marks(x_end)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.catch_up()

    def _toggle(self, name: str) -> QToolButton:
        toggle = tool_button(NAMES[name], TIPS[name], self.catch_up, "legend")
        toggle.setCheckable(True)
        toggle.setChecked(True)
        toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        return toggle

    def _heights(self, losses: Array) -> Array:
        finite = np.where(losses < 1e300, losses, np.nan)
        return np.log10(np.maximum(finite, 1e-30)) if self.scale.value else finite

    def _x_end(self) -> float:
        """Where the run will end, if that is near, so that the axis can stand still."""
        state, axis = self.snapshot.state, self.axis.value
        measured = self.snapshot.measured
        now = (state.progress.updates, state.epochs_done, state.progress.samples, measured.seconds)[axis]
        per_epoch = {
            EPOCHS: 1,
            UPDATES: math.ceil(state.rows / state.descent.batch_size),
            SAMPLES: state.rows,
        }
        if axis == SECONDS or self.snapshot.diverged:
            return round_up(max(1.05 * now, 0.01))
        end = max(now + max(0, state.settings.epochs - state.epochs_done) * per_epoch[axis], 1)
        return min(
            float(f"{end:.10g}"),
            round_up(max(1.2 * now, FIRST_UPDATES * per_epoch[axis] / per_epoch[UPDATES])),
        )

    def _fit_range(self, heights: Array) -> tuple[float, float]:
        """Round the data, in steps: an axis that followed every frame could not be read."""
        low, high = (float(heights.min()), float(heights.max())) if len(heights) else (0.0, 1.0)
        if not self.scale.value:
            step = round_up(high or 1) / 10
            return 0, step * (high // step + 1.3)
        step = 0.25 * max(1, round((high - low) / 3))
        return step * math.floor(low / step - 0.3), step * (math.ceil(high / step) + 0.2)

    def _place_marks(self, x_end: float) -> None:
        measured, axis = self.snapshot.measured, self.axis.value
        marks = measured.marks[-MOST_MARKS:]
        if (marked := (marks, axis, x_end, self.width())) == self._marked:
            return
        self._marked = marked
        while self.marks:
            self.plot.removeItem(self.marks.pop())
        points, room = measured.curves["batch"], self.plot.width()
        for update, text in reversed(marks):
            x = float(np.interp(update, points[:, UPDATES], points[:, axis]))
            pixel, width = x / x_end * self.plot.width(), self.fontMetrics().horizontalAdvance(text)
            line = pg.InfiniteLine(x, pen=pen(self.theme.muted, 1, Qt.PenStyle.DashLine))
            # A label stands to the right of its mark, or else to the left, and gives way to a later one.
            side = 0 if pixel + width < room - 20 else 1
            if pixel <= room + 1 and pixel - side * width > 0:
                line.label = pg.InfLineLabel(
                    line, text, position=1, anchors=[(side, 0)] * 2, color=self.theme.soft
                )
                line.label.setFont(font(11))
                room = pixel - side * width
            self.plot.addItem(line)
            self.marks.append(line)

    def _read(self, point: QPointF) -> list[str]:
        measured, axis = self.snapshot.measured, self.axis.value
        train = measured.curves["train"]
        nearest = train[np.abs(train[:, axis] - point.x()).argmin()]
        self.plot.rule = float(nearest[axis])
        lines = [f"Epoch {nearest[EPOCHS]:,.6g} · update {nearest[UPDATES]:,.0f}"]
        for name in NAMES:
            points = measured.curves[name]
            if len(found := points[points[:, UPDATES] == nearest[UPDATES], LOSS]):
                lines.append(f"{NAMES[name]} loss {number(found[0], 4)}")
        return (
            lines
            + [
                text
                for update, text in measured.marks
                if abs(update - nearest[UPDATES]) <= 0.01 * train[-1, UPDATES]
            ][:3]
        )
