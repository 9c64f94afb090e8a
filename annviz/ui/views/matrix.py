"""Every weight, gradient or update of one layer, as an image."""

import math

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent

from annviz.core.arrays import Array
from annviz.run.spots import BIAS, Spot
from annviz.ui.card import draw_card
from annviz.ui.colours import SteadyScale, image, largest, shade, signed
from annviz.ui.text import layer_name, number, short
from annviz.ui.theme import font
from annviz.ui.view import View
from annviz.ui.views.network.readout import describe
from annviz.ui.views.network.scene import CENTRE, LEFT
from annviz.ui.widgets import frame, quiet_choice, row
from annviz.ui.workbench import Workbench

BIAS_WIDTH, GAP = 14, 8


class MatrixView(View):
    """A row for each neuron and a column for each of its inputs; or after a picture, a picture for each neuron."""

    interval = 1 / 22

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.setAccessibleName("Weight matrix")
        self.setMouseTracking(True)
        self.layer = quiet_choice({}, "Layer", "The layer whose incoming weights are shown.")
        self.form = quiet_choice(
            {False: "As a matrix", True: "As pictures"},
            "Form",
            "A neuron's weights can be laid out like the picture that they read.",
        )
        for choice in (self.layer, self.form):
            choice.chosen.connect(self._reset)
        self.tools = frame(row(self.layer, self.form, spacing=0))
        self._pointer: QPointF | None = None
        self._grab: QPointF | None = None
        self._selected: Spot | None = None
        self._has_moved = False
        self._zoom: float = 1.0
        self._shift: QPointF = QPointF()
        self._reset()
        bench.pointed.connect(self._repaint)

    def rebuild(self) -> None:
        sizes = self.setup.design.sizes
        layers = range(1, len(sizes))
        self.layer.offer(
            {i: f"Into {layer_name(self.setup, i).lower()}: {sizes[i]} × {sizes[i - 1]}" for i in layers}
        )
        self._reset()

    def refresh(self) -> None:
        if (selected := self.bench.study.selected) != self._selected:
            self._selected = selected
            if selected and selected.layer not in (0, self.layer.value):
                self.layer.show_value(selected.layer)
                self._reset()
        self.form.setVisible(self.layer.value == 1 and bool(self.setup.dataset.problem.image_side))
        self.update()

    @property
    def area(self) -> QRectF:
        """Where the weights are drawn at the least zoom. Cells are square, unless that would waste most of it."""
        room, (rows, columns) = QRectF(self.rect()).adjusted(34, 10, -54, -28), self._cells().shape
        width, height = room.width() / columns, room.height() / rows
        if self._tiles():
            width = height = min(width, height)
        area = QRectF(0, 0, columns * min(width, 4 * height, 76), rows * min(height, 4 * width, 40))
        area.moveCenter(room.center())
        return area

    def box(self, spot: Spot) -> QRectF:
        """Of a parameter's cell, or of all of a neuron's."""
        whole, (rows, columns), tiles = self._whole(), self._cells().shape, self._tiles()
        width, height = whole.width() / columns, whole.height() / rows
        if tiles:
            side, across = tiles
            top, left = (place * (side + 1) for place in divmod(spot.neuron, across))
            down, along, span = (
                (0, 0, side) if spot.source in (None, BIAS) else (*divmod(spot.source or 0, side), 1)
            )
            return QRectF(
                whole.left() + (left + along) * width,
                whole.top() + (top + down) * height,
                span * width,
                span * height,
            )
        top = whole.top() + spot.neuron * height
        if spot.source == BIAS:
            return QRectF(self.area.right() + GAP, top, BIAS_WIDTH, height)
        if spot.source is None:
            return QRectF(self.area.left(), top, self.area.width(), height)
        return QRectF(whole.left() + spot.source * width, top, width, height)

    def spot_at(self, point: QPointF) -> Spot | None:
        whole, area, layer, (rows, columns) = self._whole(), self.area, self.layer.value, self._cells().shape
        row_ = min(int((point.y() - whole.top()) / whole.height() * rows), rows - 1)
        column = min(int((point.x() - whole.left()) / whole.width() * columns), columns - 1)
        if tiles := self._tiles():
            (top, down), (left, along) = divmod(row_, tiles[0] + 1), divmod(column, tiles[0] + 1)
            spot = Spot(layer, top * tiles[1] + left, down * tiles[0] + along)
            return (
                spot
                if area.contains(point)
                and max(down, along) < tiles[0]
                and spot.exists_in(self.setup.design.sizes)
                else None
            )
        if QRectF(area.right() + GAP, area.top(), BIAS_WIDTH, area.height()).contains(point):
            return Spot(layer, row_, BIAS)
        return Spot(layer, row_, column) if area.contains(point) else None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.draw(painter)
            painter.setClipRect(self.area.adjusted(-3, -3, GAP + BIAS_WIDTH + 3, 3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for spot, colour in (
                (self.bench.study.selected, self.theme.test),
                (self.bench.hovered, self.theme.text),
            ):
                if spot and spot.layer == self.layer.value:
                    painter.setPen(QPen(QColor(colour), 2))
                    painter.drawRect(self.box(spot).adjusted(-1, -1, 1, 1))
            painter.setClipping(False)
            if self._pointer is not None and self.bench.hovered:
                draw_card(
                    painter,
                    describe(self.bench.hovered, self.bench),
                    self._pointer,
                    QRectF(self.rect()),
                    self.theme,
                )

    def draw(self, painter: QPainter) -> None:
        theme, area, whole, cells = self.theme, self.area, self._whole(), self._cells()
        (rows, columns), layer = cells.shape, self.layer.value
        sample = np.abs(np.nan_to_num(cells[:: rows // 60 + 1, :: columns // 60 + 1]))
        limit = self._scales.setdefault(self.bench.quantity, SteadyScale()).follow(
            largest(np.quantile(sample, 0.995))
        )
        width, height = whole.width() / columns, whole.height() / rows
        top, left = int((area.top() - whole.top()) / height), int((area.left() - whole.left()) / width)
        bottom, right = (
            min(math.ceil((area.bottom() - whole.top()) / height), rows),
            min(math.ceil((area.right() - whole.left()) / width), columns),
        )
        seen = cells[top : bottom : max(1, int(1 / height)), left : right : max(1, int(1 / width))]
        place = QRectF(
            whole.left() + left * width,
            whole.top() + top * height,
            (right - left) * width,
            (bottom - top) * height,
        )
        has_numbers = width >= 46 and height >= 15 and not self._tiles()
        strength = 0.7 if has_numbers else 1.0
        painter.save()
        painter.setClipRect(area)
        pixels = shade(strength * np.clip(seen / limit, -1, 1), signed(theme))
        painter.drawImage(
            place,
            image(np.where(np.isnan(seen), QColor(theme.surface).rgb(), pixels) if self._tiles() else pixels),
        )
        painter.setFont(font(11, figures=True))
        painter.setPen(QColor(theme.text))
        for j, i in np.ndindex(seen.shape) if has_numbers else ():
            painter.drawText(self.box(Spot(layer, top + j, left + i)), CENTRE, number(float(seen[j, i])))
        painter.restore()
        painter.setFont(font(11))
        painter.setPen(QColor(theme.muted))
        scale = f"full colour at ±{short(limit)}"
        if self._tiles():
            caption = f"each neuron's {self.bench.quantity}s as a picture; {scale}"
        else:
            sources = f"{layer_name(self.setup, layer - 1).lower()}, {left + 1} to {right}"
            caption = f"{self.bench.quantity}s from {sources}; {scale}"
            biases = self.bench.shown_values.biases[layer - 1][top:bottom, None]
            column = QRectF(area.right() + GAP, area.top(), BIAS_WIDTH, area.height())
            painter.save()
            painter.setClipRect(column)
            painter.drawImage(
                QRectF(column.left(), place.top(), BIAS_WIDTH, place.height()),
                image(shade(biases / limit, signed(theme))),
            )
            painter.rotate(-90)
            painter.setClipping(False)
            painter.drawText(
                QRectF(-area.center().y() - 100, area.left() - 22, 200, 16),
                CENTRE,
                f"to neurons {top + 1} to {bottom}",
            )
            painter.restore()
            painter.drawText(QRectF(column.right() + 4, area.top(), 30, 16), LEFT, "bias")
        painter.drawText(QRectF(0, area.bottom() + 5, self.width(), 16), CENTRE, caption)

    def wheelEvent(self, event: QWheelEvent) -> None:
        area, old, at = self.area, self._zoom, event.position()
        rows, columns = self._cells().shape
        most = max(1, 50 * columns / area.width(), 16 * rows / area.height())
        self._zoom = min(max(old * 1.25 ** (event.angleDelta().y() / 120), 1), most)
        self._pan((at - area.topLeft() - self._shift) * (1 - self._zoom / old))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grab, self._has_moved = event.position(), False

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._has_moved:
            self.bench.select(self.spot_at(event.position()))
        self._grab = None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        if self._grab is not None and (self._has_moved or (self._pointer - self._grab).manhattanLength() > 4):
            self._pan(self._pointer - self._grab)
            self._grab, self._has_moved = self._pointer, True
        self.bench.point_at(self.spot_at(event.position()))
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.bench.point_at(None)

    def _repaint(self) -> None:
        self.update()

    def _reset(self) -> None:
        self._zoom, self._shift = 1.0, QPointF()
        self._scales: dict[str, SteadyScale] = {}
        self._made: tuple[object, Array] | None = None
        if self.layer.values:
            self.form.setVisible(self.layer.value == 1 and bool(self.setup.dataset.problem.image_side))
        self.update()

    def _pan(self, by: QPointF) -> None:
        spare, shift = self.area.size() * (1 - self._zoom), self._shift + by
        self._shift = QPointF(min(max(shift.x(), spare.width()), 0), min(max(shift.y(), spare.height()), 0))
        self.update()

    def _whole(self) -> QRectF:
        """Where all of the cells would be at this zoom."""
        area = self.area
        return QRectF(area.topLeft() + self._shift, area.size() * self._zoom)

    def _tiles(self) -> tuple[int, int] | None:
        """As pictures: their side, and how many stand in a row."""
        side, count = self.setup.dataset.problem.image_side, self.setup.design.sizes[1]
        if not (side and self.form.value and self.layer.value == 1):
            return None
        return side, math.ceil(count / max(1, round(math.sqrt(count * self.height() / max(self.width(), 1)))))

    def _cells(self) -> Array:
        """NaN between pictures."""
        key = (self.snapshot, self.bench.quantity, self.bench.network, self._tiles())
        if self._made is None or self._made[0] != key:
            cells = self.bench.shown_values.weights[self.layer.value - 1]
            if tiles := self._tiles():
                side, across = tiles
                sheet = np.full(
                    (math.ceil(len(cells) / across) * across, side + 1, side + 1), np.nan, np.float32
                )
                sheet[: len(cells), :side, :side] = cells.reshape(-1, side, side)
                cells = (
                    sheet.reshape(-1, across, side + 1, side + 1)
                    .swapaxes(1, 2)
                    .reshape(-1, across * (side + 1))
                )
            self._made = (key, cells)
        return self._made[1]
