"""A text field for one value."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit

from annviz.ui.widgets.basic import give_back_keys


class Field(QLineEdit):
    """Text for the settings' own parser, which takes a dot, a comma or an exponent in any locale."""

    entered = Signal(str)

    def __init__(self, takes_spaces: bool = False) -> None:
        super().__init__()
        self._shown, self._takes_spaces = "", takes_spaces
        self.editingFinished.connect(self._finish)
        self.returnPressed.connect(lambda: give_back_keys(self))  # so that Space and the arrows work again

    def show_text(self, text: str) -> None:
        self._shown = text
        if not (self.hasFocus() and self.isModified()):
            self.setText(text)
            self.setCursorPosition(0)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            if event.key() == Qt.Key.Key_Space and not self._takes_spaces:
                return False
            is_undo = event.matches(QKeySequence.StandardKey.Undo) or event.matches(
                QKeySequence.StandardKey.Redo
            )
            if is_undo and not self.isModified():
                return False  # with no typing to undo, the key is the window's
            if event.key() == Qt.Key.Key_Escape:
                self.setText(self._shown)
        return super().event(event)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.entered.emit(self.text())
