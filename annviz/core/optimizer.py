"""An update rule at work on a network, with the penalties on its weights."""

from dataclasses import dataclass

import numpy as np

from annviz.core.arrays import Array
from annviz.core.network import Network
from annviz.core.rules import Rule


@dataclass(frozen=True, eq=False)
class Penalties:
    """l1 · Σ|W| + l2/2 · ΣW², as a strength for each parameter: 0 for a bias, and None if it is 0 for all."""

    l1: Array | None
    l2: Array | None

    @classmethod
    def on_weights(cls, network: Network, l1: Array, l2: Array) -> "Penalties":
        """Takes one strength of each kind, or a column of them for a stack."""
        return cls(
            l1 * network.weight_mask() if l1.any() else None,
            l2 * network.weight_mask() if l2.any() else None,
        )

    def added_to(self, gradient: Array, theta: Array, rule: Rule) -> Array:
        """The gradient of the loss and the penalties together."""
        if self.l2 is not None and not rule.is_decoupled:
            gradient = gradient + self.l2 * theta
        if self.l1 is not None:
            gradient = gradient + self.l1 * np.sign(theta)
        return gradient


@dataclass
class Optimizer:
    """Changes `theta` and `memory` in place."""

    rule: Rule
    momentum: float
    penalties: Penalties | None
    theta: Array
    memory: list[Array]
    steps: int

    def step(self, gradient: Array, step_size: Array) -> None:
        theta, rule = self.theta, self.rule
        if penalties := self.penalties:
            gradient = penalties.added_to(gradient, theta, rule)
            if rule.is_decoupled and penalties.l2 is not None:
                theta -= step_size * penalties.l2 * theta
        self.steps += 1
        rule.update(theta, gradient, step_size, self.momentum, self.steps, *self.memory)
        if self.steps % 100 == 0:
            self._forget_tiny_values()

    def _forget_tiny_values(self) -> None:
        """The memory of a dead neuron fades for ever, into numbers so small that processors crawl on them."""
        for values in self.memory:
            values[np.abs(values) < 1e5 * np.finfo(values.dtype).tiny] = 0
