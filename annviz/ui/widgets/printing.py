"""What a widget can offer to the export of figures."""

from typing import Protocol, runtime_checkable

from PySide6.QtGui import QPainter


@runtime_checkable
class Drawn(Protocol):
    """A widget that paints itself. Any other is printed as Qt renders it."""

    def draw(self, painter: QPainter) -> None:
        """Paints as on screen, but without buttons and what is under the pointer."""
