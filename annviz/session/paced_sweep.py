"""A comparison that trains at a speed to watch."""

import math
from collections.abc import Sequence

from annviz.training.sweep import Sweep
from annviz.training.trainer import Trainer

RACE_UPDATES = 1_500  # a comparison takes as long to watch as this many updates of one run do
WORTH_PROCESSES = 0.7  # seconds of work. Sooner than without a window, whose painting shares the GIL.


class PacedSweep:
    def __init__(self, trainers: Sequence[Trainer]) -> None:
        self._sweep = Sweep(trainers, WORTH_PROCESSES)
        self._epochs = max(trainer.epochs for trainer in trainers)
        # The share of the epochs that the speed has allowed so far.
        self._share = min(each.progress.epoch for each in trainers if not each.has_ended) / max(
            self._epochs, 1
        )

    def advance(self, updates: int, deadline: float) -> bool:
        """Goes on for as long as one run would take for that many updates. Returns whether all runs have ended."""
        self._share = min(self._share + updates / RACE_UPDATES, 1)
        return self._sweep.advance(math.ceil(self._share * self._epochs), deadline)

    def close(self) -> None:
        self._sweep.close()
