"""What is worth knowing about the run and its data, in sentences."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPushButton

from annviz.errors import count
from annviz.experiment.source import BUILT_IN, is_typed
from annviz.session.session import Session
from annviz.ui.bridge.view import View
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.style.theme import font
from annviz.ui.views.network.portraits import caption
from annviz.ui.widgets.basic import button, label
from annviz.ui.widgets.layouts import clear, column, scrolling


class Card(NamedTuple):
    """The widgets of one finding."""

    message: QLabel
    fix: QPushButton
    evidence: QLabel


class FindingsView(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._list = column(spacing=6)
        self.advice, self.about = label(wrap=True), label(role="muted", wrap=True)
        # A faulty run's sentence is that of its first finding, so it needs no label of its own.
        self.verdicts = {"healthy": label(role="good", wrap=True), "unknown": label(wrap=True)}
        parts = (self.verdicts["healthy"], self.verdicts["unknown"], self._list, self.advice, self.about)
        self.setLayout(column(scrolling(column(*parts, None, spacing=10, margins=(16, 12)))))
        self._kinds: object = None

    def rebuild(self) -> None:
        setup, dataset = self.setup, self.setup.dataset
        known = None if is_typed(setup.settings) else BUILT_IN.get(setup.settings.data)
        size = (
            f"{count(len(dataset.train), 'training row')}, {count(len(dataset.test), 'test row')}, "
            f"{count(setup.start.parameter_count, 'parameter')}."
        )
        pictures = f"A neuron's picture shows {caption(setup)}."
        self.about.setText(
            "\n\n".join([f"{known.description} {size}" if known else size, *setup.notes, pictures])
        )

    def refresh(self) -> None:
        findings = self.snapshot.findings
        self.advice.setText(self._advice())
        self._show_verdict()
        # The widgets outlive a change of figures, so that a button is not replaced while it is being clicked.
        if (kinds := [finding.kind for finding in findings]) != self._kinds:
            self._kinds = kinds
            clear(self._list)
            self._cards = [
                Card(
                    label(role="error", wrap=True),
                    button("Fix", "Tries it beside this run.", partial(self._try, i)),
                    label(role="muted", wrap=True),
                )
                for i in range(len(findings))
            ]
            for card in self._cards:
                card.evidence.setFont(font(12))
                for widget in card:
                    self._list.addWidget(widget)
        for (message, fix, evidence), finding in zip(self._cards, findings, strict=True):
            message.setText(finding.message)
            evidence.setText(finding.evidence)
            fix.setText(
                fix.fontMetrics().elidedText(
                    finding.remedy.replace("&", "&&"), Qt.TextElideMode.ElideMiddle, self.width() - 64
                )
            )
            fix.setAccessibleName(finding.remedy)

    def _show_verdict(self) -> None:
        verdict = self.snapshot.verdict
        # Before any training there is nothing to judge, and the sentence's figures could answer an exercise.
        is_wanted = self.snapshot.state.progress.epoch > 0 and not self.bench.hides_answers
        for word, each in self.verdicts.items():
            each.setVisible(is_wanted and word == verdict.word)
            if word == verdict.word:
                each.setText(f"✓ {verdict.sentence}" if word == "healthy" else verdict.sentence)

    def _advice(self) -> str:
        snapshot = self.snapshot
        if snapshot.is_comparing:
            return "Comparing runs; Space pauses and resumes them."
        if snapshot.running:
            return "The optimizer's settings can be changed as it runs."
        if snapshot.walk:
            return "Stepping: → goes on, ← goes back, and Esc leaves."
        if snapshot.diverged:
            return "Drag the timeline back, or press →, to see how it happened."
        if snapshot.stopped_early:
            return (
                "Stopped early: these are the weights that did best on the rows held back. Space trains on."
            )
        if snapshot.furthest > snapshot.state.progress.updates:
            return (
                "This is an earlier moment. Space replays the run, and a change of settings starts a branch."
            )
        if snapshot.finished:
            return "The last epoch is done. Space trains on, and Ctrl+R starts again."
        return "Press Space to train. To follow an update step by step, press → or click a row's point."

    def _try(self, which: int) -> None:
        self.bench.ask(partial(Session.try_fix, fix=self.snapshot.findings[which].fix))
