"""Where each neuron is on the screen.

Zooming spreads the neurons rather than magnifying the drawing, and each layer scrolls only as far as it
overflows. So a layer of 784 can be read neuron by neuron while its neighbour of 10 stays in sight.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from PySide6.QtCore import QRectF

from annviz.ui.style.theme import scaled

SMALLEST_NODE_PITCH = 19  # closer than this, a layer is drawn as one strip


class Camera(NamedTuple):
    """How far the graph is zoomed and scrolled."""

    zoom: float = 1.0
    across: float = 0.5  # how far the overflow is scrolled, from 0 to 1
    down: tuple[float, ...] = ()  # the same for each layer, so that any two neurons can be in sight at once


@dataclass(frozen=True)
class LayerPlaces:
    """Where the neurons of one layer are: a column on the screen."""

    x: float
    top: float
    pitch: float
    size: int
    width: float
    height: float  # of one neuron
    visible: range
    _boxes: dict[int, QRectF] = field(default_factory=dict)

    @property
    def is_strip(self) -> bool:
        return self.pitch < SMALLEST_NODE_PITCH

    @property
    def gap(self) -> float:
        return self.pitch - self.height

    def y(self, neurons: Any) -> Any:
        """Returns the middle of a neuron, or of an array of them. Each sits high, to leave room for its bias."""
        return self.top + (neurons + 0.5) * self.pitch - min(self.gap, 12) / 3

    def box(self, neuron: int) -> QRectF:
        """Returns a neuron's box. It is the same object each time, so it must not be changed."""
        if neuron not in self._boxes:
            left, top = round(self.x - self.width / 2), round(self.y(neuron) - self.height / 2)
            self._boxes[neuron] = QRectF(left, top, self.width, self.height)
        return self._boxes[neuron]

    def strip(self) -> QRectF:
        top = self.top + self.visible.start * self.pitch
        return QRectF(round(self.x - self.width / 2), top, self.width, len(self.visible) * self.pitch)

    def bias_box(self, neuron: int) -> QRectF:
        """Returns the place of a bias: a dot under the neuron, or where there is no room for one, a tab on its left."""
        left, top = round(self.x - self.width / 2), round(self.y(neuron) - self.height / 2)
        if self.gap < 11:
            return QRectF(left - 5, top + self.height * 0.2, 4, self.height * 0.6)
        side = min(self.gap - 5, 9, 0.6 * self.width)
        return QRectF(left + (self.width - side) / 2, top + self.height + 2.5, side, side)

    def neuron_at(self, y: float) -> int:
        return min(max(int((y - self.y(0)) / self.pitch + 0.5), 0), self.size - 1)


class GraphLayout:
    """The places of all layers, for one size of the view and one camera."""

    def __init__(
        self, sizes: tuple[int, ...], area: QRectF, camera: Camera, shows_numbers: bool = False
    ) -> None:
        """Lays the layers out. `area` is for the neurons alone: their names stand outside it."""
        self.area, self.camera = area, camera
        largest_pitch = min(80 * camera.zoom, 170) if max(sizes) <= 16 else 70
        end = min(30 * camera.zoom, 60, area.width() / len(sizes) / 2)
        fitted = max(1.0, (area.width() - 2 * end) / (len(sizes) - 1))
        self.spacing = max(min(fitted, 420), min(fitted * camera.zoom, 1.9 * largest_pitch))
        self.closest_zoom = max(2.2, 70 * max(sizes) / area.height(), 160 / fitted)
        self.overflow = self.spacing * (len(sizes) - 1) + 2 * end - area.width()
        left = area.left() + end - self.overflow * (camera.across if self.overflow > 0 else 0.5)

        # The widest layer spreads first, and takes each other along only on reaching its pitch.
        spread = area.height() * camera.zoom / max(sizes)
        pitches = [min(max(area.height() / size, spread), largest_pitch) for size in sizes]
        smallest = min((pitch for pitch in pitches if pitch >= SMALLEST_NODE_PITCH), default=largest_pitch)
        largest_side = min(max(0.85 * smallest, 34), 0.45 * self.spacing)
        self.columns: list[LayerPlaces] = []
        for layer, (size, pitch) in enumerate(zip(sizes, pitches, strict=True)):
            if pitch < SMALLEST_NODE_PITCH:
                width, height = min(20.0, round(0.3 * self.spacing) + 1), pitch
            else:
                width = height = round(min(pitch - (4 if pitch < 36 else max(13, 0.3 * pitch)), largest_side))
                if shows_numbers and self.spacing >= 76:
                    width = max(width, scaled(50))
            overflow = size * pitch - area.height()
            top = area.top() - overflow * (camera.down[layer] if overflow > 0 and camera.down else 0.5)
            first, last = int((area.top() - top) / pitch) - 1, int((area.bottom() - top) / pitch) + 2
            visible = range(max(first, 0), min(last, size))
            self.columns.append(
                LayerPlaces(left + layer * self.spacing, top, pitch, size, width, height, visible)
            )

    def layer_at(self, x: float) -> int:
        return min(max(round((x - self.columns[0].x) / self.spacing), 0), len(self.columns) - 1)

    def moved(self, across: float, down: Sequence[float]) -> Camera:
        """Returns the camera after a move of all across, and of each layer down, by up to so many pixels."""

        def scrolled(share: float, pixels: float, overflow: float) -> float:
            return min(max(share - pixels / overflow, 0), 1) if overflow > 1 else share

        shares = self.camera.down or [0.5] * len(self.columns)
        overflows = [column.size * column.pitch - self.area.height() for column in self.columns]
        downs = tuple(map(scrolled, shares, down, overflows))
        return Camera(self.camera.zoom, scrolled(self.camera.across, across, self.overflow), downs)

    def centred_on(self, neurons: Mapping[int, int | None]) -> Camera:
        """Returns the camera with a neuron of each of those layers in the middle; None leaves that layer as it is."""
        middle, down = self.area.center(), [0.0] * len(self.columns)
        for layer, neuron in neurons.items():
            down[layer] = 0 if neuron is None else middle.y() - self.columns[layer].y(neuron)
        return self.moved(middle.x() - fmean(self.columns[layer].x for layer in neurons), down)
