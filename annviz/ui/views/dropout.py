"""Which neurons dropout has silenced for the row that is being followed, and how they are marked."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from annviz.stepping.stages import Phase
from annviz.stepping.walkthrough import Walk
from annviz.ui.style.theme import Theme


def dropped(walk: Walk, layer: int) -> NDArray[np.bool_]:
    """Returns, for each neuron of a layer, whether it is dropped."""
    mask = walk.row.masks[layer]
    if mask is None:
        return np.zeros(walk.trace.network.sizes[layer], bool)
    return mask[0] == 0


def thins_the_weights(walk: Walk | None, quantity: str) -> bool:
    """Whether the weights of dropped neurons are shown as out of play.

    Gradients and the update are the whole batch's, whose other rows drop other neurons.
    """
    if walk is None or walk.stage.phase is Phase.UPDATE or quantity != "weight":
        return False
    return any(mask is not None for mask in walk.row.masks)


def draw_cross(painter: QPainter, box: QRectF, theme: Theme) -> None:
    """Draws a square cross in the middle of a box."""
    side = 0.56 * min(box.width(), box.height())
    cross = QRectF(0, 0, side, side)
    cross.moveCenter(box.center())
    painter.setPen(QPen(QColor(theme.muted), 1.8, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
    painter.drawLine(cross.topLeft(), cross.bottomRight())
    painter.drawLine(cross.bottomLeft(), cross.topRight())
