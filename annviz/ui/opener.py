"""Opening a file from the window."""

from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QInputDialog, QWidget

from annviz.data.table import NoTargetError
from annviz.files.opening import open_run
from annviz.run.session import Session
from annviz.ui.workbench import Workbench


class Opener(QObject):
    _needs_target = Signal(str, object)

    def __init__(self, bench: Workbench, window: QWidget) -> None:
        super().__init__(window)
        self._bench, self._window = bench, window
        self._needs_target.connect(self._ask_for_target)

    def open(self, path: str, **changes: Any) -> None:
        def job(session: Session) -> None:
            try:
                session.open(open_run(path, changes))
            except NoTargetError as error:
                self._needs_target.emit(path, error.columns)

        self._bench.ask(job)

    def _ask_for_target(self, path: str, columns: tuple[str, ...]) -> None:
        dialog = QInputDialog(self._window)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Choose the target")
        dialog.setLabelText("Which column should the network predict?")
        dialog.setComboBoxItems(list(columns))
        dialog.setTextValue(columns[-1])
        dialog.textValueSelected.connect(lambda name: self.open(path, target=[name]))
        dialog.open()
