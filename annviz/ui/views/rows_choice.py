"""The choice of rows to judge, which several views share."""

from PySide6.QtCore import Qt

from annviz.ui.bridge.judged import JudgedRows
from annviz.ui.style.theme import scaled
from annviz.ui.widgets.basic import Choice, control


class RowsChoice(Choice):
    def __init__(self, judged: JudgedRows) -> None:
        super().__init__({})
        self._judged = judged
        tip = "The rows that training sees, those that it does not, or a table that you have scored."
        control(self, "Which rows", tip, "quiet")
        self.chosen.connect(judged.choose)

    def refresh(self) -> None:
        elided = self.fontMetrics().elidedText
        self.offer(
            {
                which: elided(name, Qt.TextElideMode.ElideMiddle, scaled(100))
                for which, name in self._judged.choices.items()
            }
        )
        self.show_value(self._judged.which)
