"""The output, its key, and the figures that say how good it is."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from annviz.ui.text import as_html, class_names, number
from annviz.ui.theme import font
from annviz.ui.view import View
from annviz.ui.views.confusion import ConfusionView
from annviz.ui.views.estimates import EstimatesView
from annviz.ui.views.output import OutputView
from annviz.ui.widgets import Figure, Tabs, column, label, row
from annviz.ui.workbench import Workbench


class Results(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.setMinimumWidth(290)
        self.output, self.confusion, self.estimates = (
            OutputView(bench),
            ConfusionView(bench),
            EstimatesView(bench),
        )
        self.tabs = Tabs(
            "Output", {"Output": self.output, "Confusion": self.confusion, "Fit": self.estimates}
        )
        self.key = label(role="muted", wrap=True)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self.key.setFont(font(12))
        self.figures = {name: Figure("0.00000", 21) for name in ("train", "test", "score")}
        self.captions = {name: label(role="muted") for name in self.figures}
        for caption in self.captions.values():
            caption.setFont(font(12))
        figures = row(
            *(column(self.figures[name], self.captions[name], spacing=0) for name in self.figures), spacing=4
        )
        self.setLayout(column(self.tabs, column(self.key, figures, margins=(16, 0, 8, 6)), spacing=2))
        self.tabs.bar.currentChanged.connect(self._write_key)
        self._offered: dict[str, bool] = {}

    def rebuild(self) -> None:
        dataset = self.setup.dataset
        has_classes = bool(dataset.problem.classes)
        offered = {"Output": dataset.inputs.is_drawable, "Confusion": has_classes, "Fit": not has_classes}
        if offered != self._offered:
            self._offered = offered
            for title, is_offered in offered.items():
                self.tabs.offer(title, is_offered)
            self.tabs.open(next(title for title in offered if offered[title]))
        score = f"{'test' if len(dataset.test) else 'training'} {'accuracy' if has_classes else 'R²'}"
        for name, text in (("train", "training loss"), ("test", "test loss"), ("score", score)):
            self.captions[name].setText(text)
            self.figures[name].setAccessibleName(text)
        self._write_key()

    def refresh(self) -> None:
        measured, theme = self.snapshot.measured, self.theme
        about, score = "≈" * measured.is_estimate, measured.judged.score
        if self.setup.dataset.problem.classes:  # 100% means every row
            text = f"{min(score, 0.999):.1%}" if score < 1 else "100%"
        else:
            text = number(score)
        self.figures["train"].show_text(about + number(measured.train.loss), theme.text)
        self.figures["test"].show_text(about + number(measured.test.loss), theme.test)
        self.figures["score"].show_text(about + text, theme.text)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.tabs.setFixedHeight(min(self.width() + 28, int(0.5 * self.window().height())))

    def _write_key(self) -> None:
        names = class_names(self.setup)[:10] if self.tabs.current == "Output" else []
        entries = [
            f'<span style="color:{colour.name()}">●</span>&nbsp;{as_html(name[:20])}'
            for name, colour in zip(names, self.theme.class_colours(len(names)), strict=True)
        ]
        if self.tabs.current != "Confusion":
            entries += ["●&nbsp;training", "○&nbsp;test"][: 2 * bool(len(self.setup.dataset.test))]
        self.key.setText(" &nbsp;".join(entries))
