"""An update rule at work on one network: its memory, and the penalties on the weights."""

from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from annviz.core.arrays import Array
from annviz.core.network import Network
from annviz.core.rules import Rule


class Optimizer:
    def __init__(self, network: Network, rule: Rule) -> None:
        self.network = network
        self.rule = rule
        self.memory = [np.zeros_like(network.parameters) for _ in rule.memory]
        self.steps = 0

    @cached_property
    def _is_weight(self) -> Array:
        return self.network.weight_mask()

    def penalty(self, l1: float, l2: float) -> Array:
        """The gradient of l1 · Σ|W| + l2/2 · ΣW². Biases go free."""
        weights = self.network.parameters * self._is_weight
        gradient = (0.0 if self.rule.decoupled else l2) * weights
        return gradient + l1 * np.sign(weights) if l1 else gradient

    def step(self, gradient: Array, step_size: float, l1: float = 0.0, l2: float = 0.0) -> None:
        theta = self.network.parameters
        if l1 or l2:
            gradient = gradient + self.penalty(l1, l2)
            if self.rule.decoupled:
                theta -= step_size * l2 * self._is_weight * theta
        self.steps += 1
        self.rule.update(theta, gradient, step_size, self.steps, *self.memory)
        if self.steps % 100 == 0:
            self._forget_the_tiny()

    def _forget_the_tiny(self) -> None:
        """The memory of a dead neuron fades for ever, into numbers so small that processors crawl on them."""
        for values in self.memory:
            values[np.abs(values) < 1e5 * np.finfo(values.dtype).tiny] = 0

    def is_finite(self) -> bool:
        return all(np.isfinite(values).all() for values in (self.network.parameters, *self.memory))

    def copy(self) -> Self:
        """A twin with a network of its own."""
        twin = copy(self)
        twin.network = self.network.copy()
        twin.memory = [values.copy() for values in self.memory]
        return twin
