"""Backpropagation's gradients beside finite differences, which need nothing but forward passes."""

from dataclasses import dataclass

import numpy as np

from annviz.core.backprop import Backprop
from annviz.stepping.trace import Trace

NUDGE = 1e-6


@dataclass(frozen=True)
class Check:
    backprop: float
    numeric: float
    at_kink: bool  # the nudge crossed a corner of a ReLU or of the L1 penalty, where no one slope is right
    noise: float  # what rounding alone can account for

    @property
    def error(self) -> float:
        """The difference, relative to the gradient where that is above 1."""
        return abs(self.backprop - self.numeric) / max(1.0, abs(self.backprop), abs(self.numeric))

    @property
    def agrees(self) -> bool:
        return abs(self.backprop - self.numeric) <= 1e-4 * abs(self.numeric) + self.noise


class Checker:
    """Always in float64: in float32 the rounding would drown the nudge."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self._backprop = Backprop(trace.network.holding(trace.network.parameters.astype(float)))
        self._is_weight = trace.network.weight_mask()

    def check(self, index: int) -> Check:
        """For the parameter at that position, and the batch's mean loss with its penalties."""
        parameters = self._backprop.network.parameters
        value = parameters[index]
        nudge = NUDGE * max(1.0, abs(value))
        with np.errstate(all="ignore"):
            (above, sides_above), (below, sides_below) = (
                self._loss(index, value + d) for d in (nudge, -nudge)
            )
            numeric = float((above - below) / (2 * nudge))
        parameters[index] = value
        noise = (1e-8 + 10 * float(np.finfo(self.trace.network.parameters.dtype).eps)) * max(
            1.0, float(above)
        )
        return Check(
            float(self.trace.total_gradient.parameters[index]),
            numeric,
            sides_above != sides_below,
            noise,
        )

    def largest_error(self) -> float:
        """Over all parameters; in a large network, over an even spread of each layer's weights and biases."""
        network = self.trace.network
        count = len(network.parameters)
        most = min(max(10**9 // (count * len(self.trace.batch)), 4), 1_000) // (2 * len(network.weights)) + 1
        positions = network.holding(np.arange(count, dtype=float))
        groups = [group.ravel() for group in (*positions.weights, *positions.biases)]
        checks = [self.check(int(index)) for group in groups for index in group[:: -(-len(group) // most)]]
        return float(np.max([check.error for check in checks if not check.at_kink], initial=0.0))

    def _loss(self, index: int, value: float) -> tuple[float, list[bytes]]:
        """The loss with one parameter changed, and which side of each corner it was computed on."""
        learner, batch = self.trace.before, self.trace.batch
        self._backprop.network.parameters[index] = value
        total, sides = 0.0, []
        for block in self._backprop.blocks(len(batch)):
            done = self._backprop.forward(batch.x[block])
            total += learner.setup.loss(done.output.z, done.output.h, batch.y[block].T).sum()
            sides += [np.packbits(layer.z > 0).tobytes() for layer in done.layers if layer.activation.kinked]
        total /= len(batch)
        if self._is_weight[index]:  # the other weights' penalties are the same on both sides
            l1, l2 = learner.settings.l1, 0.0 if learner.optimizer.rule.decoupled else learner.settings.l2
            total += l1 * abs(value) + l2 / 2 * value**2
            sides.append(bytes([bool(l1 and value > 0)]))
        return total, sides
