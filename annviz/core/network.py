"""A network: its shape, and all its weights and biases in one vector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from annviz.core.activations import Activation
from annviz.core.arrays import Array


def count_parameters(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


@dataclass(frozen=True, eq=False)
class Network:
    """One vector lets an update rule move every parameter at once; the matrices are views of it."""

    sizes: tuple[int, ...]  # neurons in each layer, from the input to the output
    activations: tuple[Activation, ...]  # one for each layer after the input
    parameters: Array

    @cached_property
    def matrices(self) -> list[Array]:
        """[W | b] for each layer: a bias is the weight of one more input that is always 1."""
        matrices, start = [], 0
        for inputs, outputs in pairwise(self.sizes):
            end = start + (inputs + 1) * outputs
            # Stored column by column, so that W without its bias is still one block of memory.
            matrices.append(self.parameters[start:end].reshape(inputs + 1, outputs).T)
            start = end
        return matrices

    @cached_property
    def weights(self) -> list[Array]:
        """weights[l][j, i] runs from neuron i of layer l to neuron j of layer l + 1."""
        return [matrix[:, :-1] for matrix in self.matrices]

    @cached_property
    def biases(self) -> list[Array]:
        return [matrix[:, -1] for matrix in self.matrices]

    def holding(self, values: Array) -> Self:
        """The same shape over another vector, such as a gradient, to read it layer by layer."""
        return replace(self, parameters=values)

    def copy(self) -> Self:
        return self.holding(self.parameters.copy())

    def weight_mask(self) -> Array:
        """1 for each weight and 0 for each bias."""
        mask = self.holding(np.zeros_like(self.parameters))
        for weights in mask.weights:
            weights[:] = 1
        return mask.parameters
