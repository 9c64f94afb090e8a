"""A place in a network: a neuron, or one of its weights, or its bias."""

from typing import NamedTuple

from annviz.core.network import Network, count_parameters

BIAS = -1  # the last column of [W | b]


class Spot(NamedTuple):
    layer: int
    neuron: int
    source: int | None = None  # the neuron of the layer before that the weight comes from, or BIAS

    @property
    def is_parameter(self) -> bool:
        return self.source is not None

    @property
    def owner(self) -> "Spot":
        return Spot(self.layer, self.neuron)

    def value(self, network: Network) -> float:
        return float(network.parameters[self.position(network.sizes)])

    def position(self, sizes: tuple[int, ...]) -> int:
        """In the vector of parameters."""
        assert self.source is not None
        column = self.source % (sizes[self.layer - 1] + 1)
        return count_parameters(sizes[: self.layer]) + column * sizes[self.layer] + self.neuron

    def exists_in(self, sizes: tuple[int, ...]) -> bool:
        has_neuron = self.layer < len(sizes) and self.neuron < sizes[self.layer]
        return has_neuron and (self.source is None or self.source < sizes[self.layer - 1])
