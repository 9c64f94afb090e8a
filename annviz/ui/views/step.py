"""The strip of stages, and what happens in the current one."""

from annviz.run.stages import Phase
from annviz.ui.view import View
from annviz.ui.views.stage_strip import StageStrip
from annviz.ui.widgets import column, label
from annviz.ui.workbench import Workbench

SENTENCES = {
    Phase.INPUT: "One row of the batch enters the network.",
    Phase.FORWARD: "Each neuron weighs the layer before, adds its bias, and applies its activation.",
    Phase.LOSS: "The output is compared with the target.",
    Phase.BACKWARD: "Each neuron's error δ says how the loss changes with its sum.",
    Phase.UPDATE: "Every weight and bias moves against the batch's mean gradient.",
}


class StepView(View):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.strip = StageStrip(bench)
        self.sentence = label(wrap=True)
        self.setLayout(column(self.strip, self.sentence, None, margins=(16, 10)))

    def refresh(self) -> None:
        walk = self.snapshot.walk
        self.sentence.setText(SENTENCES[walk.stage.phase] if walk else "Press → to follow the next update.")
