"""The drawing of the graph."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent

from annviz.experiment.locations import BIAS, Location
from annviz.stepping.stages import Phase
from annviz.stepping.walkthrough import Walk
from annviz.ui.bridge.view import View
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.style.colours import SteadyScale, largest
from annviz.ui.views.dropout import thins_the_weights
from annviz.ui.views.network import stage
from annviz.ui.views.network.edges import (
    draw_bands,
    draw_edges,
    draw_idle_edges,
    edges_between,
    edges_in_view,
)
from annviz.ui.views.network.layout import Camera, GraphLayout
from annviz.ui.views.network.readout import describe
from annviz.ui.views.network.scene import Scene, draw_box
from annviz.ui.widgets.card import draw_card

# What neurons and layers are spread to, in pixels, while they are stepped through.
READABLE_PITCH, READABLE_SPACING = 36, 80


class Canvas(View):
    """Draws the graph. `PointerCanvas` adds what the mouse does to it."""

    arranged = Signal()  # the layout, the scale or the edges on show may have changed
    painted = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.setAccessibleName("Network graph")
        self.setObjectName("home")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(380, 110)
        self.camera = Camera()
        self.pointer: QPointF | None = None
        self.pulse = QVariantAnimation(self)
        self.pulse.setDuration(380)
        self.pulse.setKeyValues([(0.0, 0.0), (1.0, 1.0)])
        self.pulse.valueChanged.connect(self._repaint)
        self._sizes: tuple[int, ...] = ()
        self._stage: object = None
        self._laid_out: tuple[object, GraphLayout] | None = None
        self._scaled = bench.quantity
        self._selected: Location | None = None
        self._own_camera: Camera | None = None  # the user's, while the view follows a neuron
        bench.pointed.connect(self._repaint)

    def rebuild(self) -> None:
        self.scene, self.scale, self._laid_out = Scene(self.setup, self.theme), SteadyScale(), None
        if self._sizes != self.setup.design.sizes:
            self._sizes, self.camera, self._own_camera = self.setup.design.sizes, Camera(), None

    def refresh(self) -> None:
        walk = self.snapshot.walk
        if (now := walk and (walk.stage, walk.trace.before.progress)) != self._stage:
            self._stage = now
            self._follow(walk)
        self.arrangement = self._layout(self.camera)
        self.values = self.bench.shown_values
        self.edges = edges_in_view(self.arrangement, self.values.weights)
        sizes = np.sort(np.abs(self.edges.values))
        if self.bench.quantity != self._scaled:
            self._scaled, self.scale = self.bench.quantity, SteadyScale()
        usual = sizes[: len(sizes) - len(sizes) // 50]  # a few giants must not fade the rest
        self.scale.follow(largest(usual))
        self.arranged.emit()
        self.update()
        if (selected := self.bench.study.selected) != self._selected:
            self._selected = selected
            if selected and self.pointer is None and not walk:
                self.bring_into_view(selected)

    @property
    def readout(self) -> list[str]:
        return describe(self.bench.hovered, self.bench) if self.bench.hovered else []

    @property
    def edge_count(self) -> str:
        """The note under the graph where some edges are left out, or else nothing."""
        edges = self.edges
        if len(edges) == edges.chosen_from:
            return ""
        note = f"strongest {len(edges):,} of {edges.chosen_from:,} edges"
        return f"{note} in view" if self.camera.zoom > 1 else note

    def location_at(self, point: QPointF) -> Location | None:
        walk = self.snapshot.walk
        in_use = stage.edges_in_use(self.arrangement, walk) if walk else None
        return (
            self.scene.location_at(self.arrangement, point)
            or (in_use and in_use.nearest(point))
            or self.edges.nearest(point)
        )

    def look(self, camera: Camera) -> None:
        self.camera, self._own_camera = camera, None
        self.refresh()

    def bring_into_view(self, location: Location) -> None:
        """Scrolls to a location, if the graph is zoomed so far in that it is out of sight."""
        layout, ends = self.arrangement, {location.layer: location.neuron}
        if location.source not in (None, BIAS):
            ends[location.layer - 1] = location.source or 0
        area = layout.area.adjusted(-20, -8, 20, 8)
        if not all(
            area.contains(layout.columns[layer].box(neuron).center()) for layer, neuron in ends.items()
        ):
            self.look(layout.centred_on(ends))

    def fit(self) -> None:
        self.look(Camera())

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        """Zooms about a point, or about the middle."""
        at, old = at or self.arrangement.area.center(), self.arrangement
        layer = old.layer_at(at.x())
        new = self._layout(
            self.camera._replace(zoom=min(max(self.camera.zoom * factor, 1), old.closest_zoom))
        )
        x = new.columns[layer].x + (at.x() - old.columns[layer].x) * new.spacing / old.spacing
        pairs = zip(old.columns, new.columns, strict=True)
        ys = [after.top + (at.y() - before.top) * after.pitch / before.pitch for before, after in pairs]
        self.look(new.moved(at.x() - x, [at.y() - y for y in ys]))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self.theme.surface))
            marks = ((self.bench.study.selected, self.theme.test), (self.bench.hovered, self.theme.text))
            self.draw(
                painter, [(place, colour) for place, colour in marks if place and place != self._changed]
            )
            if self.bench.hovered and self.pointer is not None:
                draw_card(painter, self.readout, self.pointer, QRectF(self.rect()), self.theme)
        self.painted.emit()

    def draw(self, painter: QPainter, lit: Sequence[tuple[Location, str]] = ()) -> None:
        scene, layout, limit = self.scene, self.arrangement, self.scale.limit
        network, walk, study = self.bench.network, self.snapshot.walk, self.bench.study
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._draw_all_edges(painter)
        for location, colour in lit:
            if location.source not in (None, BIAS):  # under the labels of the edges
                self._outline(painter, location, colour)
        if walk:
            is_pulsing = self.pulse.state() == QVariantAnimation.State.Running
            pulse = self.pulse.currentValue() if is_pulsing else None
            weight_limit = limit if self.bench.quantity == "weight" else largest(network.parameters)
            stage.draw_edges_in_use(painter, layout, walk, weight_limit, pulse, self.theme)
        for layer, column in enumerate(layout.columns):
            if not -column.width < column.x < self.width() + column.width:
                continue
            if walk:
                stage.draw_layer(painter, scene, layout, walk, study, layer)
            else:
                scene.draw_portraits(painter, layout, network, layer)
            scene.draw_numbers(painter, layout, layer)
            if self._shows_biases(layer):
                scene.draw_biases(painter, column, self.values.biases[layer - 1], limit)
        scene.draw_note(painter, self.edge_count, QPointF(self.width() / 2, self.height() - 9))
        if not walk:
            for finding in self.snapshot.findings:
                scene.draw_warnings(painter, layout, finding.locations)
        shown = walk.row.part if walk else self.setup.dataset.train
        scene.draw_image(painter, layout, shown.x[0], int(shown.rows[0]))
        for location, colour in lit:
            if location.source in (None, BIAS):
                self._outline(painter, location, colour)
            scene.mark_pixel(painter, layout, location, colour)
        has_targets = walk and walk.stage.phase not in (Phase.INPUT, Phase.FORWARD)
        scene.draw_names(painter, layout, self.width(), shown.y[0] if has_targets else None)
        if walk and (changed := self._changed):
            self._outline(painter, changed, self.theme.violet)
            stage.draw_change(painter, layout, walk, changed, bool(study.question(walk)), self.theme)

    def _draw_all_edges(self, painter: QPainter) -> None:
        """Draws the edges in view. While stepping they are faint, so that those in use stand out."""
        walk, edges, quantity = self.snapshot.walk, self.edges, self.bench.quantity
        draw_bands(painter, self.arrangement, edges, self.theme)
        if walk is None:
            opacity = 1.0
        elif walk.stage.phase is Phase.UPDATE or quantity != "weight":
            opacity = 0.55
        else:
            opacity = 0.22
        if walk and thins_the_weights(walk, quantity):
            edges, idle = stage.split_by_dropout(edges, walk)
            draw_idle_edges(painter, idle, self.theme, opacity)
        draw_edges(painter, edges, self.scale.limit, self.theme, opacity)

    def _shows_biases(self, layer: int) -> bool:
        """Whether a layer's biases are drawn. In the backward pass, its errors take their place."""
        network, walk = self.snapshot.network, self.snapshot.walk
        if layer == 0 or not network.has_biases:
            return False
        if walk is None or walk.stage.phase is Phase.UPDATE:
            return True
        return not self.bench.study.shown_stage(walk).deltas_known(layer, network.sizes[layer])

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.isVisible() and self._own_camera is not None:
            self._stage = None
        self.catch_up()

    @property
    def _changed(self) -> Location | None:
        """The parameter whose update is on show."""
        walk = self.snapshot.walk
        if walk and walk.stage.phase is Phase.UPDATE:
            return self.bench.study.explanation(walk).parameter
        return None

    def _repaint(self) -> None:
        self.update()

    def _follow(self, walk: Walk | None) -> None:
        """Brings the stage's neuron into view, large enough to read, and starts the pulse."""
        self.pulse.stop()
        own = self._own_camera or self.camera
        self.camera, self._own_camera = own, None
        if not (walk and walk.stage.has_neurons):
            return
        self.pulse.start()
        layout, (_, layer, neuron) = self._layout(own), walk.stage
        is_cramped = layout.spacing < READABLE_SPACING
        zoom = own.zoom * READABLE_SPACING / layout.spacing
        if neuron is not None and (is_cramped or layout.columns[layer].is_strip):
            zoom = max(zoom, READABLE_PITCH * max(self._sizes) / layout.area.height())
            layout = self._layout(own._replace(zoom=zoom))
        elif is_cramped:
            layout = self._layout(own._replace(zoom=zoom))
        self.camera, self._own_camera = layout.centred_on({layer: neuron}), own

    def _layout(self, camera: Camera) -> GraphLayout:
        left, right = self.scene.margins(self.width())
        area = QRectF(self.rect()).adjusted(left, 6, -right, -8)
        given = (self._sizes, area, camera, self.snapshot.walk is not None)
        if self._laid_out is None or self._laid_out[0] != given:
            self._laid_out = (given, GraphLayout(*given))
        return self._laid_out[1]

    def _outline(self, painter: QPainter, location: Location, colour: str) -> None:
        layer, neuron, source = location
        column = self.arrangement.columns[layer]
        painter.setPen(QPen(QColor(colour), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if source is None:
            draw_box(painter, column.box(neuron).adjusted(-2.5, -2.5, 2.5, 2.5))
        elif source == BIAS:
            painter.drawRoundedRect(column.bias_box(neuron).adjusted(-1.5, -1.5, 1.5, 1.5), 6, 6)
        else:  # a halo, which leaves the edge its own colour
            ends = (range(neuron, neuron + 1), range(source, source + 1))
            edge = edges_between(self.arrangement, self.bench.network.weights[layer - 1], layer, *ends, 1)
            halo = QColor(colour)
            halo.setAlphaF(0.28)
            painter.setPen(QPen(halo, 8, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap))
            painter.drawLine(QLineF(*edge.lines[0]))
