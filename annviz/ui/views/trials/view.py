"""The answer, how it was found, the evidence, and what to do next."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from annviz.analysis.trials.evidence import Evidence
from annviz.analysis.trials.judging import Trial
from annviz.ui.bridge.trials import Inquiry, Kind, Trials
from annviz.ui.bridge.view import View
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.style.theme import font, scaled
from annviz.ui.views.trials import words
from annviz.ui.views.trials.board import Board
from annviz.ui.views.trials.chart import MARGIN, Chart
from annviz.ui.views.trials.offers import Offers
from annviz.ui.views.trials.sheet import Sheet
from annviz.ui.widgets.basic import label, tool_button
from annviz.ui.widgets.layouts import column, frame, row

QUESTION = "Could this run do better?"
INVITATION = (
    "Trials find out by experiment. They train the run again with one change at a time, such as another step "
    "size or a wider network, and show which changes do better than chance would.\n\n"
    "The search for the best settings tries whole new networks instead, and then trains the best of them."
)
STARTING = "The first results will appear in a moment."
EARLIER = "These trials are of the earlier run. The run on show has the change marked “In use”."
BUTTON_WIDTH = 64


class TrialsView(View):
    wants_network = Signal()

    def __init__(self, bench: Workbench, trials: Trials, commands: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self.trials = trials
        self.answer, self.method = label(wrap=True), label(role="muted", wrap=True)
        self.answer.setFont(font(17, strong=True))
        self.answer.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # it holds the keys while the graph is away
        self.note = frame(row(label(EARLIER, wrap=True), margins=(MARGIN, 8)), "banner")
        self.offers = offers = Offers(trials, commands)
        self.board = Board(self._describe)
        self.board.chosen.connect(self._use)
        self._sheet = Sheet(self)
        self.tools = tool_button("Show the network", "Goes back to the graph.", self.wants_network.emit)

        actions = row(offers.diagnose, offers.tune, offers.bar, offers.cancel, None, margins=(MARGIN, 0))
        actions.setStretchFactor(offers.bar, 1_000)
        words_above = column(self.answer, self.method, spacing=6, margins=(MARGIN, 14, MARGIN, 4))
        self._column = column(self.note, words_above, self.board, actions, None, margins=(0, 0, 0, 12))
        self._column.setStretchFactor(self.board, 1_000)
        self.setLayout(self._column)
        self._shown: object = None
        trials.changed.connect(self.catch_up)

    @property
    def is_complete(self) -> bool:
        return not self.trials.is_busy

    def figure(self) -> QWidget | None:
        """All that is on show as one part for a picture, if there is any evidence."""
        if not ((inquiry := self.trials.shown) and inquiry.evidence):
            return None
        self._sheet.fill(
            words.headline(inquiry), inquiry.evidence.method, self._chart(inquiry, inquiry.evidence)
        )
        return self._sheet

    def refresh(self) -> None:
        inquiry = self.trials.shown
        evidence = inquiry.evidence if inquiry else None
        in_use = self.trials.in_use
        answered = inquiry.kind if inquiry and inquiry.is_complete and not in_use else None
        self.offers.refresh(
            answered is not Kind.DIAGNOSIS, answered is not Kind.SEARCH, is_urged=not evidence
        )
        self.answer.setText(words.headline(inquiry) if inquiry else QUESTION)
        self.method.setText(evidence.method if evidence else STARTING if self.trials.going else INVITATION)
        self.note.setVisible(bool(in_use))
        self.board.setVisible(bool(evidence and evidence.trials))
        shown = (inquiry, evidence, self.trials.going, in_use, self.theme)
        if inquiry and evidence and shown != self._shown:
            self._shown = shown
            # Rows change places as results come in, and a button must not move under a click.
            offered = [] if inquiry.task else _worth_using(evidence)
            self.board.show_chart(self._chart(inquiry, evidence), offered, in_use)

    def _chart(self, inquiry: Inquiry, evidence: Evidence) -> Chart:
        marks = words.marks(evidence, inquiry.run.result().setup.dataset, bool(self.trials.in_use))
        button_width = scaled(BUTTON_WIDTH) if inquiry.task or _worth_using(evidence) else 0
        return Chart(evidence, marks, words.caption(evidence), self.theme, self.width(), button_width)

    def _describe(self, trial: Trial) -> list[str]:
        inquiry = self.trials.shown
        return [trial.label, "", *words.changes(inquiry.run.result(), trial)] if inquiry else []

    def _use(self, trial: Trial) -> None:
        if inquiry := self.trials.shown:
            self.trials.use(inquiry, trial)


def _worth_using(evidence: Evidence) -> list[Trial]:
    return [trial for trial in evidence.trials if trial.helps or trial is evidence.best]
