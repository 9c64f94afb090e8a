"""The loss over a plane through the space of all parameters, and the paths of runs over it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from annviz.core.arrays import Array
from annviz.core.backprop import Backprop
from annviz.data.dataset import Part
from annviz.training.blas import one_thread
from annviz.training.evaluation import measure
from annviz.training.trainer import Trainer

Pulse = Callable[[], None]  # called now and then, and may raise to give up


@dataclass(frozen=True, eq=False)
class Plane:
    origin: Array
    directions: Array  # two, at right angles and of length 1
    share: float | None = None  # of the paths' spread that lies within it, where it was chosen for that

    def places(self, path: Array) -> Array:
        return (path - self.origin) @ self.directions.T


def shares_a_landscape(run: Trainer, other: Trainer) -> bool:
    """Whether both descend the same function."""
    ours, theirs = run.setup, other.setup
    same_shape = all(
        getattr(ours.design, key) == getattr(theirs.design, key)
        for key in ("sizes", "activation", "output", "loss")
    )
    rows = (ours.dataset.train, theirs.dataset.train)
    return same_shape and (
        rows[0] is rows[1] or (np.array_equal(rows[0].x, rows[1].x) and np.array_equal(rows[0].y, rows[1].y))
    )


def path_of(run: Trainer, pulse: Pulse) -> Array:
    """A row of parameters for each of some updates: at first every one, replayed, so that a zigzag shows."""
    now, most = run.progress.updates, min(max(2 * 10**6 // len(run.setup.start.parameters), 2), 1_000)
    replay = run.copy()
    replay.seek(0)
    path = [replay.learner.network.parameters.copy()]
    is_quick = replay.learner.descent.batch_size * len(path[0]) < 10**6
    while replay.progress.updates < min(now, most * is_quick):
        pulse()
        replay.advance(1)
        path.append(replay.learner.network.parameters.copy())
    later = [state for state in run.checkpoints.sample(most) if len(path) <= state.progress.updates < now]
    path += [state.network.parameters for state in later[:: len(later) // most + 1]]
    return np.array([*path, run.learner.network.parameters])


@one_thread
def main_plane(paths: Sequence[Array]) -> Plane | None:
    """Along the two directions in which the paths spread most; None until they have moved."""
    points = np.concatenate(paths)
    origin = points.mean(axis=0)
    if not np.ptp(points, axis=0).any():
        return None
    _, spreads, directions = np.linalg.svd(points - origin, full_matrices=False)
    directions = directions[:2]
    # A direction's sign is arbitrary, and must not flip as the paths grow.
    signs = np.where(directions @ (origin - points[0]) < 0, -1, 1)
    return Plane(origin, directions * signs[:, None], float((spreads[:2] ** 2).sum() / (spreads**2).sum()))


def plane_of_two(parameters: Array, positions: Sequence[int]) -> Plane:
    """Its coordinates are the values of those two parameters; the others keep theirs."""
    origin, directions = parameters.copy(), np.zeros((2, len(parameters)), parameters.dtype)
    origin[list(positions)], directions[[0, 1], positions] = 0, 1
    return Plane(origin, directions)


def rows_for(run: Trainer) -> Part:
    """All training rows, or as many as a grid can afford."""
    return run.setup.dataset.train.sample(min(max(2 * 10**7 // len(run.setup.start.parameters), 50), 2_000))


@one_thread
def losses_over(run: Trainer, plane: Plane, ranges: Array, side: int, pulse: Pulse) -> Array:
    """On a grid of side × side points from corner to corner, row by row from the lowest."""
    backprop, rows = Backprop(run.setup.start.copy()), rows_for(run)
    losses = np.empty((side, side))
    across, up = (np.linspace(low, high, side) for low, high in ranges)
    for i, j in np.ndindex(side, side):
        pulse()
        backprop.network.parameters[:] = (
            plane.origin + across[j] * plane.directions[0] + up[i] * plane.directions[1]
        )
        losses[i, j] = measure(run.setup, backprop, rows).loss
    return losses
