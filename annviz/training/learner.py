"""A network in the middle of gradient descent. A copy of it is a checkpoint."""

import math
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from annviz.core.arrays import Array, Indices
from annviz.core.backprop import BLOCK_CELLS, Backprop
from annviz.core.methods import METHODS
from annviz.core.network import Network
from annviz.core.optimizer import Optimizer
from annviz.core.rules import RULES
from annviz.core.schedules import SCHEDULES
from annviz.experiment.descent import choose_descent
from annviz.experiment.settings import Settings
from annviz.experiment.setup import Setup
from annviz.experiment.streams import Stream


class Progress(NamedTuple):
    updates: int = 0
    epoch: int = 0  # whole epochs done
    position: int = 0  # rows of the current epoch that are done
    samples: int = 0


@dataclass(frozen=True)
class Edit:
    """A change made by hand after `update` updates: new settings, or one parameter's position and value."""

    update: int
    settings: Settings | None = None
    parameter: tuple[int, float] | None = None
    carries_on: bool = False  # the epochs were added by training on, and not chosen
    overrules: bool = False  # an early stop, so that patience no longer applies


class Step(NamedTuple):
    """What an update did, parameter by parameter."""

    gradient: Array  # of the batch's mean loss, without penalties
    change: Array


@lru_cache(maxsize=4)
def epoch_order(method: str, rows: int, seed: int, epoch: int) -> Indices:
    """It depends on nothing that went before, so any epoch can be replayed."""
    return METHODS[method].order(Stream.ORDER.rng(seed, epoch), rows)


class Learner:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.rows = len(setup.dataset.train)
        self.settings = setup.settings
        self.descent = choose_descent(self.settings, self.rows)
        self.optimizer = Optimizer(setup.start.copy(), RULES[self.descent.optimizer])
        self.progress = Progress()
        self.edits_made = 0
        self.last_step: Step | None = None
        self._backprop: Backprop | None = None

    @property
    def network(self) -> Network:
        return self.optimizer.network

    @property
    def backprop(self) -> Backprop:
        if self._backprop is None:
            self._backprop = Backprop(self.network)
        return self._backprop

    @property
    def epochs_done(self) -> float:
        return self.progress.epoch + self.progress.position / self.rows

    @property
    def updates_per_epoch(self) -> int:
        return math.ceil(self.rows / self.descent.batch_size)

    def copy(self) -> Self:
        twin = copy(self)
        twin.optimizer, twin._backprop = self.optimizer.copy(), None
        return twin

    def apply(self, edit: Edit) -> None:
        if edit.settings:
            descent = choose_descent(edit.settings, self.rows)
            if descent.optimizer != self.descent.optimizer:  # one rule cannot read another's memory
                self.optimizer = Optimizer(self.network, RULES[descent.optimizer])
            self.settings, self.descent = edit.settings, descent
        if edit.parameter:
            self.network.parameters[edit.parameter[0]] = edit.parameter[1]
        self.edits_made += 1

    def next_batches(self, most: int) -> Indices:
        """The training rows of the coming updates: up to `most` batches, all of one size and one epoch."""
        _, epoch, position, _ = self.progress
        if self.descent.batch_size == self.rows:
            return np.arange(self.rows)[None]
        size = min(self.descent.batch_size, self.rows - position)  # a short last batch is its own batch
        few = min(256, BLOCK_CELLS // 8 // (size * self.network.sizes[-1]))  # whose outputs are kept together
        count = max(1, min(most, few, (self.rows - position) // size))
        if self.descent.shuffle:
            order = epoch_order(self.settings.method, self.rows, self.settings.seed, epoch)
        else:
            order = np.arange(self.rows)
        return order[position : position + count * size].reshape(count, size)

    def step_sizes(self, count: int, size: int) -> list[float]:
        """The step size in effect at each of the next `count` updates of `size` rows."""
        _, epoch, position, _ = self.progress
        step, factor = self.descent.step_size, SCHEDULES[self.descent.schedule].factor
        decay, epochs, rows = self.descent.decay, self.descent.epochs, self.rows
        return [step * factor(epoch + (position + i * size) / rows, decay, epochs) for i in range(count)]

    def descend(self, most: int) -> Array:
        """Makes up to `most` updates, and returns the loss of each one's batch."""
        train, batches = self.setup.dataset.train, self.next_batches(most)
        count, size = batches.shape
        if size == self.rows:
            inputs: Iterable[Array] = [train.x]
        else:  # gathered a few batches at a time, which is one call for many and still fits the cache
            few = max(1, 2**14 // (size * self.network.sizes[0]))
            inputs = chain.from_iterable(
                train.x.take(batches[i : i + few], axis=0) for i in range(0, count, few)
            )
        losses = self.learn(inputs, train.y.take(batches, axis=0), self.step_sizes(count, size))
        updates, epoch, position, samples = self.progress
        position += batches.size
        if position >= self.rows:
            epoch, position = epoch + 1, 0
        self.progress = Progress(updates + count, epoch, position, samples + batches.size)
        return losses

    def learn(self, inputs: Iterable[Array], targets: Array, step_sizes: Sequence[float]) -> Array:
        """One update for each batch of rows. Returns the batches' losses."""
        loss, l1, l2 = self.setup.loss, self.settings.l1, self.settings.l2
        backprop, optimizer, theta = self.backprop, self.optimizer, self.network.parameters
        columns = np.ascontiguousarray(targets.swapaxes(1, 2))
        sums, last = np.empty_like(columns), optimizer.steps + len(columns) - 1
        for x, y, z, step_size in zip(inputs, columns, sums, step_sizes, strict=True):
            gradient = backprop.gradient(loss, x, y, z)
            if optimizer.steps == last:
                before = theta.copy()
            optimizer.step(gradient, step_size, l1, l2)
        self.last_step = Step(gradient.copy(), np.subtract(theta, before, out=before))
        # No update needs its loss, and they cost far less all at once.
        losses = loss.of_sums(self.network.activations[-1], sums, columns)
        return losses.sum(axis=1, dtype=float) / losses.shape[1]
