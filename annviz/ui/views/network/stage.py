"""The graph while stepping: the numbers known so far, and the edges in use."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from annviz.experiment.locations import BIAS, Location
from annviz.stepping.stages import Phase
from annviz.stepping.walkthrough import Walk
from annviz.ui.bridge.study import Study
from annviz.ui.style.colours import largest, mix, ramp, shade
from annviz.ui.style.text import number
from annviz.ui.style.theme import Theme, font, scaled
from annviz.ui.views.dropout import draw_cross, dropped
from annviz.ui.views.network.edges import STRONGEST, Edges, draw_edges, draw_idle_edges, edges_between
from annviz.ui.views.network.layout import GraphLayout, LayerPlaces
from annviz.ui.views.network.scene import CENTRE, Scene, draw_box


def edges_in_use(layout: GraphLayout, walk: Walk) -> Edges | None:
    """Returns the edges that a stage uses: forward, those that lead into the stage's neurons; backward, out of them."""
    phase, layer, neuron = walk.stage
    columns, weights = layout.columns, walk.trace.network.weights
    active = columns[layer].visible if neuron is None else range(neuron, neuron + 1)
    if phase is Phase.FORWARD:
        return edges_between(
            layout, weights[layer - 1], layer, active, columns[layer - 1].visible, STRONGEST * 2
        )
    if phase is Phase.BACKWARD and layer < len(weights):
        return edges_between(
            layout, weights[layer], layer + 1, columns[layer + 1].visible, active, STRONGEST * 2
        )
    return None


def split_by_dropout(edges: Edges, walk: Walk) -> tuple[Edges, Edges]:
    """Returns the edges that are in play for the followed row, and those with a dropped neuron at either end."""
    layers, neurons, sources = edges.places.T
    is_idle = np.zeros(len(edges), bool)
    for layer in set(layers.tolist()):
        here = layers == layer
        is_idle[here] = dropped(walk, layer)[neurons[here]] | dropped(walk, layer - 1)[sources[here]]
    return edges.only(~is_idle), edges.only(is_idle)


def draw_edges_in_use(
    painter: QPainter, layout: GraphLayout, walk: Walk, limit: float, pulse: float | None, theme: Theme
) -> None:
    """Draws the stage's edges. `pulse` is how far the dots have run along them, from 0 to 1."""
    in_use = edges_in_use(layout, walk)
    if not in_use:
        return
    edges, idle = split_by_dropout(in_use, walk)
    draw_idle_edges(painter, idle, theme, 0.6)
    is_forward, is_one_neuron = walk.stage.phase is Phase.FORWARD, walk.stage.neuron is not None
    if is_one_neuron:  # each of these is a term of the sum on show, so even the weakest must be seen
        strengths = np.sign(edges.values) * (0.25 + 0.75 * np.abs(edges.values) / largest(edges.values))
        draw_edges(painter, replace(edges, values=strengths), 1.0, theme)
    else:
        draw_edges(painter, edges, limit, theme)
    if pulse is not None:
        share = pulse if is_forward else 1 - pulse
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.text if is_forward else theme.violet))
        for line in edges.lines[np.argsort(-np.abs(edges.values))[:48]].tolist():
            painter.drawEllipse(QLineF(*line).pointAt(share), 2.6, 2.6)
    if is_one_neuron or len(in_use) <= 8:
        # A dropped neuron's sum is still worked out, so its weights keep their labels.
        _draw_weights(painter, edges if len(edges) or not is_one_neuron else idle, is_forward, theme)


def draw_layer(
    painter: QPainter, scene: Scene, layout: GraphLayout, walk: Walk, study: Study, layer: int
) -> None:
    column, stage, theme = layout.columns[layer], walk.stage, scene.theme
    h, neurons = walk.row.h[layer][0], np.arange(column.size)
    known = study.shown_stage(walk).activations_known(layer, column.size)
    scene.draw_values(painter, column, np.where(neurons < known, h, np.nan), max(1.0, largest(h)))
    if column.width >= 44:
        painter.setFont(font(12 if column.height >= 24 else 11, figures=True))
        painter.setPen(QColor(theme.text))
        for neuron in range(column.visible.start, min(column.visible.stop, known)):
            painter.drawText(column.box(neuron), CENTRE, number(h[neuron]))
    _cross_out(painter, column, dropped(walk, layer), theme)

    deltas = study.shown_stage(walk).deltas_known(layer, column.size)
    if deltas and stage.phase is not Phase.UPDATE:
        _draw_deltas(painter, scene, column, *study.error(walk, layer), deltas)
    if layer == stage.layer and stage.phase is not Phase.UPDATE:
        painter.setPen(QPen(QColor(theme.violet if stage.phase is Phase.BACKWARD else theme.text), 2.2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if stage.neuron is None and column.is_strip:
            painter.drawRect(column.strip())
        else:
            for neuron in column.visible if stage.neuron is None else [stage.neuron]:
                draw_box(painter, column.box(neuron))


def draw_change(
    painter: QPainter, layout: GraphLayout, walk: Walk, location: Location, hides_answer: bool, theme: Theme
) -> None:
    """Draws the old and the new value of the parameter whose update is worked out."""
    old, new = location.value(walk.trace.network), location.value(walk.trace.after.network)
    decimals = next((count for count in range(3, 9) if number(old, count) != number(new, count)), 3)
    before, after = layout.columns[location.layer - 1 : location.layer + 1]
    if location.source == BIAS:
        middle = after.bias_box(location.neuron).center() + QPointF(0, 17)
    else:
        middle = (before.box(location.source or 0).center() + after.box(location.neuron).center()) / 2
    text = f"{number(old, decimals)} → {'?' if hides_answer else number(new, decimals)}"
    _draw_pill(painter, _pill(text, middle), text, theme.violet, theme)


def _cross_out(painter: QPainter, column: LayerPlaces, is_dropped: NDArray[np.bool_], theme: Theme) -> None:
    """Covers each dropped neuron with a cross. In a strip there is no room for one, so it is greyed."""
    for neuron in column.visible:
        if not is_dropped[neuron]:
            continue
        if column.is_strip:
            place = QRectF(
                column.strip().left(), column.top + neuron * column.pitch, column.width, column.pitch
            )
            painter.fillRect(place, mix(theme.surface, theme.muted, 0.55))
            continue
        box = column.box(neuron)
        painter.setPen(QColor(theme.border))
        painter.setBrush(QColor(theme.well))
        draw_box(painter, box.adjusted(0.5, 0.5, -0.5, -0.5))
        draw_cross(painter, box, theme)


def _draw_weights(painter: QPainter, edges: Edges, is_forward: bool, theme: Theme) -> None:
    """Draws a label on each of the strongest edges, where it covers no other."""
    taken: list[QRectF] = []
    for index in np.argsort(-np.abs(edges.values))[:10]:
        line, text = QLineF(*edges.lines[index]), number(edges.values[index])
        pills = (_pill(text, line.pointAt(share if is_forward else 1 - share)) for share in (0.3, 0.52, 0.72))
        pill = next((pill for pill in pills if not any(pill.intersects(other) for other in taken)), None)
        if pill and line.dx() > pill.width() + 16:
            taken.append(pill)
            _draw_pill(painter, pill, text, theme.border, theme)


def _pill(text: str, middle: QPointF) -> QRectF:
    pill = QRectF(0, 0, QFontMetricsF(font(11, figures=True)).horizontalAdvance(text) + 12, scaled(17))
    pill.moveCenter(middle)
    return pill


def _draw_pill(painter: QPainter, pill: QRectF, text: str, edge: str, theme: Theme) -> None:
    painter.setFont(font(11, figures=True))
    painter.setPen(QColor(edge))
    painter.setBrush(QColor(theme.surface))
    painter.drawRoundedRect(pill, 8.5, 8.5)
    painter.setPen(QColor(theme.text))
    painter.drawText(pill, CENTRE, text)


def _draw_deltas(
    painter: QPainter,
    scene: Scene,
    column: LayerPlaces,
    letter: str,
    errors: list[float],
    known: int,
) -> None:
    theme = scene.theme
    if column.is_strip or column.width < 44:
        sizes = np.abs(errors) / largest(np.array(errors))
        sizes[known:] = 0
        sizes = sizes[column.visible]
        strip = column.strip()
        pixels = shade(sizes, ramp(theme.surface, theme.surface, theme.violet))[:, None]
        scene.draw_strip(painter, QRectF(strip.right() + 2, strip.top(), 6, strip.height()), pixels)
        return
    painter.setFont(font(11, strong=True, figures=True))
    for neuron in range(column.visible.start, min(column.visible.stop, known)):
        box, text = column.box(neuron), f"{letter} {number(errors[neuron])}"
        place = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 4, 12)
        if column.gap >= scaled(13):
            place.moveCenter(QPointF(box.center().x(), box.bottom() + min(column.gap / 2, 9)))
        else:  # no room underneath, and on the right are the edges in use or the names
            side = (box.width() + place.width()) / 2 + 3
            place.moveCenter(box.center() + QPointF(-side, 0))
            painter.fillRect(place, QColor(theme.surface))
        painter.setPen(QColor(theme.violet))
        painter.drawText(place, CENTRE | Qt.TextFlag.TextDontClip, text)
