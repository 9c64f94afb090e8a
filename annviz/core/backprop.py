"""The forward and the backward pass. Training, stepping and drawing all use these two."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from annviz.core.activations import Activation
from annviz.core.arrays import Array
from annviz.core.losses import Loss
from annviz.core.network import Network

BLOCK_CELLS = 2**20  # rows × neurons that go through in one piece, which bounds the memory of a pass


@dataclass(slots=True)
class Layer:
    """One layer's part in a pass. The arrays are made once and reused, which is most of the speed."""

    activation: Activation
    matrix: Array  # [W | b]
    transposed: Array  # Wᵀ
    inputs: Array  # h of the layer before, above a row of ones for the bias
    gradient: Array  # [∂/∂W | ∂/∂b]ᵀ
    z: Array
    h: Array
    grad_h: Array  # ∂Q/∂h
    delta: Array  # ∂Q/∂z


class Pass:
    """Takes a fixed number of rows through a network, and keeps every number on the way."""

    def __init__(self, network: Network, rows: int) -> None:
        dtype = network.parameters.dtype
        self.gradient = np.empty_like(network.parameters)
        gradients = network.holding(self.gradient).matrices
        inputs: Array = np.ones((rows, network.sizes[0] + 1), dtype).T
        self.x = inputs[:-1].T
        self.layers: list[Layer] = []
        for activation, matrix, gradient in zip(
            network.activations, network.matrices, gradients, strict=True
        ):
            outputs = np.ones((len(matrix) + 1, rows), dtype)
            z, grad_h, delta = np.empty((3, len(matrix), rows), dtype)
            self.layers.append(
                Layer(
                    activation, matrix, matrix[:, :-1].T, inputs, gradient.T, z, outputs[:-1], grad_h, delta
                )
            )
            inputs = outputs
        self.output = self.layers[-1]
        self._backwards = list(pairwise(reversed(self.layers)))

    def forward(self, x: Array) -> None:
        """From rows of inputs to the output: z = W h + b, then h = σ(z), layer by layer."""
        self.x[...] = x
        for layer in self.layers:
            layer.matrix.dot(layer.inputs, layer.z)
            layer.activation.apply(layer.z, layer.h)

    def backward(self, loss: Loss, y: Array) -> None:
        """From columns of targets to `gradient`, the sum of the samples' gradients."""
        output = self.output
        output.delta = loss.delta(output.activation, output.z, output.h, y)
        for after, layer in self._backwards:  # δ = σ′(z) ⊙ (Wᵀ δ of the layer after)
            after.transposed.dot(after.delta, layer.grad_h)
            np.multiply(layer.activation.slope(layer.z, layer.h), layer.grad_h, layer.delta)
        for layer in self.layers:  # ∂Q/∂W = δ hᵀ
            layer.inputs.dot(layer.delta.T, layer.gradient)


class Backprop:
    """Passes over any number of rows, which go through in blocks when they are many."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.block = max(256, BLOCK_CELLS // sum(network.sizes))
        self._passes: dict[int, Pass] = {}

    def forward(self, x: Array) -> Pass:
        """The pass over one block. It is overwritten by the next one of its size."""
        done = self._passes.get(len(x))
        if done is None:
            if len(self._passes) >= 8:
                self._passes.clear()
            done = self._passes[len(x)] = Pass(self.network, len(x))
        done.forward(x)
        return done

    def sums(self, x: Array, between_blocks: Callable[[], None] = lambda: None) -> Array:
        """The output layer's z, with a column for each row of x. `between_blocks` may raise, to give up."""
        z = np.empty((self.network.sizes[-1], len(x)), self.network.parameters.dtype)
        for block in self.blocks(len(x)):
            between_blocks()
            z[:, block] = self.forward(x[block]).output.z
        return z

    def gradient(self, loss: Loss, x: Array, y: Array, z: Array) -> Array:
        """The gradient of the mean loss of rows x against columns y. Writes the output's sums into z."""
        if len(x) <= self.block:
            done = self.forward(x)
            done.backward(loss, y)
            z[...] = done.output.z
            done.gradient *= 1 / len(x)
            return done.gradient
        mean = np.zeros_like(self.network.parameters)
        for block in self.blocks(len(x)):
            mean += len(x[block]) / len(x) * self.gradient(loss, x[block], y[:, block], z[:, block])
        return mean

    def blocks(self, rows: int) -> Iterator[slice]:
        return (slice(start, start + self.block) for start in range(0, rows, self.block))
