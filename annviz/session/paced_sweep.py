"""A comparison that trains at a speed to watch, and leaves the window its frames."""

import math
from collections.abc import Sequence
from time import perf_counter

from annviz.training.sweep import Spreading, Sweep
from annviz.training.trainer import Trainer

RACE_UPDATES = 1_500  # a comparison takes as long to watch as this many updates of one run do
# Training shares the GIL with painting, so a window turns to other processes sooner than a command does.
WORTH_PROCESSES = 1.5  # seconds of work
ROUND = 0.4  # seconds between two looks at runs that train there
FEW_RUNS = 12  # more than these cannot even be measured within a frame
JUMPS = 40  # in which many runs go through their epochs, since each costs the window a little for every run
GLANCE = 0.006  # seconds to wait for other processes before the next frame


class PacedSweep:
    def __init__(self, trainers: Sequence[Trainer]) -> None:
        are_few = len(trainers) <= FEW_RUNS
        self._sweep = Sweep(trainers, Spreading(WORTH_PROCESSES if are_few else 0, ROUND, gives_way=True))
        self._epochs = max(trainer.epochs for trainer in trainers)
        self._jump = 1 if are_few else max(self._epochs // JUMPS, 1)
        # The share of the epochs that the speed has allowed so far.
        self._share = min(each.progress.epoch for each in trainers if not each.has_ended) / max(
            self._epochs, 1
        )

    def advance(self, updates: int, deadline: float) -> bool:
        """Goes on for as long as one run would take for that many updates. Returns whether all runs have ended."""
        self._share = min(self._share + updates / RACE_UPDATES, 1)
        if self._sweep.is_elsewhere and math.isfinite(deadline):
            deadline = min(deadline, perf_counter() + GLANCE)
        return self._sweep.advance(self._jump * math.ceil(self._share * self._epochs / self._jump), deadline)

    def close(self) -> None:
        self._sweep.close()
