"""The curves of a run, in bounded memory."""

from collections.abc import Mapping
from copy import copy
from typing import Self

import numpy as np

from annviz.core.arrays import Array
from annviz.training.learner import Learner

AXES = ("updates", "epochs", "samples", "seconds")  # the columns of a point, before its loss
UPDATES, EPOCHS, SAMPLES, SECONDS, LOSS = range(5)
SPANS = 4096


def point(learner: Learner, seconds: float, loss: float) -> Array:
    """A learner's moment as a curve of one point."""
    return np.array(
        [[learner.progress.updates, learner.epochs_done, learner.progress.samples, seconds, loss]]
    )


def thin(points: Array, spans: int) -> Array:
    """Cuts the updates into at most that many spans, and keeps the lowest and the highest loss of each.

    So spikes stay visible, and every point left was really measured. Spans are a power of two wide, so that
    thinning along the way leaves the same points as thinning once at the end.
    """
    if len(points) < 3:
        return points
    width = 1 << int(points[-1, UPDATES] // spans).bit_length()
    if width <= 2:
        return points
    starts_span = np.diff(points[:, UPDATES].astype(np.int64) // width, prepend=-1) > 0
    starts, span = np.flatnonzero(starts_span), np.cumsum(starts_span) - 1
    losses = np.nan_to_num(points[:, LOSS], nan=np.inf)
    keep = np.zeros(len(points), bool)
    for extreme in (np.minimum, np.maximum):
        hits = np.flatnonzero(losses == extreme.reduceat(losses, starts)[span])
        is_first_in_span = np.diff(span[hits], prepend=-1) > 0
        keep[hits[is_first_in_span]] = True
    keep[0] = True
    return points[keep]


class Curve:
    """Points in the order of their updates. Its arrays are never changed in place, so they can be shared."""

    def __init__(self, points: Array) -> None:
        self._points = points
        self._new: list[Array] = []
        self._new_count = 0

    @property
    def points(self) -> Array:
        if self._new:
            self._gather()
        return self._points

    def add(self, points: Array) -> None:
        self._new.append(points)
        self._new_count += len(points)
        if len(self._new) > 256 or self._new_count > 2 * SPANS:
            self._gather()

    def until(self, update: float) -> Array:
        return self.points[: np.searchsorted(self.points[:, UPDATES], update, side="right")]

    def _gather(self) -> None:
        self._points = thin(np.concatenate([self._points, *self._new]), SPANS)
        self._new, self._new_count = [], 0


class History:
    """All that has been recorded of a run, including what lies ahead after a rewind.

    The curves are the loss on the `train`, `test` and `validation` rows, that of each `batch`, and the `flow` of
    the gradient through the layers.
    """

    def __init__(self, layers: int) -> None:
        self.curves = {
            name: Curve(np.empty((0, LOSS + 1))) for name in ("train", "test", "validation", "batch")
        }
        self.curves["flow"] = Curve(np.empty((0, LOSS + 1 + 2 * layers)))
        self.furthest = 0  # the last update on record
        self.working_seconds = 0.0  # without drawing and waiting

    def __getitem__(self, name: str) -> Curve:
        return self.curves[name]

    @property
    def initial_loss(self) -> float:
        return float(self["train"].points[0, LOSS])

    def extend(self, curves: Mapping[str, Array], start: float, last_update: int) -> None:
        """Adds new points up to that update. Their seconds count from `start`."""
        for name, points in curves.items():
            kept = points[points[:, UPDATES] <= last_update]
            kept[:, SECONDS] += start
            self[name].add(kept)
        self.furthest = last_update

    def rewrite(self, name: str, point: Array) -> None:
        """Ends a curve with that point, in place of any at the same update."""
        self.curves[name] = Curve(np.concatenate([self[name].until(point[0, UPDATES] - 1), point]))

    def seconds_at(self, update: int) -> float:
        """When the run first reached that update. A replay takes the time that it took at first."""
        points = self["batch"].points
        return (
            float(np.interp(update, points[:, UPDATES], points[:, SECONDS], left=0)) if len(points) else 0.0
        )

    def cut(self, update: int) -> Self:
        """A history of its own that ends at that update."""
        twin = copy(self)
        twin.curves = {name: Curve(curve.until(update)) for name, curve in self.curves.items()}
        twin.furthest = update
        return twin
