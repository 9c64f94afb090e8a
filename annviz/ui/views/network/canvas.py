"""The drawing of the graph, and the pointer on it."""

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent, QWheelEvent

from annviz.run.spots import BIAS, Spot
from annviz.run.stages import Phase
from annviz.ui.card import draw_card
from annviz.ui.colours import SteadyScale, largest
from annviz.ui.view import View
from annviz.ui.views.network import stage
from annviz.ui.views.network.edges import draw_edges, edges_between, edges_in_view
from annviz.ui.views.network.layout import Camera, Layout
from annviz.ui.views.network.readout import describe
from annviz.ui.views.network.scene import Scene, draw_box
from annviz.ui.workbench import Workbench


class Canvas(View):
    arranged = Signal()  # the layout, the scale or the edges on show may have changed
    painted = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.setAccessibleName("Network graph")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(380, 150)
        self.camera = Camera()
        self._sizes: tuple[int, ...] = ()
        self._pointer: QPointF | None = None
        self._grab: QPointF | None = None
        self.hovered: Spot | None = None

    def rebuild(self) -> None:
        self.scene, self.scale = Scene(self.setup, self.theme), SteadyScale()
        if self._sizes != self.setup.design.sizes:
            self._sizes, self.camera, self.hovered = self.setup.design.sizes, Camera(), None

    def refresh(self) -> None:
        self.arrangement = self._layout(self.camera)
        self.edges = edges_in_view(self.arrangement, self.snapshot.network.weights)
        sizes = np.sort(np.abs(self.edges.values))
        self.scale.follow(
            largest(sizes[: len(sizes) - len(sizes) // 50])
        )  # a few giants must not fade the rest
        self.arranged.emit()
        self.update()

    @property
    def readout(self) -> list[str]:
        return describe(self.hovered, self.snapshot, self.scene.portraits) if self.hovered else []

    def fit(self) -> None:
        self._look(Camera())

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        """What is under that point stays there."""
        at, old = at or self.arrangement.area.center(), self.arrangement
        layer = old.layer_at(at.x())
        new = self._layout(
            self.camera._replace(zoom=min(max(self.camera.zoom * factor, 1), old.closest_zoom))
        )
        before, after = old.columns[layer], new.columns[layer]
        x = after.x + (at.x() - before.x) * new.spacing / old.spacing
        y = after.top + (at.y() - before.top) * after.pitch / before.pitch
        self._look(new.moved(layer, at - QPointF(x, y)))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.theme.surface))
            self.draw(painter)
            if self.hovered and self._pointer is not None:
                self._outline(painter, self.hovered)
                draw_card(painter, self.readout, self._pointer, QRectF(self.rect()), self.theme)
        self.painted.emit()

    def draw(self, painter: QPainter) -> None:
        scene, layout, limit, theme = self.scene, self.arrangement, self.scale.limit, self.theme
        network, walk = self.snapshot.network, self.snapshot.walk
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        is_dimmed = walk is not None and walk.stage.phase is not Phase.UPDATE
        draw_edges(painter, self.edges, limit, theme, opacity=0.22 if is_dimmed else 1.0)
        if walk and (in_use := stage.edges_in_use(layout, walk)):
            draw_edges(
                painter,
                in_use,
                min(limit, largest(in_use.values)) if walk.stage.neuron is not None else limit,
                theme,
            )
            if walk.stage.neuron is not None or len(in_use) <= 4:
                stage.draw_weights(painter, in_use, walk.stage.phase is Phase.FORWARD, theme)
        for layer, column in enumerate(layout.columns):
            if not -column.width < column.x < self.width() + column.width:
                continue
            if walk:
                stage.draw_layer(painter, scene, layout, walk, layer)
            else:
                scene.draw_portraits(painter, layout, network, layer)
            if layer and not (walk and walk.stage.deltas_known(layer, column.size)):
                scene.draw_biases(painter, column, network.biases[layer - 1], limit)
        shown = walk.row.part if walk else self.setup.dataset.train
        scene.draw_image(painter, layout, shown.x[0], int(shown.rows[0]))
        scene.draw_names(painter, layout, self.width())
        if walk and walk.stage.phase not in (Phase.INPUT, Phase.FORWARD):
            stage.draw_targets(painter, layout, walk, theme)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.catch_up()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grab = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grab = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self._pointer = event.position()
        if self._grab is not None:
            moved, self._grab, self.hovered = point - self._grab, point, None
            self._look(self.arrangement.moved(self.arrangement.layer_at(point.x()), moved))
        else:
            hovered = self.scene.spot_at(self.arrangement, point) or self.edges.nearest(point)
            if hovered or self.hovered:
                self.hovered = hovered
                self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered = self._pointer = None
        self.update()

    def _layout(self, camera: Camera) -> Layout:
        left, right = self.scene.margins(self.width())
        area = QRectF(self.rect()).adjusted(left, 6, -max(right, 52), -8)
        return Layout(self._sizes, area, camera, shows_numbers=self.snapshot.walk is not None)

    def _look(self, camera: Camera) -> None:
        self.camera = camera
        self.refresh()

    def _outline(self, painter: QPainter, spot: Spot) -> None:
        layer, neuron, source = spot
        column = self.arrangement.columns[layer]
        painter.setPen(QPen(QColor(self.theme.text), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if source is None:
            draw_box(painter, column.box(neuron).adjusted(-1, -1, 1, 1))
        elif source == BIAS:
            painter.drawRoundedRect(column.bias_box(neuron).adjusted(-1, -1, 1, 1), 5, 5)
        else:
            ends = (range(neuron, neuron + 1), range(source, source + 1))
            edge = edges_between(self.arrangement, self.snapshot.network.weights[layer - 1], layer, *ends, 1)
            painter.drawLine(QLineF(*edge.lines[0]))
