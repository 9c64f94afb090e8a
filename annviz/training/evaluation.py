"""How well a network does on some rows."""

import math
from dataclasses import dataclass

import numpy as np

from annviz.core.arrays import Array
from annviz.core.backprop import Backprop
from annviz.core.network import Network
from annviz.core.objective import Objective
from annviz.data.dataset import Part
from annviz.data.encoding import EVEN_ODDS, ClassCode
from annviz.experiment.setup import Setup
from annviz.progress import report
from annviz.training.blas import one_thread

CACHED_CELLS = 2**15  # rows × neurons that go through together, so that they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Fit:
    """A network's outputs for a part of the data. What cannot be measured, as on no rows, is NaN."""

    setup: Setup
    part: Part
    outputs: Array  # a row for each of the part's
    losses: Array
    loss: float  # their mean
    threshold: float = EVEN_ODDS  # for two classes

    @property
    def predicted(self) -> Array:
        """Positions of classes, or rows of numbers in the user's units."""
        with np.errstate(all="ignore"):
            return self.setup.dataset.decode(self.outputs, self.threshold)

    @property
    def true(self) -> Array:
        return self.setup.dataset.outputs.decode(self.part.y)

    @property
    def score(self) -> float:
        """The accuracy, or R² in the user's units."""
        if not len(self.part):
            return math.nan
        code = self.setup.dataset.outputs
        if isinstance(code, ClassCode):
            return float((self.predicted == self.true).mean())
        if code.is_log:
            return r_squared(self.true, self.predicted)
        return r_squared(self.part.y, self.outputs)  # scaling changes no R², and keeps the squares in range


def r_squared(true: Array, predicted: Array) -> float:
    """The share of the variance that predictions explain, averaged over the columns."""
    if not len(true):
        return math.nan
    y = true.astype(float)
    with np.errstate(all="ignore"):
        squared_error = ((predicted - y) ** 2).mean(axis=0)
        variance = np.where(np.ptp(y, axis=0), y.var(axis=0), np.nan)  # a constant has none to explain
        return float(1 - (squared_error / variance).mean())


@one_thread
def measure(setup: Setup, network: Network, part: Part, threshold: float | None = None) -> Fit:
    """Runs a network on some rows. The threshold is the one that the run began with, unless it is given."""
    if threshold is None:
        threshold = setup.settings.threshold
    with np.errstate(all="ignore"):
        z = output_sums(network, part.x)
        losses = setup.objective.losses(z, part.y.T)
        return Fit(
            setup,
            part,
            setup.objective.output(z).T,
            losses,
            float(losses.sum(dtype=float) / len(part)),
            threshold,
        )


def output_sums(network: Network, x: Array) -> Array:
    """The output layer's z, with a column for each row of x."""
    backprop, block = Backprop(network), _block_size(network)
    z = np.empty((*network.parameters.shape[:-1], network.sizes[-1], len(x)), network.parameters.dtype)
    for start in range(0, len(x), block):
        if start:
            report(start / len(x))
        z[..., start : start + block] = backprop.forward(x[start : start + block].T)
    return z


def mean_losses(objective: Objective, networks: Network, part: Part) -> Array:
    """The mean loss on some rows of each of a stack of networks, such as one run's at several moments."""
    rows = min(len(part), _block_size(networks))
    together = max(1, CACHED_CELLS // (rows * max(networks.sizes[1:])))
    y, totals = np.ascontiguousarray(part.y.T), []
    for start in range(0, len(networks.parameters), together):
        some = networks.holding(networks.parameters[start : start + together])
        totals.append(objective.losses(output_sums(some, part.x), y).sum(axis=-1, dtype=float))
    return np.concatenate(totals) / len(part)


def _block_size(network: Network) -> int:
    return max(256, CACHED_CELLS // max(network.sizes[1:]))
