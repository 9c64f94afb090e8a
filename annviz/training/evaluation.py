"""How well a network does on some rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annviz.core.arrays import Array
from annviz.core.backprop import Backprop
from annviz.data.dataset import Part
from annviz.data.encoding import ClassCode
from annviz.experiment.setup import Setup
from annviz.training.blas import one_thread


@dataclass(frozen=True, eq=False)
class Fit:
    """A network's outputs for a part of the data. What cannot be measured, as on no rows, is NaN."""

    setup: Setup
    part: Part
    outputs: Array  # a row for each of the part's
    losses: Array
    loss: float  # their mean

    @property
    def predicted(self) -> Array:
        """Positions of classes, or rows of numbers in the user's units."""
        with np.errstate(all="ignore"):
            return self.setup.dataset.outputs.decode(self.outputs)

    @property
    def true(self) -> Array:
        return self.setup.dataset.outputs.decode(self.part.y)

    @property
    def score(self) -> float:
        """The accuracy, or R² averaged over the targets."""
        if not len(self.part):
            return math.nan
        if isinstance(self.setup.dataset.outputs, ClassCode):
            return float((self.predicted == self.true).mean())
        y = self.part.y.astype(float)
        with np.errstate(all="ignore"):
            return float(
                1
                - (
                    ((self.outputs - y) ** 2).mean(axis=0)
                    / np.where(np.ptp(y, axis=0), y.var(axis=0), np.nan)
                ).mean()
            )

    @cached_property
    def beats_guessing(self) -> bool:
        """Whether it scores clearly better than the best answer that ignores the inputs."""
        is_classes = isinstance(self.setup.dataset.outputs, ClassCode)
        guess = np.bincount(self.true.astype(int)).max() / len(self.part) if is_classes else 0.0
        return not self.score < guess + 0.2 * (1 - guess)


@one_thread
def measure(
    setup: Setup, backprop: Backprop, part: Part, between_blocks: Callable[[], None] = lambda: None
) -> Fit:
    with np.errstate(all="ignore"):
        z = backprop.sums(part.x, between_blocks)
        h = backprop.network.activations[-1](z)
        losses = setup.loss(z, h, part.y.T)
        return Fit(setup, part, h.T, losses, float(losses.sum(dtype=float) / len(part)))
