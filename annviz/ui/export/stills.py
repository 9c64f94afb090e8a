"""Some widgets of a window, drawn as SVG, PDF or pixels."""

import re
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QSizeF
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QPicture,
    QRegion,
)
from PySide6.QtWidgets import QWidget

from annviz.errors import InputError
from annviz.files.marks import MAKER, sealed
from annviz.files.writing import write_file
from annviz.ui.widgets.printing import Drawn

MARGIN = 8
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # characters that no SVG may hold


@dataclass(frozen=True)
class Still:
    """The parts of a picture, which keep the places that they have in their window."""

    title: str
    parts: list[QWidget]
    background: str

    @property
    def bounds(self) -> QRect:
        bounds = QRect()
        for part in self.parts:
            bounds |= QRect(part.mapTo(part.window(), QPoint()), part.size())
        return bounds.adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN)

    def paint(self, device: QPaintDevice) -> None:
        bounds, painter = self.bounds, QPainter()
        if not painter.begin(device):
            raise InputError("The picture is too large to draw.")
        with painter:
            painter.fillRect(QRect(QPoint(), bounds.size()), QColor(self.background))
            for part in self.parts:
                painter.save()
                painter.translate(part.mapTo(part.window(), QPoint()) - bounds.topLeft())
                painter.setClipRect(part.rect())
                if isinstance(part, Drawn):
                    part.draw(painter)
                else:
                    part.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
                painter.restore()

    def photograph(self, sharpness: int) -> QImage:
        picture = QImage(self.bounds.size() * sharpness, QImage.Format.Format_RGB32)
        picture.setDevicePixelRatio(sharpness)
        self.paint(picture)
        return picture

    def save(self, path: Path) -> None:
        """Writes SVG, PDF or PNG. It is drawn in memory, since Qt does not report a failed write."""
        encode = {".svg": _as_svg, ".pdf": _as_pdf}.get(path.suffix.lower(), _as_png)
        write_file(path, encode(self))


def _as_svg(still: Still) -> bytes:
    from PySide6.QtSvg import QSvgGenerator  # which the start of the window need not wait for

    buffer, svg, size = _new_buffer(), QSvgGenerator(), still.bounds.size()
    svg.setOutputDevice(buffer)
    svg.setResolution(_resolution())
    svg.setSize(size)
    svg.setViewBox(QRect(QPoint(), size))
    svg.setTitle(still.title)
    still.paint(svg)
    text = _content(buffer).decode(errors="replace")
    text = text.replace('font-family="Inter"', 'font-family="Inter, sans-serif"')
    return sealed(NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text), "<!-- {} -->")


def _as_pdf(still: Still) -> bytes:
    buffer = _new_buffer()
    pdf = QPdfWriter(buffer)
    pdf.setCreator(MAKER)
    pdf.setTitle(still.title)
    pdf.setResolution(_resolution())
    points = QSizeF(still.bounds.size()) * 72 / _resolution()
    pdf.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
    pdf.setPageMargins(QMarginsF())
    still.paint(pdf)
    return _content(buffer)


def _as_png(still: Still) -> bytes:
    buffer, picture = _new_buffer(), still.photograph(3)
    picture.setText("Software", MAKER)
    picture.setText("Title", still.title)
    if not QImageWriter(buffer, b"png").write(picture):
        raise InputError("The picture is too large to draw.")
    return _content(buffer)


def _new_buffer() -> QBuffer:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    return buffer


def _content(buffer: QBuffer) -> bytes:
    return bytes(buffer.data().data())


def _resolution() -> int:
    """Returns the dots to the inch. At any other, a plot's axes would miss its curves."""
    return QPicture().logicalDpiX()
