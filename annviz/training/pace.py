"""How long an update takes, which tells how many fit before a deadline. It never changes a result."""

from typing import NamedTuple

from annviz.training.learner import Learner

LONGEST_STRETCH = 0.25  # seconds, so that checkpoints are near and Ctrl-C is heard soon


class Pace(NamedTuple):
    seconds_per_update: float  # in a stack, one run's share

    @classmethod
    def guessed(cls, learner: Learner) -> "Pace":
        """An estimate for a slow machine, to go by until the first updates have been timed."""
        network, size = learner.network, learner.descent.batch_size
        calls = 2e-5 * len(network.sizes)
        products = 1e-9 * len(network.parameters) * (size + 10)
        return cls(calls + products + 3e-8 * size * sum(network.sizes))

    def updates_within(self, seconds: float, runs: int = 1) -> int:
        """How many updates to make in one go when there is that much time: always at least one."""
        return max(1, int(max(seconds, 0) / (runs * self.seconds_per_update)))
