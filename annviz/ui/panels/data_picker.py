"""The choice of data: pictures of the classic sets above a list of all, and where the test rows come from."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSizePolicy, QToolButton

from annviz.data.builtin.generated import GENERATED, REACH, generate
from annviz.experiment.changes import Changes
from annviz.experiment.settings import DEFAULTS
from annviz.experiment.setup import Setup
from annviz.experiment.source import (
    BUILT_IN,
    NO_TEST_DATA,
    has_test_data,
    may_have_official_test,
    wants_official_test,
)
from annviz.experiment.streams import Stream
from annviz.ui.style.text import as_html
from annviz.ui.style.theme import Theme
from annviz.ui.widgets.basic import control
from annviz.ui.widgets.controls import ChoiceControl, Control
from annviz.ui.widgets.file_choosers import ask_which
from annviz.ui.widgets.layouts import row

SIDE = 38
OFFICIAL = object()  # as a value of `test_data`, which has no word for it


class DataChoice(ChoiceControl):
    """The list of the built-in data sets."""

    def __init__(self) -> None:
        super().__init__("data")
        self.choices = {name: each.label for name, each in BUILT_IN.items()}

    def show_value(self, value: Any, in_effect: Any) -> None:
        """Shows the data in use. `in_effect` is its name, which need not be that of a built-in set."""
        value = in_effect if in_effect in BUILT_IN else None
        self.choice.offer(self.choices | ({} if value else {None: Path(in_effect).name}))
        self.choice.show_value(value)
        for index, each in enumerate(BUILT_IN.values()):
            self.choice.setItemData(index, as_html(each.description), Qt.ItemDataRole.ToolTipRole)

    def _emit(self, value: Any) -> None:
        if value:
            super()._emit(value)


class TestDataChoice(ChoiceControl):
    """Where the test rows come from: a split by chance, the file's official test part, or another table."""

    def __init__(self) -> None:
        super().__init__("test_data")
        self._shown = "split"
        self._split: str | None = None  # the setting's value that asks for a split

    def show_value(self, value: Any, in_effect: Setup) -> None:
        settings, test = in_effect.settings, in_effect.dataset.problem.test
        choices, self._shown = {"split": "Split by chance"}, "split"
        self._split = NO_TEST_DATA if may_have_official_test(settings) else None
        # Whether a file has an official part is known only once that has been asked for.
        if self._split and (test or not wants_official_test(settings)):
            choices["official"] = "Official test part"
        if test and (has_test_data(settings) or not self._split):
            choices["table"], self._shown = test.name, "table"
        elif test:
            self._shown = "official"
        self.choice.offer(choices | {"other": "Choose a table…"})
        self.choice.show_value(self._shown)

    def changes(self, value: Any) -> Changes:
        # The official part is used while neither setting is set.
        return {self.key: None, "test_share": DEFAULTS.test_share} if value is OFFICIAL else {self.key: value}

    def _emit(self, value: Any) -> None:
        emit = super()._emit
        if value == "other":
            self.choice.show_value(self._shown)  # the dialog may be cancelled
            ask_which(self.window(), "Choose the test rows", "All files (*)", lambda path: emit(str(path)))
        elif value != self._shown:
            emit(OFFICIAL if value == "official" else self._split)


class Thumbnails(Control):
    """A button with a picture for each generated set of classes."""

    def __init__(self) -> None:
        super().__init__("data")
        self.buttons: dict[str, QToolButton] = {}
        for name, pattern in GENERATED.items():
            if not pattern.value:
                each = control(
                    QToolButton(), pattern.label, f"{pattern.label}. {pattern.description}", "thumb"
                )
                each.setCheckable(True)
                each.setIconSize(QSize(SIDE, SIDE))
                each.setFixedHeight(SIDE + 7)
                each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                each.clicked.connect(lambda _, name=name: self._pick(name))
                self.buttons[name] = each
        self.setLayout(row(*self.buttons.values(), spacing=5))

    def paint(self, theme: Theme) -> None:
        colours = theme.class_colours(2)
        for name, each in self.buttons.items():
            x1, x2, labels = (
                column.values for column in generate(name, 130, 0.01, 2, Stream.DATA.rng(0)).columns
            )
            picture, zoom = QPixmap(3 * SIDE, 3 * SIDE), 1.42 * SIDE / REACH
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                for x, y, kind in zip(x1, x2, labels, strict=True):
                    painter.setBrush(colours[kind])
                    painter.drawEllipse(QPointF(1.5 * SIDE + zoom * x, 1.5 * SIDE - zoom * y), 3.6, 3.6)
            each.setIcon(QIcon(picture))

    def show_value(self, value: Any, in_effect: Any) -> None:
        for name, each in self.buttons.items():
            each.setChecked(name == in_effect)

    def _pick(self, name: str) -> None:
        self.show_value(name, name)
        self._emit(name)
