"""The slider under the loss curves, which takes the whole window back to any update."""

import numpy as np

from annviz.core.arrays import Array
from annviz.session.modes import Scrubbing
from annviz.session.session import Session
from annviz.training.history import UPDATES
from annviz.ui.bridge.workbench import Workbench
from annviz.ui.widgets.basic import Slider, control

NOTCHES = 100_000


class Timeline(Slider):
    """A slider that spans the plot's axis, so that its handle stands under the moment on show."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(NOTCHES)
        control(self, "Timeline", "Drag it back to any earlier update; a change there starts a branch.")
        self.setSingleStep(NOTCHES // 100)
        self._bench = bench
        self._points: Array = np.zeros((1, 5))
        self._axis, self._end = UPDATES, 1.0
        self._wanted = (0, False)  # an update, and whether a nearby one will do
        self.valueChanged.connect(self._scrub)
        self.sliderReleased.connect(self._scrub)

    def show_at(self, now: float, points: Array, axis: int, end: float) -> None:
        """Puts the handle at a moment. `points` relate the axis to updates."""
        self._points, self._axis, self._end = points, axis, end
        self.setEnabled(bool(len(points)))
        if not self.isSliderDown() and self._bench.is_settled:
            self.blockSignals(True)
            self.setValue(round(NOTCHES * min(now / end, 1)))
            self.blockSignals(False)

    def _scrub(self) -> None:
        places = np.append(0, self._points[:, self._axis])
        updates = np.append(0, self._points[:, UPDATES])
        place = self.value() / NOTCHES * self._end
        if place < places[-1]:
            update = round(float(np.interp(place, places, updates)))
        else:
            update = self._bench.snapshot.furthest
        self._wanted = (update, self.isSliderDown())
        self._bench.ask(self._go)

    def _go(self, session: Session) -> None:
        """Rewinds the run, on the worker. Of several moves that have queued up, only the last is made."""
        wanted = self._wanted
        now = (session.trainer.progress.updates, isinstance(session.mode, Scrubbing))
        if session.running or wanted != now:
            session.rewind(*wanted)
