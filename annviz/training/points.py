"""Moments of a run as points of its curves."""

from itertools import accumulate

import numpy as np

from annviz.core.arrays import Array
from annviz.training.learner import Learner


def point(learner: Learner, seconds: float, *values: float) -> Array:
    return np.array(
        [[learner.progress.updates, learner.epochs_done, learner.progress.samples, seconds, *values]]
    )


def batch_points(before: Learner, after: Learner, seconds: tuple[float, float], losses: Array) -> Array:
    """One for each update between two states of one epoch."""
    count, start = len(losses), before.progress
    steps = np.arange(1, count + 1)
    rows = steps * ((after.progress.samples - start.samples) // count)
    epochs = start.epoch + np.minimum(start.position + rows, before.rows) / before.rows
    times = seconds[0] + steps * ((seconds[1] - seconds[0]) / count)
    return np.array([start.updates + steps, epochs, start.samples + rows, times, losses]).T


def flow_point(learner: Learner, seconds: float) -> Array:
    """Of the last update: the whole gradient's length, then each layer's, then each layer's change over its size."""
    assert learner.last_step
    network = learner.network
    starts = [0, *accumulate(matrix.size for matrix in network.matrices[:-1])]
    gradient, change, size = (
        np.add.reduceat(v * v, starts) for v in (*learner.last_step, network.parameters)
    )
    return point(learner, seconds, *np.sqrt([gradient.sum(), *gradient, *(change / size)]).tolist())
