"""How gradients and updates differ from layer to layer, and how weights and activations are spread."""

import math

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout

from annviz.analysis.probes import Probe
from annviz.core.arrays import Array
from annviz.training.history import AXES, LOSS, thin
from annviz.ui.bridge.view import View
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.style.colours import largest, mix, round_up
from annviz.ui.style.text import colour_key, layer_name
from annviz.ui.widgets.basic import key_label
from annviz.ui.widgets.curves import Curves
from annviz.ui.widgets.layouts import column
from annviz.ui.widgets.plot import Plot

MOST_LAYERS, BINS = 9, 17
SMOOTHING = 5  # points: each is of one batch, and so is noisy
LEAST_SIZE = QSize(120, 70)  # of one plot
TITLES = ("gradient size", "weights", "update ÷ weight", "activations")


class FlowView(View):
    interval = 0.15

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.plots: dict[str, Plot] = {}
        self.curves: dict[str, Curves] = {}
        self._grid = QGridLayout()
        self._grid.setSpacing(0)
        for i, stretch in enumerate((3, 2)):
            self._grid.setColumnStretch(i, stretch)
            self._grid.setColumnMinimumWidth(i, LEAST_SIZE.width())
            self._grid.setRowMinimumHeight(i, LEAST_SIZE.height())
        self.key = key_label()
        self.key.setContentsMargins(16, 4, 8, 0)
        self._column = column(self.key, self._grid, spacing=0)
        self.setLayout(self._column)

    def _make_plots(self) -> None:
        """Makes the plots. That waits until they are first shown, so that the window starts sooner."""
        for i, title in enumerate(TITLES):
            plot = self.plots[title] = Plot(title.capitalize(), is_small=True)
            self.curves[title] = Curves(plot)
            plot.setMinimumSize(LEAST_SIZE)
            self._grid.addWidget(plot, *divmod(i, 2))
            plot.show()
        self._column.activate()
        self.printed = [self.key, *self.plots.values()]

    def rebuild(self) -> None:
        if not self.plots:
            self._make_plots()
        theme, count = self.theme, len(self.setup.start.matrices)
        self.layers = sorted(
            set(np.linspace(0, count - 1, min(count, MOST_LAYERS)).round().astype(int).tolist())
        )
        # From teal at the input to violet at the output, so that a layer's depth can be read off its colour.
        shares = np.linspace(0, 2, len(self.layers))
        self._colours = [
            mix(theme.test, theme.negative, t) if t < 1 else mix(theme.negative, theme.violet, t - 1)
            for t in shares
        ]
        self.key.setText(
            colour_key(
                {
                    layer_name(self.setup, i + 1): c.name()
                    for i, c in zip(self.layers, self._colours, strict=True)
                }
            )
        )
        rows = self.setup.dataset.train.sample(min(max(10**7 // len(self.setup.start.parameters), 20), 300))
        self._probe = Probe(self.setup.start, rows.x)
        for plot in self.plots.values():
            plot.apply_theme(theme)

    def refresh(self) -> None:
        network, axis = self.snapshot.network, self.bench.axis
        points = thin(self.snapshot.measured.curves["flow"], 100)
        sizes, ratios = np.split(points[:, LOSS + 1 :], 2, axis=1)
        for title, values in (("gradient size", sizes), ("update ÷ weight", ratios)):
            with np.errstate(all="ignore"):
                logs = np.log10(values[:, self.layers])
                heights = np.array(
                    [logs[max(0, i + 1 - SMOOTHING) : i + 1].mean(axis=0) for i in range(len(logs))]
                )
                heights = heights.reshape(logs.shape)
            with self.curves[title].redrawn() as draw:
                for y, colour in zip(heights.T, self._colours, strict=True):
                    draw(points[:, axis], y, colour, 1)
            finite = heights[np.isfinite(heights)]
            low, high = (
                (math.floor(finite.min()), math.floor(finite.max()) + 1.1) if len(finite) else (-3, 0.1)
            )
            end = round_up(float(points[:, axis].max(initial=0)) or 1)
            self.plots[title].frame((0, end), (low, high), (AXES[axis], title), log_y=True)
        self._draw_histograms("weights", [network.weights[i].T for i in self.layers])
        self._draw_histograms("activations", [self._probe.activations(network)[i + 1] for i in self.layers])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.catch_up()

    def _draw_histograms(self, title: str, arrays: list[Array]) -> None:
        samples = [values[:: values.size // 20_000 + 1].ravel() for values in arrays]
        reach = round_up(min(max(map(largest, samples)), 1e30))
        edges = np.linspace(-reach if any((values < 0).any() for values in samples) else 0, reach, BINS + 1)
        shares = [np.histogram(values, edges)[0] / len(values) for values in samples]
        with self.curves[title].redrawn() as draw:
            for share, colour in zip(shares, self._colours, strict=True):
                draw((edges[:-1] + edges[1:]) / 2, share, colour, 1.4)
        self.plots[title].frame(
            (edges[0], reach), (0, 1.05 * round_up(max(map(largest, shares)))), (title, "share")
        )
