"""The loss curves of the pinned runs, which are worked out and drawn again only when they change."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from annviz.core.arrays import Array
from annviz.session.pin_summaries import RunSummary
from annviz.training.history import LOSS
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.style.colours import FEW_PINS, pin_colours
from annviz.ui.style.text import number
from annviz.ui.widgets.curves import Curves
from annviz.ui.widgets.plot import Plot

MOST_READ = 8  # lines of the read-out
KEY_ENTRIES = 5  # where the colours are a scale, and not one for each run


def heights_of(losses: Array, is_log: bool) -> Array:
    """Returns where losses stand on the vertical axis. One that has overflowed is NaN, and so is not drawn."""
    finite = np.where(losses < 1e300, losses, np.nan)
    return np.log10(np.maximum(finite, 1e-30)) if is_log else finite


class PinnedCurves:
    def __init__(self, bench: Workbench, plot: Plot) -> None:
        self._bench = bench
        self.curves = Curves(plot, is_behind=True)
        self.highlight = Curves(plot, is_cached=False)
        self.key: dict[str, str] = {}  # labels and their colours
        self.extremes: Array = np.empty(0)  # the lowest and the highest point that the axis should hold
        self.furthest = 0.0  # along the horizontal axis
        self._summaries: list[RunSummary] = []
        self._name = "train"
        self._drawn_as: object = None

    def show(self, name: str, is_log: bool) -> None:
        """Draws each pinned run's "train" or "test" curve."""
        summaries, axis, theme = self._bench.snapshot.pin_summaries, self._bench.axis, self._bench.theme
        drawn_as = (name, is_log, axis, theme)
        if summaries is self._summaries and drawn_as == self._drawn_as:
            return
        self._summaries, self._drawn_as, self._name = summaries, drawn_as, name
        colours = pin_colours(theme, [each.number for each in summaries])
        are_few = len(summaries) <= FEW_PINS
        # Many wide lines hide each other, and are far slower to draw than thin ones.
        width = 1.6 if are_few else 1
        heights = [np.empty(0)]
        with self.curves.redrawn() as draw:
            for each in summaries:
                points = each.curves[name]
                y, low, high = heights_of(points[:, LOSS:], is_log).T
                band = (low, high) if are_few and (low < high).any() else None
                draw(points[:, axis], y, QColor(colours[each.number]), width, band)
                if len(points):  # one that blows up leaves the chart, rather than flatten all the others
                    heights.append(y[points[:, LOSS] <= 10 * points[0, LOSS]])
        held = np.concatenate(heights)
        held = held[np.isfinite(held)]
        self.extremes = np.array([held.min(), held.max()]) if len(held) else held
        ends = [each.curves["train"][-1, axis] for each in summaries if len(each.curves["train"])]
        self.furthest = float(max(ends, default=0))
        named = summaries
        if not are_few:
            named = [
                summaries[i] for i in np.linspace(0, len(summaries) - 1, KEY_ENTRIES).round().astype(int)
            ]
        self.key = {each.label: colours[each.number] for each in named}
        self.show_highlight()

    def show_highlight(self) -> None:
        """Draws the run that is under the pointer boldly, and fades the others."""
        with self.highlight.redrawn() as draw:
            for each, curve in zip(self._summaries, self.curves.shown, strict=True):
                if each.number == self._bench.hovered_pin:
                    draw(curve.x, curve.y, curve.colour, 2.6)
        self.curves.setOpacity(0.3 if self.highlight.shown else 1)

    def read(self, point: QPointF) -> list[str]:
        """Returns each run's loss at a place on the horizontal axis. Of many runs, only the nearest are read."""
        readings = []
        for each, curve in zip(self._summaries, self.curves.shown, strict=True):
            if len(curve.x) and point.x() <= curve.x[-1]:
                at = np.abs(curve.x - point.x()).argmin()
                distance = np.nan_to_num(abs(curve.y[at] - point.y()), nan=np.inf)
                readings.append((distance, f"{each.label}: {number(each.curves[self._name][at, LOSS], 4)}"))
        if len(readings) > MOST_READ:
            readings = sorted(readings)[: MOST_READ // 2]
        return [line for _, line in readings]
