"""Makes the updates of one run, or of several at once.

A small network spends its time on the cost of calling NumPy, and not on arithmetic. So runs that are alike share
each call: their arrays are stacked along one more axis in front. A lone run has no such axis.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from annviz.core.arrays import Array, Indices
from annviz.core.backprop import Backprop
from annviz.core.optimizer import Optimizer, Penalties
from annviz.core.schedules import SCHEDULES
from annviz.data.dataset import Part
from annviz.training.chance import by_layer, draw_masks, epoch_order, order_of
from annviz.training.learner import LastUpdate, Learner, State

PASS_CELLS = 2**20  # samples × neurons of one run that go through in one pass, which bounds its memory
GATHERED_CELLS = 2**15  # of inputs that are fetched in one call, which still fit the cache
T = TypeVar("T")


def stack_key(learner: Learner) -> Hashable:
    """What runs must have in common to share a stack.

    They may differ in their seed, rows, weights, step size, schedule and penalties.
    """
    setup, descent, network = learner.setup, learner.descent, learner.network
    objective = (setup.design.loss, setup.settings.reduction, setup.settings.class_weights)
    shape = (network.sizes, network.activations, network.has_biases, setup.design.precision)
    batches = (learner.rows, descent.batch_size, descent.dropout)
    rule = (descent.optimizer, descent.momentum, learner.rule_steps)
    return objective, shape, batches, rule, learner.progress


class _Shared(Generic[T]):
    """A value for each run. Many are the same, so what follows from one is worked out once for all."""

    def __init__(self, values: Sequence[T]) -> None:
        self.distinct = list(dict.fromkeys(values))
        self._places = np.array([self.distinct.index(value) for value in values])

    def for_each_run(self, results: NDArray[Any]) -> NDArray[Any]:
        """Turns a result for each distinct value into one for each run."""
        return results if len(results) == len(self._places) else results[self._places]


class Stack:
    """Trains copies of learners that have the same `stack_key`. `parts` stand in for their training rows."""

    def __init__(self, learners: Sequence[Learner], parts: Sequence[Part] | None = None) -> None:
        first = learners[0]
        self.runs = len(learners)
        self.rows, self.batch_size, self.progress = first.rows, first.descent.batch_size, first.progress
        self._axis = () if self.runs == 1 else (self.runs,)
        self._dtype = first.network.parameters.dtype
        descents = [learner.descent for learner in learners]
        self._orders = _Shared([order_of(learner) for learner in learners])
        self._schedules = _Shared([(each.schedule, each.decay, each.epochs) for each in descents])
        self._step_sizes = np.array([each.step_size for each in descents])
        self._seeds = _Shared([learner.settings.seed for learner in learners])
        self._dropout = first.descent.dropout if first.setup.design.hidden else 0.0
        self._x, self._y, self._offsets = _pooled(
            parts or [learner.setup.dataset.train for learner in learners]
        )

        self.network = first.network.holding(self._stacked([each.network.parameters for each in learners]))
        self._objective = first.setup.objective
        if self._objective.class_weights is not None:
            weights = self._stacked([learner.setup.objective.class_weights for learner in learners])
            self._objective = replace(self._objective, class_weights=weights)
        l1 = self._for_each_run(np.array([descent.l1 for descent in descents]))
        l2 = self._for_each_run(np.array([descent.l2 for descent in descents]))
        self._optimizer = Optimizer(
            first.rule,
            first.descent.momentum,
            Penalties.on_weights(self.network, l1, l2) if l1.any() or l2.any() else None,
            self.network.parameters,
            [self._stacked(vectors) for vectors in zip(*(each.memory for each in learners), strict=True)],
            first.rule_steps,
        )
        self._pass_size = max(256, PASS_CELLS // sum(self.network.sizes))
        self._last_update: LastUpdate | None = None

    @cached_property
    def _backprop(self) -> Backprop:
        # Made when first needed, since its views would not survive being sent to another process.
        return Backprop(self.network, has_dropout=self._dropout > 0)

    @property
    def state(self) -> State:
        """A copy of all that the updates have changed."""
        optimizer = self._optimizer
        memory = tuple(values.copy() for values in optimizer.memory)
        return State(self.progress, optimizer.steps, optimizer.theta.copy(), memory, self._last_update)

    def next_batches(self, most: int) -> Indices:
        """The rows of up to `most` coming updates, all of one size and one epoch, as (update, run, row)."""
        _, epoch, position, _ = self.progress
        if self.batch_size == self.rows:  # all rows, even after a switch to this method in mid-epoch
            position = 0
        size = min(self.batch_size, self.rows - position)  # a short last batch is its own batch
        fitting = self._pass_size // size
        count = max(1, min(most, fitting, (self.rows - position) // size))
        taken = slice(position, position + count * size)
        orders = np.array([epoch_order(order, self.rows, epoch)[taken] for order in self._orders.distinct])
        return self._orders.for_each_run(orders).reshape(self.runs, count, size).swapaxes(0, 1)

    def step_sizes(self, count: int, size: int) -> Array:
        """The step size of each of the next `count` updates of `size` rows, as (update, run)."""
        _, epoch, position, _ = self.progress
        t = epoch + np.arange(position, position + count * size, size) / self.rows
        factors = np.array(
            [SCHEDULES[name].factor(t, decay, epochs) for name, decay, epochs in self._schedules.distinct]
        )
        return self._schedules.for_each_run(factors).T * self._step_sizes

    def learn(self, batches: Indices) -> Array:
        """Makes an update for each batch of rows. Returns the batches' losses, as (update, run)."""
        count, _, size = batches.shape
        rows = (batches + self._offsets).reshape(count, *self._axis, size)
        step_sizes = self._for_each_run(self.step_sizes(count, size))
        targets = np.ascontiguousarray(self._y.take(rows, axis=0).mT)
        share, sums = self._objective.share(size), np.empty_like(targets)
        if size <= self._pass_size:
            gradients = self._gradients(rows, targets, share, sums, first_sample=0)
        else:
            gradients = self._gradient_in_parts(rows, targets, share, sums)

        last = self._optimizer.steps + count - 1
        for gradient, step_size in zip(gradients, step_sizes, strict=True):
            if self._optimizer.steps == last:
                before = self.network.parameters.copy()
            self._optimizer.step(gradient, step_size)

        self._last_update = LastUpdate(gradient.copy(), self.network.parameters - before)
        self.progress = self.progress.after(count, size, self.rows)
        # No update needs its loss, and they cost far less all at once.
        losses = self._objective.losses(sums, targets).sum(axis=-1, dtype=float) * share
        return losses.reshape(count, self.runs)

    def _gradients(
        self, rows: Indices, targets: Array, share: float, sums: Array, first_sample: int
    ) -> Iterator[Array]:
        """Yields each batch's gradient at the weights of that moment, and notes its output sums in `sums`."""
        backprop, objective = self._backprop, self._objective
        masks = self._masks(rows.shape, first_sample) if self._dropout else []
        shares = np.array(share, self._dtype)
        for i, (x, y) in enumerate(zip(self._inputs(rows), targets, strict=True)):
            if masks:
                backprop.use_masks([layer[i] for layer in masks])
            z = backprop.forward(x)
            backprop.backward(objective.delta(z, y) * shares)
            sums[i] = z
            yield backprop.gradient

    def _gradient_in_parts(self, rows: Indices, targets: Array, share: float, sums: Array) -> Iterator[Array]:
        """The same for one batch that is too large for one pass."""
        total = np.zeros_like(self.network.parameters)
        for start in range(0, rows.shape[-1], self._pass_size):
            part = (..., slice(start, start + self._pass_size))
            total += next(self._gradients(rows[part], targets[part], share, sums[part], first_sample=start))
        yield total

    def _inputs(self, rows: Indices) -> Iterator[Array]:
        """Yields each batch's inputs as columns, fetching a few batches at a time."""
        few = max(1, GATHERED_CELLS // (rows[0].size * self._x.shape[1]))
        for start in range(0, len(rows), few):
            yield from self._x.take(rows[start : start + few], axis=0).mT

    def _masks(self, shape: tuple[int, ...], first_sample: int) -> list[Array]:
        """For each hidden layer, the dropout masks of batches of that shape."""
        count, size, epoch = shape[0], shape[-1], self.progress.epoch
        first = self.progress.position + first_sample
        drawn = [
            draw_masks(self.network, self._dropout, seed, epoch, first, count * size)
            for seed in self._seeds.distinct
        ]
        masks = self._seeds.for_each_run(np.array(drawn)).reshape(self.runs, count, size, -1).swapaxes(0, 1)
        return by_layer(masks.reshape(*shape, -1), self.network)

    def _stacked(self, arrays: Sequence[Array | None]) -> Array:
        stacked = np.array(arrays)
        return stacked.reshape(*self._axis, *stacked.shape[1:])

    def _for_each_run(self, values: Array) -> Array:
        """Shapes a last axis of runs so that each value multiplies its own run's parameters."""
        values = values.astype(self._dtype)
        return values[..., 0] if self.runs == 1 else values[..., None]


def _pooled(parts: Sequence[Part]) -> tuple[Array, Array, Indices]:
    """The inputs and the targets of all runs' rows, and a column that says where each run's begin."""
    distinct = list(dict.fromkeys(parts))
    offsets = np.array([[distinct.index(part) * len(part)] for part in parts])
    if len(distinct) == 1:
        return parts[0].x, parts[0].y, offsets
    return (
        np.concatenate([part.x for part in distinct]),
        np.concatenate([part.y for part in distinct]),
        offsets,
    )
