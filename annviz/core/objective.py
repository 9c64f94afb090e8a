"""What training makes smaller: the loss of each sample, its weight, and how a batch's losses are put together."""

from dataclasses import dataclass

import numpy as np

from annviz.core.activations import Activation
from annviz.core.arrays import Array, Indices
from annviz.core.losses import Loss


@dataclass(frozen=True, eq=False)
class Objective:
    """Its methods take the output layer's sums z and the targets y, with a column for each sample."""

    output: Activation
    loss: Loss
    class_weights: Array | None = None  # a column, with the weight of a sample of each class
    is_summed: bool = False  # a batch's loss is the sum of its samples', and not their mean

    def losses(self, z: Array, y: Array) -> Array:
        """The loss Q of each sample."""
        h = z if self.loss.cancels else self.output(z)  # a loss that cancels looks only at z
        return self._weighted(self.loss.terms(z, h, y), y).sum(axis=-2)

    def delta(self, z: Array, y: Array) -> Array:
        """δ = ∂Q/∂z, where the backward pass begins."""
        h = self.output.apply(z)
        delta = h - y if self.loss.cancels else self.output.backward(z, h, self.loss.gradient(h, y))
        return delta if self.class_weights is None else delta * self.sample_weights(y)

    def grad_h(self, z: Array, y: Array) -> Array:
        """∂Q/∂h of the output layer, which training can do without but a student wants to see."""
        return self._weighted(self.loss.gradient(self.output(z), y), y)

    def share(self, batch_size: int) -> float:
        """What one sample counts for in its batch's loss and gradient."""
        return 1.0 if self.is_summed else 1 / batch_size

    def sample_weights(self, y: Array) -> Array:
        """A row with the weight of each sample."""
        if self.class_weights is None:
            return np.ones_like(y[..., :1, :])
        is_of_class = y == 1
        if y.shape[-2] == 1:  # two classes share one output, which stands for the second
            is_of_class = np.concatenate([~is_of_class, is_of_class], axis=-2)
        return (self.class_weights * is_of_class).sum(axis=-2, keepdims=True)

    def _weighted(self, values: Array, y: Array) -> Array:
        return values if self.class_weights is None else values * self.sample_weights(y)


def balanced_weights(counts: Indices) -> Array:
    """Weights under which each class with any samples counts the same in all, and the mean weight is 1."""
    classes = np.count_nonzero(counts)
    return np.divide(counts.sum() / classes, counts, out=np.ones(len(counts)), where=counts > 0)
