import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit

LEFT_BUTTON, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    """Works a window with the mouse and the keyboard, and waits for each action to show."""

    def __init__(self, window, qtbot):
        self.window, self.bench, self.qtbot = window, window.bench, qtbot
        self.canvas = window.graph.canvas
        self.failures = []
        window.bench.failed.connect(self.failures.append, Qt.ConnectionType.DirectConnection)

    @property
    def snapshot(self):
        return self.bench.snapshot

    @property
    def parameters(self):
        return self.snapshot.network.parameters.tobytes()

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(self.failures or condition()), timeout=20_000)
        assert not self.failures

    def settle(self):
        self.wait_until(lambda: self.bench.is_settled and not self.bench.tasks.running)
        QApplication.processEvents()

    def press(self, keys, times=1):
        for _ in range(times):
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        self.settle()

    def train(self):
        self.press("Space")
        self.wait_until(lambda: not self.snapshot.running)

    def click(self, widget, at=None):
        assert widget.isVisible()
        QTest.mouseClick(
            widget, LEFT_BUTTON, NO_KEYS, widget.rect().center() if at is None else QPointF(at).toPoint()
        )
        self.settle()

    def click_button(self, text, within=None):
        buttons = (within or self.window).findChildren(QAbstractButton)
        self.click(
            next(
                each for each in buttons if each.isVisible() and text in (each.text(), each.accessibleName())
            )
        )

    def click_tab(self, tabs, title):
        self.click(tabs.bar, tabs.bar.tabRect(tabs.titles.index(title)).center())

    def move(self, widget, to, buttons=Qt.MouseButton.NoButton):
        self.send_move(widget, to, buttons)
        self.settle()

    def send_move(self, widget, to, buttons=Qt.MouseButton.NoButton):
        to, kind = QPointF(to), QMouseEvent.Type.MouseMove
        QApplication.sendEvent(
            widget, QMouseEvent(kind, to, widget.mapToGlobal(to), Qt.MouseButton.NoButton, buttons, NO_KEYS)
        )

    def drag(self, widget, *points):
        QTest.mousePress(widget, LEFT_BUTTON, NO_KEYS, QPointF(points[0]).toPoint())
        for point in points[1:]:
            self.move(widget, point, LEFT_BUTTON)
        QTest.mouseRelease(widget, LEFT_BUTTON, NO_KEYS, QPointF(points[-1]).toPoint())
        self.settle()

    def slide(self, slider, *positions):
        def handle(position):
            return QPointF(7 + (slider.width() - 14) * position / slider.maximum(), slider.height() / 2)

        self.drag(slider, *map(handle, (slider.value(), *positions)))

    def wheel(self, widget, at, notches):
        self.send_wheel(widget, at, notches)
        self.settle()

    def send_wheel(self, widget, at, notches):
        turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(
            at, widget.mapToGlobal(at), QPoint(), turn, Qt.MouseButton.NoButton, NO_KEYS, phase, False
        )
        QApplication.sendEvent(widget, event)

    def choose(self, box, text):
        self.click(box)
        view, index = box.view(), box.model().index(box.findText(text), 0)
        assert index.isValid()
        view.scrollTo(index)
        # A list ignores a release that comes this soon after the press that opened it, unless the pointer moved.
        at = view.visualRect(index).center()
        self.move(view.viewport(), at + QPoint(30, 0))
        self.click(view.viewport(), at)
        assert box.currentText() == text
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)

    def type(self, field, text, then="Return"):
        self.click(field)
        field.selectAll()
        QTest.keyClicks(field, text) if text else QTest.keyClick(field, Qt.Key.Key_Delete)
        self.press(then)

    def name_file(self, path):
        """In the file dialog that is open."""
        dialog = next(each for each in self.window.findChildren(QFileDialog) if each.isVisible())
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.window.activateWindow()
        self.settle()

    def control(self, key):
        return self.window.settings.controls[key]


def pixels(widget):
    """Rows of red, green and blue."""
    picture = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(picture.constBits()).reshape(picture.height(), picture.width(), 4)[..., :3].astype(int)


def count_of(colour, picture, tolerance=40):
    return int((np.abs(picture - QColor(colour).getRgb()[:3]).sum(axis=-1) <= tolerance).sum())


def blueness(picture, point):
    """Blue minus red, at the most coloured pixel around a point."""
    x, y = round(point.x()), round(point.y())
    patch = picture[y - 1 : y + 2, x - 1 : x + 2]
    differences = (patch[..., 2] - patch[..., 0]).ravel()
    return differences[np.abs(differences).argmax()]
