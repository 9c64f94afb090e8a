"""One gradient beside its finite difference."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from annviz.run.explain.maths import digits
from annviz.run.gradient_check import Checker
from annviz.run.spots import Spot
from annviz.run.trace import Trace, trace_update
from annviz.ui.widgets import set_role
from annviz.ui.workbench import Workbench

QUICK = 10**8  # rows × parameters that two more forward passes can take without a stall


class GradientVerdict(QLabel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._bench = bench
        self._shown: tuple[Trace, Spot, int] | None = None
        self.setToolTip("The loss is measured with this parameter nudged up and down, in float64.")

    def show_for(self, spot: Spot | None) -> None:
        walk = self._bench.snapshot.walk
        self.setVisible(bool(walk and spot))
        if not (walk and spot) or self._shown == (walk.trace, spot, walk.row_number):
            return
        self._shown = (walk.trace, spot, walk.row_number)
        trace, whose = walk.trace, "The batch's gradient"
        if len(trace.batch) * len(trace.network.parameters) > QUICK:
            trace, whose = trace_update(trace.before, walk.row.part), "This row's gradient"
        if spot.value(trace.penalty):
            whose += " with its penalty"
        check = Checker(trace).check(spot.position(trace.network.sizes))
        ours, numeric = digits(check.backprop, 7, True), digits(check.numeric, 7, True)
        if check.agrees:
            text, role = f"✓ {whose}, {ours}, agrees with the finite difference, {numeric}.", "good"
        elif check.at_kink:
            text, role = (
                (
                    f"{whose} is {ours} and the finite difference {numeric}, and neither is wrong: the loss has a kink "
                    "here, where a ReLU's sum or an L1-penalised weight is 0. Backpropagation takes one slope at the "
                    "corner, while the difference averages both sides."
                ),
                "muted",
            )
        else:
            text, role = f"{whose}, {ours}, differs from the finite difference, {numeric}.", "error"
        self.setText(text)
        set_role(self, role)
