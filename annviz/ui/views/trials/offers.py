"""The buttons that start trials, which give way to a progress bar while trials go on."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from annviz.ui.bridge.trials import Trials
from annviz.ui.widgets.basic import button


class Offers:
    """Each place that offers trials lays these widgets out in its own way."""

    def __init__(self, trials: Trials, commands: Mapping[str, QAction]) -> None:
        self._trials = trials
        self.diagnose, self.tune = _button_for(commands["diagnose"]), _button_for(commands["tune"])
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress of the trials")
        self.bar.setStyleSheet("min-width: 40px")
        self.cancel = button("Cancel", "Stops the trials, and leaves the run as it is.", trials.cancel)
        self.cancel.setAccessibleName("Cancel the trials")

    def refresh(self, diagnose: bool = True, tune: bool = True) -> None:
        """Shows the progress, or else the buttons that are named."""
        going = self._trials.going
        self.bar.setValue(round(100 * self._trials.share))
        wanted: dict[QWidget, bool] = {
            self.bar: bool(going),
            self.cancel: bool(going),
            self.diagnose: diagnose and not going,
            self.tune: tune and not going,
        }
        for widget, is_wanted in wanted.items():
            widget.setVisible(is_wanted)


def _button_for(command: QAction) -> QPushButton:
    return button(command.text().replace("&", ""), command.toolTip(), command.trigger)
