"""Training a run to its end, without a window."""

import math
from time import perf_counter

from annviz.training.trainer import FOREVER, Trainer


def finish(trainer: Trainer, deadline: float = math.inf) -> bool:
    """Trains until the run has ended or the deadline has passed, and returns whether it has ended."""
    while not trainer.has_ended and perf_counter() < deadline:
        # An edit that lies ahead may end the run in the middle of an epoch.
        ahead = trainer.edits[trainer.learner.edits_made :]
        updates = ahead[0].update - trainer.progress.updates if ahead else FOREVER
        trainer.advance(updates, trainer.progress.epoch + 1, deadline)
    return trainer.has_ended
