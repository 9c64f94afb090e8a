"""The stages of one update, in order, and how far each size of step moves through them."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Phase(StrEnum):
    INPUT = "Input"
    FORWARD = "Forward"
    LOSS = "Loss"
    BACKWARD = "Backward"
    UPDATE = "Update"


class Grain(StrEnum):
    """How far one step goes."""

    NEURON = "Neuron"
    LAYER = "Layer"
    PASS = "Pass"
    UPDATE = "Update"
    EPOCH = "Epoch"


class Stage(NamedTuple):
    """A point within an update: a phase and, in the two passes, a layer or one neuron of it."""

    phase: Phase
    layer: int = 0
    neuron: int | None = None  # None is the whole layer

    @property
    def label(self) -> str:
        return f"{self.phase} {self.layer}" if self.has_neurons else self.phase

    @property
    def has_neurons(self) -> bool:
        return self.phase in (Phase.FORWARD, Phase.BACKWARD)

    @property
    def whole(self) -> "Stage":
        return Stage(self.phase, self.layer)

    def activations_known(self, layer: int, size: int) -> int:
        """How many of a layer's neurons have their activation by the end of this stage."""
        if self.phase not in (Phase.INPUT, Phase.FORWARD) or layer < self.layer:
            return size
        return self._done(size) if layer == self.layer else 0

    def deltas_known(self, layer: int, size: int) -> int:
        """How many of a layer's neurons have their δ by the end of this stage."""
        if layer == 0 or self.phase not in (Phase.BACKWARD, Phase.UPDATE) or layer < self.layer:
            return 0
        return self._done(size) if layer == self.layer else size

    def _done(self, size: int) -> int:
        return size if self.neuron is None else self.neuron + 1


INPUT, UPDATE = Stage(Phase.INPUT), Stage(Phase.UPDATE)


def layer_stages(sizes: Sequence[int]) -> list[Stage]:
    """Lists the stages of an update in order, a whole layer at a time."""
    layers = range(1, len(sizes))
    return [
        INPUT,
        *(Stage(Phase.FORWARD, layer) for layer in layers),
        Stage(Phase.LOSS, layers[-1]),
        *(Stage(Phase.BACKWARD, layer) for layer in reversed(layers)),
        UPDATE,
    ]


def neighbour(stage: Stage, direction: int, grain: Grain, sizes: Sequence[int]) -> Stage | None:
    """The stage one step on (+1) or back (−1), or None if that lies in another update."""
    if grain is Grain.NEURON and stage.has_neurons:
        neuron = (sizes[stage.layer] - 1 if stage.neuron is None else stage.neuron) + direction
        if 0 <= neuron < sizes[stage.layer]:
            return stage._replace(neuron=neuron)
    stages = layer_stages(sizes)[::direction]
    if grain is Grain.PASS:
        stops = [Stage(Phase.LOSS, len(sizes) - 1), Stage(Phase.BACKWARD, 1), UPDATE]
    elif grain in (Grain.NEURON, Grain.LAYER):
        stops = stages
    else:
        stops = [UPDATE]
    for other in stages[stages.index(stage.whole) + 1 :]:
        if grain is Grain.NEURON and other.has_neurons:
            return other._replace(neuron=0 if direction > 0 else sizes[other.layer] - 1)
        if other in stops:
            return other
    return None
