"""A network: its shape, and all its weights and biases in one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from annviz.core.activations import Activation
from annviz.core.arrays import Array


def count_parameters(sizes: Sequence[int]) -> int:
    """The length of the vector for layers of those sizes."""
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


@dataclass(frozen=True, eq=False)
class Network:
    """One vector lets an update rule move every parameter at once; the matrices are views of it."""

    sizes: tuple[int, ...]  # neurons in each layer, from the input to the output
    activations: tuple[Activation, ...]  # one for each layer after the input
    parameters: Array  # for a stack of networks, a row for each
    has_biases: bool = True  # without them, their places in the vector stay 0

    @cached_property
    def matrices(self) -> list[Array]:
        """[W | b] for each layer: a bias is the weight of one more input that is always 1."""
        stack, matrices, start = self.parameters.shape[:-1], [], 0
        for inputs, outputs in pairwise(self.sizes):
            end = start + (inputs + 1) * outputs
            # Stored column by column, so that W without its bias is still one block of memory.
            matrices.append(self.parameters[..., start:end].reshape(*stack, inputs + 1, outputs).mT)
            start = end
        return matrices

    @cached_property
    def weights(self) -> list[Array]:
        """weights[l][j, i] runs from neuron i of layer l to neuron j of layer l + 1."""
        return [matrix[..., :-1] for matrix in self.matrices]

    @cached_property
    def biases(self) -> list[Array]:
        return [matrix[..., -1] for matrix in self.matrices]

    @property
    def parameter_count(self) -> int:
        """How many numbers training can change."""
        unused = 0 if self.has_biases else sum(self.sizes[1:])
        return count_parameters(self.sizes) - unused

    def holding(self, values: Array) -> "Network":
        """The same shape over another vector, such as a gradient, to read it layer by layer."""
        return Network(self.sizes, self.activations, values, self.has_biases)

    def copy(self) -> "Network":
        return self.holding(self.parameters.copy())

    def weight_mask(self) -> Array:
        """A vector with 1 for each weight and 0 for each bias."""
        mask = self.holding(np.zeros(self.parameters.shape[-1], self.parameters.dtype))
        for weights in mask.weights:
            weights[:] = 1
        return mask.parameters

    def __reduce__(self) -> tuple[object, ...]:
        # Sent to another process, the cached views would turn into copies.
        return Network, (self.sizes, self.activations, self.parameters, self.has_biases)
