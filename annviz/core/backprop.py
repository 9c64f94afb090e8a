"""The forward and the backward pass. Training, stepping and drawing all use these two."""

from collections.abc import Sequence

import numpy as np

from annviz.core.arrays import Array
from annviz.core.layers import Dense, Dropout, Layer, Nonlinearity
from annviz.core.network import Network


class Backprop:
    """A network as a chain of layers, from the inputs to the output layer's sums.

    The output's activation belongs to the objective, because its slope may cancel against the loss.
    """

    def __init__(self, network: Network, has_dropout: bool = False) -> None:
        self.gradient = np.zeros(network.parameters.shape, network.parameters.dtype)
        gradients = network.holding(self.gradient)
        self.dense = [
            Dense(W, b[..., None] if network.has_biases else None, grad_W, grad_b[..., None])
            for W, b, grad_W, grad_b in zip(
                network.weights, network.biases, gradients.weights, gradients.biases, strict=True
            )
        ]
        self.hidden = [Nonlinearity(activation) for activation in network.activations[:-1]]
        self.dropouts = [Dropout() for _ in self.hidden] if has_dropout else []

        self.layers: list[Layer] = [self.dense[0]]
        for i, nonlinearity in enumerate(self.hidden):
            self.layers.append(nonlinearity)
            if has_dropout:
                self.layers.append(self.dropouts[i])
            self.layers.append(self.dense[i + 1])
        self._backwards = list(reversed(self.layers[1:]))

    def use_masks(self, masks: Sequence[Array]) -> None:
        """Sets which neurons of each hidden layer the next pass drops."""
        for dropout, mask in zip(self.dropouts, masks, strict=True):
            dropout.mask = mask

    def forward(self, x: Array) -> Array:
        """Takes columns of inputs to the output layer's sums z."""
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(self, delta: Array) -> None:
        """Takes the output layer's δ = ∂Q/∂z back through the layers, which fill in `gradient` on the way."""
        gradient = delta
        for layer in self._backwards:
            gradient = layer.backward(gradient)
        self.dense[0].find_gradients(gradient)  # the inputs need no gradient of their own
