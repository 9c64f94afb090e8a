"""The three kinds of layer.

`forward` takes what the layer before gave, and remembers what `backward` will need. `backward` takes the gradient
of the loss Q by the layer's output, and returns the gradient by its input: one link of the chain rule.
"""

from typing import Any, Protocol

import numpy as np

from annviz.core.activations import Activation
from annviz.core.arrays import Array
from annviz.core.products import product_for, quick


class Layer(Protocol):
    def forward(self, value: Array, /) -> Array: ...

    def backward(self, gradient: Array, /) -> Array: ...


class Dense:
    """Each neuron weighs all of its inputs, and adds its bias if it has one.

    W and b are views of a network's parameters, and grad_W and grad_b are views of its gradient.
    """

    def __init__(self, W: Array, b: Array | None, grad_W: Array, grad_b: Array) -> None:
        self.W, self.WT, self.b = quick(W), quick(W.mT), b
        self.grad_WT, self.grad_b = grad_W.mT, grad_b
        self.product = product_for(W)
        self.ones = np.ones((0, 1), W.dtype)

    def forward(self, h: Array) -> Array:
        self.h = h
        if self.b is None:
            return self.W @ h
        return self.W @ h + self.b

    def backward(self, delta: Array) -> Array:
        self.find_gradients(delta)
        return self.WT @ delta

    def find_gradients(self, delta: Array) -> None:
        """∂Q/∂W = δ hᵀ and ∂Q/∂b = δ, each added up over the samples."""
        self.delta = delta
        self.product(self.h, delta.mT, self.grad_WT)  # transposed, as it is stored: h δᵀ
        if self.b is not None:
            if len(self.ones) != delta.shape[-1]:
                self.ones = np.ones((delta.shape[-1], 1), delta.dtype)
            self.product(delta, self.ones, self.grad_b)  # δ 1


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
