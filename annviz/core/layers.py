"""The three kinds of layer.

`forward` takes what the layer before gave, and remembers what `backward` will need. `backward` takes the gradient
of the loss Q by the layer's output, and returns the gradient by its input: one link of the chain rule.
"""

from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from annviz.core.activations import Activation
from annviz.core.arrays import Array


class Layer(Protocol):
    def forward(self, value: Array, /) -> Array: ...

    def backward(self, gradient: Array, /) -> Array: ...


class Dense:
    """Each neuron weighs all of its inputs, and adds its bias if it has one.

    W and b are views of a network's parameters, and grad_W and grad_b are views of its gradient.
    """

    def __init__(self, W: Array, b: Array | None, grad_W: Array, grad_b: Array) -> None:
        self.W, self.b = W, b
        self.grad_W, self.grad_b = grad_W, grad_b

    def forward(self, h: Array) -> Array:
        self.h = h
        z = self.W @ h
        if self.b is not None:
            z += self.b
        return z

    def backward(self, delta: Array) -> Array:
        self.find_gradients(delta)
        return self.W.mT @ delta

    def find_gradients(self, delta: Array) -> None:
        """∂Q/∂W = δ hᵀ and ∂Q/∂b = δ. Each product also adds up the samples."""
        self.delta = delta
        np.matmul(delta, self.h.mT, out=self.grad_W)
        if self.b is not None:
            np.matmul(delta, column_of_ones(delta.shape[-1], delta.dtype), out=self.grad_b)


class Nonlinearity:
    """Passes each neuron's sum through the activation."""

    def __init__(self, activation: Activation) -> None:
        self.activation = activation

    def forward(self, z: Array) -> Array:
        self.z = z
        self.h = self.activation.apply(z)
        return self.h

    def backward(self, grad_h: Array) -> Array:
        return self.activation.backward(self.z, self.h, grad_h)


class Dropout:
    """Silences some neurons for each sample, so that none can lean on another."""

    mask: Array  # set before each pass: 0 for a dropped neuron, and 1 / (1 − p) for the others

    def forward(self, h: Array) -> Array:
        return self.mask * h

    def backward(self, grad_h: Array) -> Array:
        return self.mask * grad_h


def dropout_mask(chances: Array, p: float, dtype: np.dtype[Any]) -> Array:
    """Makes a mask of uniform random numbers. Scaling up what is kept leaves each output's mean as it was."""
    return np.where(chances < p, 0, 1 / (1 - p)).astype(dtype)


@lru_cache(maxsize=16)
def column_of_ones(length: int, dtype: np.dtype[Any]) -> Array:
    return np.ones((length, 1), dtype)
