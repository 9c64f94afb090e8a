"""Errors that belong to no one control appear above the graph, and interrupt nothing."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame

from annviz.ui.widgets import button, label, round_button, row
from annviz.ui.workbench import Workbench


class Banner(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = label(role="error", wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._details = ""
        self.copy = button("Copy details", "Copies the traceback, for a bug report.", self._copy)
        layout = row(
            self.message, self.copy, round_button("close", "Dismiss", self.hide), margins=(16, 8, 12, 8)
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()
        bench.refused.connect(self._refuse)
        bench.failed.connect(self.show_failure)
        bench.asked.connect(self.hide)

    def show_message(self, message: str, details: str = "") -> None:
        self.message.setText(message)
        self._details = details
        self.copy.setVisible(bool(details))
        self.show()

    def show_failure(self, traceback: str) -> None:
        self.show_message(f"An unexpected error: {traceback.strip().splitlines()[-1]}", traceback)

    def _refuse(self, key: str, message: str) -> None:
        if not key:
            self.show_message(message)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._details)
