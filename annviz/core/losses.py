"""How wrong an output is. Each function takes a column for each sample."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annviz.core.activations import Activation
from annviz.core.arrays import Array


@dataclass(frozen=True)
class Loss:
    """One sample's loss Q and its derivatives."""

    terms: Callable[[Array, Array, Array], Array]  # each output's share of Q, from z, h and y
    gradient: Callable[[Array, Array], Array]  # ∂Q/∂h, from h and y
    cancels: bool = False  # whether the output's slope cancels against the gradient, which leaves δ = h − y

    def __call__(self, z: Array, h: Array, y: Array) -> Array:
        """Q for each sample."""
        return self.terms(z, h, y).sum(axis=-2)

    def of_sums(self, output: Activation, z: Array, y: Array) -> Array:
        """The same from z alone, which is all that a loss that cancels looks at."""
        return self(z, z if self.cancels else output(z), y)

    def delta(self, output: Activation, z: Array, h: Array, y: Array) -> Array:
        """δ = ∂Q/∂z of the output layer."""
        return h - y if self.cancels else output.backward(z, h, self.gradient(h, y))


def log_softmax(z: Array) -> Array:
    shifted = z - z.max(axis=-2, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-2, keepdims=True))


def share(y: Array, h: Array) -> Array:
    """y / h, where a term with y = 0 is absent even if h has been rounded to 0."""
    return np.divide(y, h, out=np.zeros_like(h), where=y != 0)


SQUARED = Loss(terms=lambda z, h, y: 0.5 * (h - y) ** 2, gradient=lambda h, y: h - y)

# Both cross-entropies are computed from z, since log h is −∞ once h has been rounded to 0.
CROSS_ENTROPY = Loss(
    terms=lambda z, h, y: -y * log_softmax(z),
    gradient=lambda h, y: -share(y, h),
    cancels=True,
)
BINARY_CROSS_ENTROPY = Loss(
    terms=lambda z, h, y: np.maximum(z, 0.0) - y * z + np.log1p(np.exp(-np.abs(z))),
    gradient=lambda h, y: share(1.0 - y, 1.0 - h) - share(y, h),
    cancels=True,
)

# For each name, the loss that goes with each output.
LOSSES = {
    "squared": dict.fromkeys(("linear", "sigmoid", "tanh", "softmax"), SQUARED),
    "cross-entropy": {"sigmoid": BINARY_CROSS_ENTROPY, "softmax": CROSS_ENTROPY},
}
