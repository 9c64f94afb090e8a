"""A place in a network: a neuron, or one of its weights, or its bias."""

from typing import NamedTuple

from annviz.core.network import Network, count_parameters

BIAS = -1  # the last column of [W | b]


class Location(NamedTuple):
    """A place in a network: a neuron, or one of the weights or the bias that lead into it."""

    layer: int
    neuron: int
    source: int | None = None  # the neuron of the layer before that the weight comes from, or BIAS

    @property
    def is_parameter(self) -> bool:
        return self.source is not None

    def value(self, network: Network) -> float:
        return float(network.parameters[self.position(network.sizes)])

    def position(self, sizes: tuple[int, ...]) -> int:
        """Returns this parameter's index in the flat vector of a network with those sizes."""
        assert self.source is not None
        column = self.source % (sizes[self.layer - 1] + 1)
        return count_parameters(sizes[: self.layer]) + column * sizes[self.layer] + self.neuron

    def neighbour(self, direction: int, sizes: tuple[int, ...]) -> "Location":
        """The next or previous in a round of every neuron after the input, each before its weights and bias."""
        layer = max(self.layer, 1)
        sources = [None, *range(sizes[layer - 1]), BIAS]
        place = sources.index(self.source) + direction
        if self.layer and 0 <= place < len(sources):
            return self._replace(source=sources[place])
        neuron = self.neuron + direction if self.layer else 0
        if not 0 <= neuron < sizes[layer]:
            layer = (layer - 1 + direction) % (len(sizes) - 1) + 1
            neuron = 0 if direction > 0 else sizes[layer] - 1
        return Location(layer, neuron, None if direction > 0 else BIAS)

    def exists_in(self, sizes: tuple[int, ...]) -> bool:
        has_neuron = self.layer < len(sizes) and self.neuron < sizes[self.layer]
        return has_neuron and (self.source is None or self.source < sizes[self.layer - 1])
