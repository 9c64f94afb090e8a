"""A record of every number in one update. Making one never changes the run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annviz.core.arrays import Array
from annviz.core.backprop import Pass
from annviz.core.network import Network
from annviz.data.dataset import Part
from annviz.training.blas import one_thread
from annviz.training.learner import Learner


@dataclass(frozen=True, eq=False)
class Flow:
    """Rows on their way forward and back. Lists go by layer from the input, and arrays have a row for each.

    The input layer has no sum, so its z is x and its δ is its ∂Q/∂h.
    """

    part: Part
    z: list[Array]
    h: list[Array]
    grad_h: list[Array]  # ∂Q/∂h, for one sample's loss Q
    delta: list[Array]  # ∂Q/∂z
    losses: Array  # Q


@one_thread
def follow(learner: Learner, part: Part) -> Flow:
    loss, y = learner.setup.loss, np.ascontiguousarray(part.y.T)
    done = Pass(learner.network, len(part))
    with np.errstate(all="ignore"):
        done.forward(part.x)
        done.backward(loss, y)
        # Training has no use for the gradients by the input and by the output, so a pass leaves them out.
        done.output.grad_h = loss.gradient(done.output.h, y)
        grad_x = done.layers[0].transposed.dot(done.layers[0].delta).T
        return Flow(
            part,
            z=[part.x, *(layer.z.T for layer in done.layers)],
            h=[part.x, *(layer.h.T for layer in done.layers)],
            grad_h=[grad_x, *(layer.grad_h.T for layer in done.layers)],
            delta=[grad_x, *(layer.delta.T for layer in done.layers)],
            losses=loss(done.output.z, done.output.h, y),
        )


@dataclass(frozen=True, eq=False)
class Trace:
    before: Learner
    after: Learner
    batch: Part
    step_size: float
    loss: float  # the batch's mean, without penalties
    gradient: Network  # of that loss

    @property
    def network(self) -> Network:
        return self.before.network

    @cached_property
    def penalty(self) -> Network:
        """The penalties' share of the gradient."""
        settings = self.before.settings
        return self.network.holding(self.before.optimizer.penalty(settings.l1, settings.l2))

    @cached_property
    def total_gradient(self) -> Network:
        return self.network.holding(self.gradient.parameters + self.penalty.parameters)


@one_thread
def trace_update(learner: Learner, batch: Part | None = None) -> Trace:
    """The next update, as training will make it; or the update that other rows would give."""
    if batch is None:
        rows, train = learner.next_batches(1)[0], learner.setup.dataset.train
        batch = train if len(rows) == len(train) else train.take(rows)
    after, step_sizes = learner.copy(), learner.step_sizes(1, len(batch))
    with np.errstate(all="ignore"):
        losses = after.learn(batch.x[None], batch.y[None], step_sizes)
    assert after.last_step
    before, gradient = learner.copy(), after.last_step.gradient
    return Trace(before, after, batch, step_sizes[0], float(losses[0]), before.network.holding(gradient))
