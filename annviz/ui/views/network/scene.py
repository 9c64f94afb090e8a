"""Painting the neurons, their biases and their names."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPaintEngine, QPainter, QPainterPath, QPen, QPixmap

from annviz.core.arrays import Array
from annviz.core.network import Network
from annviz.experiment.locations import BIAS, Location
from annviz.experiment.setup import Setup
from annviz.ui.style.colours import Pixels, image, picture_of, ramp, shade, signed
from annviz.ui.style.text import input_names, output_names
from annviz.ui.style.theme import Theme, font, scaled
from annviz.ui.views.network.layout import GraphLayout, LayerPlaces
from annviz.ui.views.network.portraits import Portraits

SMOOTH = QPainter.RenderHint.SmoothPixmapTransform
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter


class Scene:
    """What stays the same through a run: names, margins and the makings of the pictures."""

    def __init__(self, setup: Setup, theme: Theme) -> None:
        self.setup, self.theme = setup, theme
        self.portraits = Portraits(setup, theme)
        self._image_side = setup.dataset.problem.image_side
        self._names = ([] if self._image_side else input_names(setup), output_names(setup))
        self._metrics = QFontMetricsF(font(12))
        self._name_widths = [
            max(map(self._metrics.horizontalAdvance, names), default=0) for names in self._names
        ]

    def margins(self, width: float) -> tuple[float, float]:
        """Returns the room that names need on the left and the right."""
        left, right = (min(names + 20, 0.21 * width) for names in self._name_widths)
        return (min(132, 0.19 * width) if self._image_side else left), max(right, scaled(76))

    def image_box(self, layout: GraphLayout) -> QRectF | None:
        """Returns where a picture's pixels, which are the input neurons, are shown as that picture."""
        if not self._image_side:
            return None
        first = layout.columns[0]
        side = layout.area.left() - (20 if first.is_strip else 40)
        return QRectF(
            first.x - first.width / 2 - (16 if first.is_strip else 34) - side,
            layout.area.center().y() - side / 2,
            side,
            side,
        )

    def location_at(self, layout: GraphLayout, point: QPointF) -> Location | None:
        if self._image_side and (box := self.image_box(layout)) and box.contains(point):
            inside = (point - box.topLeft()) * (self._image_side / (box.width() + 1e-6))
            return Location(0, int(inside.y()) * self._image_side + int(inside.x()))
        layer = layout.layer_at(point.x())
        column = layout.columns[layer]
        neuron = column.neuron_at(point.y())
        if column.box(neuron).adjusted(0, -1, 0, 1).contains(point):
            return Location(layer, neuron)
        if layer == 0 or not self.setup.start.has_biases:
            return None
        for near in (neuron, max(neuron - 1, 0)):
            if column.bias_box(near).adjusted(-3, -2, 3, 2).contains(point):
                return Location(layer, near, BIAS)
        return None

    def draw_portraits(self, painter: QPainter, layout: GraphLayout, network: Network, layer: int) -> None:
        column = layout.columns[layer]
        if layer == 0 and self._image_side:
            self.draw_values(painter, column, self.setup.dataset.train.x[0], 1.0)
        elif column.is_strip:
            self.draw_strip(painter, column.strip(), self.portraits.strip(network, layer, column.visible))
        else:
            tiles = self.portraits.tiles(network, layer, column.visible)
            side, is_smooth = tiles.shape[1], self.portraits.is_smooth
            atlas = image(tiles.reshape(-1, side))
            inset = 0.5 if is_smooth else 0  # smoothing would blend in the neighbours
            painter.setRenderHint(SMOOTH, is_smooth)
            frame = _frame(column.width, column.height, painter.device().devicePixelRatio(), self.theme)
            is_on_screen = painter.paintEngine().type() == QPaintEngine.Type.Raster
            for i, neuron in enumerate(column.visible):
                box = column.box(neuron)
                painter.drawImage(box, atlas, QRectF(0, i * side + inset, side, side - 2 * inset))
                if is_on_screen:
                    painter.drawPixmap(box.topLeft(), frame)
                else:
                    _draw_frame(painter, box, self.theme)

    def draw_values(self, painter: QPainter, column: LayerPlaces, values: Array, limit: float) -> None:
        """Draws each neuron in the one colour of its value; NaN is not computed yet."""
        colours = shade(0.72 * np.clip(values[column.visible] / limit, -1, 1), signed(self.theme))
        if column.is_strip:
            self.draw_strip(painter, column.strip(), colours[:, None])
            return
        for neuron, colour in zip(column.visible, colours.tolist(), strict=True):
            is_known = not np.isnan(values[neuron])
            painter.setPen(QColor(self.theme.muted if is_known else self.theme.border))
            painter.setBrush(QColor(colour if is_known else self.theme.surface))
            draw_box(painter, column.box(neuron).adjusted(0.5, 0.5, -0.5, -0.5))

    def draw_strip(self, painter: QPainter, box: QRectF, pixels: Pixels) -> None:
        painter.setRenderHint(SMOOTH, len(pixels) > box.height())
        painter.drawImage(box, image(pixels))
        painter.setPen(QColor(self.theme.border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box.adjusted(-0.5, -0.5, 0.5, 0.5))

    def draw_biases(self, painter: QPainter, column: LayerPlaces, biases: Array, limit: float) -> None:
        colours = shade(
            biases[column.visible] / limit, ramp(self.theme.negative, self.theme.line, self.theme.positive)
        )
        if column.is_strip:
            strip = column.strip()
            painter.drawImage(
                QRectF(strip.left() - 5, strip.top(), 4, strip.height()), image(colours[:, None])
            )
            return
        painter.setPen(QPen(QColor(self.theme.muted), 0.7))
        for neuron, colour in zip(column.visible, colours.tolist(), strict=True):
            if column.gap < 11:  # a tab is too thin for an outline
                painter.fillRect(column.bias_box(neuron), QColor(colour))
            else:
                painter.setBrush(QColor(colour))
                painter.drawEllipse(column.bias_box(neuron))

    def draw_numbers(self, painter: QPainter, layout: GraphLayout, layer: int) -> None:
        """Numbers the neurons of a layer that is too long to count along, and has no names."""
        column = layout.columns[layer]
        is_named = layer == len(layout.columns) - 1 or (layer == 0 and self._names[0])
        if column.size > 16 and not (column.is_strip or is_named):
            for neuron in column.visible:
                self.draw_note(
                    painter, str(neuron + 1), QPointF(column.x - column.width / 2 - 19, column.y(neuron))
                )

    def draw_note(self, painter: QPainter, text: str, middle: QPointF) -> None:
        if text:
            painter.setFont(font(11))
            place = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 4, scaled(13))
            place.moveCenter(middle)
            painter.fillRect(place, QColor(self.theme.surface))
            painter.setPen(QColor(self.theme.muted))
            painter.drawText(place, CENTRE, text)

    def mark_pixel(self, painter: QPainter, layout: GraphLayout, location: Location, colour: str) -> None:
        """Marks on the picture the input that the location is, or that its weight comes from."""
        pixel = {0: location.neuron, 1: location.source}.get(location.layer)
        if self._image_side and pixel not in (None, BIAS) and (box := self.image_box(layout)):
            size, (down, along) = box.width() / self._image_side, divmod(pixel or 0, self._image_side)
            painter.setPen(QPen(QColor(colour), 1.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(
                QRectF(box.left() + along * size, box.top() + down * size, size, size).adjusted(-1, -1, 1, 1)
            )

    def draw_warnings(self, painter: QPainter, layout: GraphLayout, locations: Sequence[Location]) -> None:
        """Draws a red ring round each neuron that a finding is about; in a strip, a tick beside it."""
        painter.setPen(QPen(QColor(self.theme.bad), 1.8))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for layer, neuron, _ in locations:
            column = layout.columns[layer]
            if neuron in column.visible and not column.is_strip:
                draw_box(painter, column.box(neuron).adjusted(-1, -1, 1, 1))
            elif neuron in column.visible:
                painter.fillRect(
                    column.box(neuron).adjusted(column.width + 1, 0, 5, 0.5), QColor(self.theme.bad)
                )

    def draw_image(self, painter: QPainter, layout: GraphLayout, pixels: Array, row: int) -> None:
        if self._image_side and (box := self.image_box(layout)):
            painter.setRenderHint(SMOOTH, False)
            painter.drawImage(box, picture_of(pixels, self._image_side, self.theme))
            painter.setFont(font(12))
            painter.setPen(QColor(self.theme.muted))
            painter.drawText(QRectF(box.left(), box.bottom() + 4, box.width(), 16), CENTRE, f"row {row:,}")

    def draw_names(self, painter: QPainter, layout: GraphLayout, width: float, targets: Array | None) -> None:
        """Draws every name that there is room for, and under each output's its target, if those are given."""
        ends = (layout.columns[0], layout.columns[-1])
        for names, column, is_input in zip(self._names, ends, (True, False), strict=True):
            every = int(np.ceil(scaled(10.5) / column.pitch))
            painter.setFont(font(12 if column.pitch >= 14 else 10))
            edge = column.x + (column.width / 2 + 8) * (-1 if is_input else 1)
            left, room = (6, edge - 6) if is_input else (edge, width - edge - 4)
            for neuron in (neuron for neuron in column.visible if names and neuron % every == 0):
                lines = [names[neuron]]
                if targets is not None and not is_input:
                    target = f"y = {targets[neuron]:.3g}".replace("-", "−")
                    is_telling = targets[neuron] or not self.setup.dataset.problem.classes
                    if column.pitch >= 40:
                        lines.append(target)
                    elif is_telling:
                        lines = [target]
                for i, line in enumerate(lines):
                    painter.setPen(QColor(self.theme.muted if i else self.theme.text))
                    text = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideMiddle, int(room))
                    place = QRectF(
                        left, column.y(neuron) + scaled(15) * (i - len(lines) / 2), room, scaled(15)
                    )
                    painter.drawText(place, RIGHT if is_input else LEFT, text)


def draw_box(painter: QPainter, box: QRectF) -> None:
    radius = min(box.height() / 5, 9)
    painter.drawRoundedRect(box, radius, radius)


def _draw_frame(painter: QPainter, box: QRectF, theme: Theme) -> None:
    """Draws an outline that also covers a square picture's corners, which is far cheaper than clipping it."""
    inner, corners, radius = box.adjusted(0.5, 0.5, -0.5, -0.5), QPainterPath(), min(box.height() / 5, 9)
    corners.addRect(box.adjusted(-0.9, -0.9, 0.9, 0.9))
    corners.addRoundedRect(inner, radius, radius)
    painter.fillPath(corners, QColor(theme.surface))
    painter.setPen(QColor(theme.muted))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRoundedRect(inner, radius, radius)


@lru_cache(maxsize=32)
def _frame(width: float, height: float, ratio: float, theme: Theme) -> QPixmap:
    frame = QPixmap(round(width * ratio), round(height * ratio))
    frame.setDevicePixelRatio(ratio)
    frame.fill(Qt.GlobalColor.transparent)
    with QPainter(frame) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _draw_frame(painter, QRectF(0, 0, width, height), theme)
    return frame
