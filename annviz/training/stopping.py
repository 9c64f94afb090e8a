"""The two ways in which a run ends before its last epoch: it diverges, or its patience runs out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annviz.core.arrays import Array
from annviz.training.edits import Edit
from annviz.training.history import EPOCHS, LOSS, UPDATES
from annviz.training.stretch import Stretch

EXPLOSION = 1e9  # a loss this many times the starting one has diverged, though floats could count on


class EarlyStop(NamedTuple):
    update: int  # at which patience ran out
    best_update: int  # to go back to


def updates_to_explosion(stretch: Stretch, initial_loss: float) -> int | None:
    """If the run diverged in a stretch, a number of its first updates that includes the fatal one."""
    ceiling = min(1e300, EXPLOSION * max(1.0, initial_loss))
    first = int(stretch.curves["batch"][0, UPDATES])
    suspects = []
    for name in stretch.curves.keys() & {"batch", "train"}:
        points = stretch.curves[name]
        is_tame = points[:, LOSS] <= ceiling  # NaN is not
        if not is_tame.all():
            suspects.append(int(points[is_tame.argmin(), UPDATES]) - first + 1)
    end = stretch.states[-1]
    if not all(np.isfinite(values).all() for values in (end.parameters, *end.memory)):
        suspects.append(stretch.updates)
    return min(suspects, default=None)


def find_early_stop(earlier: Array, new: Array, patience: int, edits: Sequence[Edit]) -> EarlyStop | None:
    """Looks through new points of the validation curve for the first that is `patience` epochs past the best."""
    if any(edit.overrules for edit in edits):
        return None
    last_edit = edits[-1].update if edits else -1  # an edit shows that the user chose to go on until then
    best = earlier[np.nan_to_num(earlier[:, LOSS], nan=np.inf).argmin()] if len(earlier) else None
    for point in new:
        if best is None or point[LOSS] < (math.inf if math.isnan(best[LOSS]) else best[LOSS]):
            best = point
        if point[EPOCHS] - best[EPOCHS] >= patience and point[UPDATES] > last_edit:
            return EarlyStop(int(point[UPDATES]), int(best[UPDATES]))
    return None
