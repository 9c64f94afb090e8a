"""What is worth knowing about the run and its data, in sentences."""

from functools import partial

from annviz.errors import count
from annviz.run.findings import Finding
from annviz.run.source import BUILT_IN, is_typed
from annviz.ui.view import View
from annviz.ui.views.network.portraits import caption
from annviz.ui.widgets import button, clear, column, label, scrolling
from annviz.ui.workbench import Workbench


class FindingsView(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._list = column(spacing=8)
        self.about = label(role="muted", wrap=True)
        self.setLayout(column(scrolling(column(self._list, self.about, None, spacing=10, margins=(16, 12)))))
        self._shown: object = None

    def rebuild(self) -> None:
        setup, dataset = self.setup, self.setup.dataset
        known = None if is_typed(setup.settings) else BUILT_IN.get(setup.settings.data)
        size = (
            f"{count(len(dataset.train), 'training row')}, {count(len(dataset.test), 'test row')}, "
            f"{count(len(setup.start.parameters), 'parameter')}."
        )
        pictures = f"A neuron's picture shows {caption(setup)}."
        self.about.setText(
            "\n\n".join([f"{known.description} {size}" if known else size, *setup.notes, pictures])
        )

    def refresh(self) -> None:
        findings, advice = self.snapshot.findings, self._advice()
        if (findings, advice) == self._shown:
            return
        self._shown = (findings, advice)
        clear(self._list)
        for finding in findings:
            self._list.addWidget(label(finding.message, "error", wrap=True))
            self._list.addWidget(
                button(finding.remedy, "Ctrl+Z brings this run back.", partial(self._try, finding))
            )
        if not findings:
            self._list.addWidget(label(advice, wrap=True))

    def _advice(self) -> str:
        snapshot = self.snapshot
        if snapshot.running:
            return "Training. The optimizer's settings can be changed as it runs."
        if snapshot.walk:
            return "Stepping: → goes on, ← goes back, and Esc leaves."
        if snapshot.finished:
            return "The last epoch is done. Space trains on, and Ctrl+R starts again."
        return "Press Space to train. To follow an update step by step, press → or click a row's point."

    def _try(self, finding: Finding) -> None:
        self.bench.ask(lambda session: session.change(finding.fix, restart=True))
