"""The graph while stepping: the numbers known so far, and the edges in use."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from annviz.run.stages import Phase
from annviz.run.walkthrough import Walk
from annviz.ui.colours import largest, ramp, shade
from annviz.ui.text import number
from annviz.ui.theme import Theme, font
from annviz.ui.views.network.edges import Edges, edges_between
from annviz.ui.views.network.layout import Column, Layout
from annviz.ui.views.network.scene import CENTRE, LEFT, Scene, draw_box


def edges_in_use(layout: Layout, walk: Walk) -> Edges | None:
    """Forward, those that lead into the stage's neurons; backward, those that lead out of them."""
    phase, layer, neuron = walk.stage
    columns, weights = layout.columns, walk.trace.network.weights
    active = columns[layer].visible if neuron is None else range(neuron, neuron + 1)
    if phase is Phase.FORWARD:
        return edges_between(layout, weights[layer - 1], layer, active, columns[layer - 1].visible, 128)
    if phase is Phase.BACKWARD and layer < len(weights):
        return edges_between(layout, weights[layer], layer + 1, columns[layer + 1].visible, active, 128)
    return None


def draw_layer(painter: QPainter, scene: Scene, layout: Layout, walk: Walk, layer: int) -> None:
    column, stage, theme = layout.columns[layer], walk.stage, scene.theme
    h, neurons = walk.row.h[layer][0], np.arange(column.size)
    known = stage.activations_known(layer, column.size)
    scene.draw_values(painter, column, np.where(neurons < known, h, np.nan), max(1.0, largest(h)))
    if column.width >= 44:
        painter.setFont(font(12 if column.height >= 24 else 11, figures=True))
        painter.setPen(QColor(theme.text))
        for neuron in range(column.visible.start, min(column.visible.stop, known)):
            painter.drawText(column.box(neuron), CENTRE, number(h[neuron]))

    if deltas := stage.deltas_known(layer, column.size):
        _draw_deltas(
            painter, scene, column, walk.row.delta[layer][0], deltas, layer == len(layout.columns) - 1
        )
    if layer == stage.layer and stage.phase is not Phase.UPDATE:
        painter.setPen(QPen(QColor(theme.violet if stage.phase is Phase.BACKWARD else theme.text), 2.2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if stage.neuron is None and column.is_strip:
            painter.drawRect(column.strip())
        else:
            for neuron in column.visible if stage.neuron is None else [stage.neuron]:
                draw_box(painter, column.box(neuron))


def draw_targets(painter: QPainter, layout: Layout, walk: Walk, theme: Theme) -> None:
    """Beside the outputs, from the loss on."""
    column, y = layout.columns[-1], walk.row.part.y[0]
    painter.setFont(font(12, figures=True))
    painter.setPen(QColor(theme.muted))
    for neuron in column.visible if column.pitch >= 30 else ():
        box = column.box(neuron)
        painter.drawText(
            QRectF(box.right() + 8, box.center().y() + 6, 90, 16),
            LEFT,
            f"y = {y[neuron]:.3g}".replace("-", "−"),
        )


def draw_weights(painter: QPainter, edges: Edges, is_forward: bool, theme: Theme) -> None:
    """A label on each edge of one neuron, where they fan out enough to be told apart."""
    painter.setFont(font(11, figures=True))
    taken: list[QRectF] = []
    for index in np.argsort(-np.abs(edges.values))[:12]:
        line = QLineF(*edges.lines[index])
        text = number(edges.values[index])
        pill = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 12, 17)
        pill.moveCenter(line.pointAt(0.4 if is_forward else 0.6))
        if line.dx() > pill.width() + 16 and not any(pill.intersects(other) for other in taken):
            taken.append(pill)
            painter.setPen(QColor(theme.border))
            painter.setBrush(QColor(theme.surface))
            painter.drawRoundedRect(pill, 8.5, 8.5)
            painter.setPen(QColor(theme.text))
            painter.drawText(pill, CENTRE, text)


def _draw_deltas(
    painter: QPainter, scene: Scene, column: Column, delta: np.ndarray, known: int, is_output: bool
) -> None:
    theme = scene.theme
    if column.is_strip or column.width < 44:
        sizes = np.where(np.arange(column.size) < known, np.abs(delta) / largest(delta), 0)[column.visible]
        strip = column.strip()
        pixels = shade(sizes, ramp(theme.surface, theme.surface, theme.violet))[:, None]
        scene.draw_strip(painter, QRectF(strip.right() + 2, strip.top(), 6, strip.height()), pixels)
        return
    painter.setFont(font(11, strong=True, figures=True))
    for neuron in range(column.visible.start, min(column.visible.stop, known)):
        box, text = column.box(neuron), f"δ {number(delta[neuron])}"
        place = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 4, 12)
        if column.gap >= 13:
            place.moveCenter(QPointF(box.center().x(), box.bottom() + min(column.gap / 2, 9)))
        else:  # no room underneath; an output has its name on the right
            side = (box.width() + place.width()) / 2 + 3
            place.moveCenter(box.center() + QPointF(-side if is_output else side, 0))
            painter.fillRect(place, QColor(theme.surface))
        painter.setPen(QColor(theme.violet))
        painter.drawText(place, CENTRE | Qt.TextFlag.TextDontClip, text)
