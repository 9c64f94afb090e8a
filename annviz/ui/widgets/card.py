"""The read-out under the pointer. It is painted rather than a tooltip, so it keeps up with training."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from annviz.ui.style.theme import Theme, font, scaled


def draw_card(painter: QPainter, lines: Sequence[str], near: QPointF, within: QRectF, theme: Theme) -> None:
    """Draws a card of text beside a point. The first line is its title."""
    line_height = scaled(18)
    fonts = [font(12, strong=i == 0, figures=i > 0) for i in range(len(lines))]
    widest = max(QFontMetricsF(each).horizontalAdvance(line) for each, line in zip(fonts, lines, strict=True))
    card = QRectF(0, 0, min(10 * (widest // 10) + 30, within.width() - 8), line_height * len(lines) + 12)
    x = near.x() + 16 if near.x() + 20 + card.width() < within.right() else near.x() - 16 - card.width()
    y = min(near.y() + 14, within.bottom() - card.height() - 4)
    card.moveTo(round(max(x, within.left() + 4)) + 0.5, round(max(y, within.top() + 4)) + 0.5)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(theme.border))
    painter.setBrush(QColor(theme.field))
    painter.drawRoundedRect(card, 7, 7)
    for i, (each, line) in enumerate(zip(fonts, lines, strict=True)):
        painter.setFont(each)
        painter.setPen(QColor(theme.soft if i else theme.text))
        place = QRectF(card.left() + 10, card.top() + 6 + i * line_height, card.width() - 18, line_height)
        text = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, int(place.width()) + 1)
        painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, text)
