"""The views as pictures for a paper or a slide, and the training as a film."""

import io
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QCoreApplication, QEvent, QEventLoop, QMarginsF, QPoint, QRect, QSizeF, Qt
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
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QWidget

from annviz.errors import InputError, nearest
from annviz.files.marks import MAKER, sealed
from annviz.files.writing import write_file
from annviz.session.pins import Pins
from annviz.session.session import Session
from annviz.stepping.stages import Phase, Stage
from annviz.training.history import AXES
from annviz.training.trainer import Trainer
from annviz.ui.theme import LIGHT, THEMES, font

if TYPE_CHECKING:
    from annviz.ui.window import Window

STILLS = {".svg": "SVG picture", ".pdf": "PDF picture", ".png": "PNG picture"}
MARGIN, CAPTION = 8, 22
FRAMES, FRAME_TIME = 50, 80  # and milliseconds each
NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # characters that no SVG may hold


def _page(window: "Window", name: str) -> list[QWidget]:
    """A page of either row of tabs, by its title, or whichever is open in the row of that name."""
    rows = {"output": window.results.tabs, "lower": window.below}
    pages = {key: (tabs, tabs.current) for key, tabs in rows.items()}
    pages |= {title.lower(): (tabs, title) for tabs in rows.values() for title in tabs.titles}
    if name not in pages:
        raise InputError(f"This run has no view '{name}'. {nearest(name, ['network', 'all', *pages])}")
    tabs, title = pages[name]
    tabs.open(title)
    page = tabs.pages[title]
    _wait_for(lambda: not getattr(page, "is_drawing", False))
    parts = list(getattr(page, "printed", [page]))
    if tabs is window.results.tabs and title not in ("Confusion", "Rows"):
        parts.append(window.results.key)
    return [part for part in parts if part.isVisible()]


def parts_of(window: "Window", name: str) -> list[QWidget]:
    """The widgets of a figure, which keep the places that they have in the window."""
    if name == "network":
        return window.graph.printed
    if name == "all":
        results = window.results
        return [
            *window.graph.printed,
            *_page(window, "lower"),
            *_page(window, "output"),
            *(each for each in (*results.figures.values(), *results.captions.values()) if each.isVisible()),
        ]
    return _page(window, name)


def save_figure(window: "Window", name: str, path: Path) -> None:
    """Writes a view as SVG, PDF or PNG. It is drawn in memory, since Qt does not report a failed write."""
    draw = {".svg": _as_svg, ".pdf": _as_pdf}.get(path.suffix.lower(), _as_png)
    write_file(path, draw(window, parts_of(window, name), name))


def _as_svg(window: "Window", parts: list[QWidget], title: str) -> bytes:
    buffer, svg, size = _new_buffer(), QSvgGenerator(), _bounds(window, parts).size()
    svg.setOutputDevice(buffer)
    svg.setResolution(_resolution())
    svg.setSize(size)
    svg.setViewBox(QRect(QPoint(), size))
    svg.setTitle(title)
    _paint(window, parts, svg)
    text = _content(buffer).decode(errors="replace")
    text = text.replace('font-family="Inter"', 'font-family="Inter, sans-serif"')
    return sealed(NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text), "<!-- {} -->")


def _as_pdf(window: "Window", parts: list[QWidget], title: str) -> bytes:
    buffer = _new_buffer()
    pdf = QPdfWriter(buffer)
    pdf.setCreator(MAKER)
    pdf.setTitle(title)
    pdf.setResolution(_resolution())
    points = QSizeF(_bounds(window, parts).size()) * 72 / _resolution()
    pdf.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
    pdf.setPageMargins(QMarginsF())
    _paint(window, parts, pdf)
    return _content(buffer)


def _as_png(window: "Window", parts: list[QWidget], title: str) -> bytes:
    buffer, picture = _new_buffer(), _photograph(window, parts, 3)
    picture.setText("Software", MAKER)
    picture.setText("Title", title)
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
    """Dots to the inch. At any other, a plot's axes would miss its curves."""
    return QPicture().logicalDpiX()


def save_film(window: "Window", name: str, path: Path, progress: Callable[[float], object]) -> None:
    """Writes a GIF from the first update to the present one, slowly at first, when most happens."""
    from PIL import Image

    bench = window.bench
    frames: list[Image.Image] = []
    last = bench.snapshot.state.progress.updates
    if not last:
        raise InputError("There is no training to film yet.")
    updates = sorted({round(last * (i / (FRAMES - 1)) ** 1.6) for i in range(FRAMES)})
    for update in updates:
        progress(0.9 * len(frames) / len(updates))  # the last tenth is for packing the frames
        bench.ask(partial(Session.rewind, update=update))
        _wait_for(lambda: bench.is_settled)
        picture = _captioned(window, _photograph(window, parts_of(window, name), 1))
        frames.append(
            Image.frombytes("RGBX", picture.size().toTuple(), bytes(picture.constBits())).convert("RGB")
        )
    # One palette for all frames, or what stands still would shimmer.
    both_ends = Image.new("RGB", (frames[0].width, 2 * frames[0].height))
    both_ends.paste(frames[len(frames) // 3])
    both_ends.paste(frames[-1], (0, frames[0].height))
    palette = both_ends.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    # The background keeps its exact colour, or the film would show as a box on a slide.
    colours, at = first.getpalette() or [], 3 * first.tobytes()[0]
    colours[at : at + 3] = frames[0].tobytes()[:3]
    for frame in (first, *others):
        frame.putpalette(colours)
    film, durations = io.BytesIO(), [FRAME_TIME] * len(others) + [2000]
    first.save(film, "GIF", save_all=True, append_images=others, duration=durations, loop=0, comment=MAKER)
    write_file(path, film.getvalue())


def export(
    trainer: Trainer,
    path: Path,
    view: str | None,
    theme: str,
    pins: Pins | None,
    axis: str,
    progress: Callable[[float], object],
) -> None:
    """Writes a picture or a film, through a window that is never seen."""
    from annviz.ui.window import Window

    window = Window(trainer.copy(), is_kept=False)
    window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    window.apply_theme(THEMES[theme] or LIGHT)
    window.resize(1440, 900 if view else 760)
    window.show()
    try:
        window.bench.show_as(axis=AXES.index(axis))
        if pins:
            window.bench.ask(lambda session: setattr(session, "pins", pins))
            _wait_for(lambda: window.bench.is_settled)
            window.middle.setSizes([1, 10_000])
        if view == "step":
            window.bench.ask(partial(Session.go_to, stage=Stage(Phase.BACKWARD, 1)))
        _wait_for(lambda: window.bench.is_settled and not window.bench.snapshot.measured.is_estimate)
        if path.suffix.lower() == ".gif":
            save_film(window, view or "all", path, progress)
        else:
            save_figure(window, view or "all", path)
    finally:
        window.close()
        window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _wait_for(condition: Callable[[], bool]) -> None:
    while not condition():
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    _settle()


def _settle() -> None:
    for _ in range(3):  # each pass of laying out can call for another
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


def _bounds(window: QWidget, parts: list[QWidget]) -> QRect:
    bounds = QRect()
    for part in parts:
        bounds |= QRect(part.mapTo(window, QPoint()), part.size())
    return bounds.adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN)


def _photograph(window: "Window", parts: list[QWidget], sharpness: int) -> QImage:
    picture = QImage(_bounds(window, parts).size() * sharpness, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(sharpness)
    _paint(window, parts, picture)
    return picture


def _captioned(window: "Window", picture: QImage) -> QImage:
    """A frame of a film, with its moment written under it."""
    theme, progress = window.bench.theme, window.bench.snapshot.state.progress
    frame = QImage(picture.width(), picture.height() + CAPTION, QImage.Format.Format_RGBX8888)
    frame.fill(QColor(theme.surface))
    with QPainter(frame) as painter:
        painter.drawImage(0, 0, picture)
        painter.setFont(font(13))
        painter.setPen(QColor(theme.muted))
        painter.drawText(
            3 * MARGIN, picture.height() + 10, f"Epoch {progress.epoch:,} · update {progress.updates:,}"
        )
    return frame


def _paint(window: "Window", parts: list[QWidget], device: QPaintDevice) -> None:
    bounds, painter = _bounds(window, parts), QPainter()
    if not painter.begin(device):
        raise InputError("The picture is too large to draw.")
    with painter:
        painter.fillRect(QRect(QPoint(), bounds.size()), QColor(window.bench.theme.surface))
        for part in parts:
            corner = part.mapTo(window, QPoint()) - bounds.topLeft()
            painter.save()
            painter.translate(corner)
            painter.setClipRect(part.rect())
            if hasattr(part, "draw"):  # as on screen, but without buttons and what is under the pointer
                part.draw(painter)
            else:
                part.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
            painter.restore()
