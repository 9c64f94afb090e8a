"""The losses of a run, in bounded memory."""

from copy import copy
from typing import Self

import numpy as np

from annviz.core.arrays import Array

AXES = ("updates", "epochs", "samples", "seconds")  # the columns of a point, before its loss
UPDATES, EPOCHS, SAMPLES, SECONDS, LOSS = range(5)
SPANS = 4096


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
        keep[hits[np.diff(span[hits], prepend=-1) > 0]] = True
    keep[0] = True
    return points[keep]


class Curve:
    """Points in the order of their updates. Its arrays are never changed in place, so they can be shared."""

    def __init__(self, more_columns: int = 0) -> None:
        self._points: Array = np.empty((0, 5 + more_columns))
        self._new: list[Array] = []

    @property
    def points(self) -> Array:
        if self._new:
            self._gather()
        return self._points

    def add(self, points: Array) -> None:
        self._new.append(points)
        if len(self._new) > 256:
            self._gather()

    def until(self, update: float) -> Array:
        return self.points[: np.searchsorted(self.points[:, UPDATES], update, side="right")]

    def cut(self, update: float) -> Self:
        """A curve of its own that ends at that update."""
        twin = copy(self)
        twin._points, twin._new = self.until(update), []
        return twin

    def _gather(self) -> None:
        self._points, self._new = thin(np.concatenate([self._points, *self._new]), SPANS), []
