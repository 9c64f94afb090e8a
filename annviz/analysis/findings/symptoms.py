"""The measurements that findings share. Each is made only if a check asks for it."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from annviz.core.arrays import Array
from annviz.core.backprop import Pass
from annviz.core.network import Network
from annviz.core.rules import RULES
from annviz.experiment.descent import choose_descent
from annviz.experiment.locations import Location
from annviz.training.history import LOSS, UPDATES
from annviz.training.trainer import Trainer


class Symptoms:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer, self.setup, self.settings = trainer, trainer.setup, trainer.settings
        self.network = trainer.learner.network
        self.updates = trainer.progress.updates
        self.step_size = trainer.learner.descent.step_size
        self.usual_step_size = RULES[trainer.learner.descent.optimizer].step_size
        self.hidden_layers = range(1, len(self.network.sizes) - 1)

    def curve(self, name: str) -> Array:
        return self.trainer.curves[name].until(self.updates)

    @cached_property
    def loss(self) -> float:
        """On the training rows, as last measured."""
        return float(self.curve("train")[-1, LOSS])

    @cached_property
    def guessing_loss(self) -> float:
        """The loss of the best answer that ignores the inputs: the yardstick for how much has been learnt."""
        y, design = self.trainer.watched[0].y, self.setup.design
        if not np.ptp(y, axis=0).any():  # one row, say, which a guess gets right
            return self.trainer.initial_loss
        if design.loss == "squared":
            return float(y.var(axis=0, dtype=float).sum() / 2)
        shares = y.mean(axis=0, dtype=float)
        if design.output == "sigmoid":
            shares = np.append(shares, 1 - shares)
        shares = shares[shares > 0]
        return float(-shares @ np.log(shares))

    @property
    def against_guessing(self) -> str:
        return f"The training loss is {self.loss:.3g}, where guessing gives {self.guessing_loss:.3g}."

    @cached_property
    def stint(self) -> Array:
        """The training curve since the descent was last changed, as what went before is not its doing."""
        began, settings = 0, self.setup.settings
        for edit in self.trainer.edits[: self.trainer.learner.edits_made]:
            old, settings = settings, edit.settings or settings
            before, after = (choose_descent(each, self.trainer.learner.rows) for each in (old, settings))
            keys = ("optimizer", "batch_size", "step_size", "schedule")
            if edit.parameter or any(getattr(before, key) != getattr(after, key) for key in keys):
                began = edit.update
        points = self.curve("train")
        return points[points[:, UPDATES] >= began]

    @cached_property
    def now(self) -> Pass:
        return self.through(self.network)

    @cached_property
    def at_start(self) -> Pass:
        return self.through(self.setup.start)

    @cached_property
    def _sample(self) -> tuple[Array, Array]:
        rows = min(max(3 * 10**7 // len(self.network.parameters), 32), 300)
        part = self.trainer.watched[0].sample(rows)
        return part.x, np.ascontiguousarray(part.y.T)

    def through(self, network: Network) -> Pass:
        """A sample of the training rows, taken forward and back."""
        x, y = self._sample
        done = Pass(network, len(x))
        done.forward(x)
        done.backward(self.setup.loss, y)
        return done

    def loss_of(self, done: Pass) -> float:
        return float(self.setup.loss(done.output.z, done.output.h, self._sample[1]).mean(dtype=float))

    def neurons_of(self, layers: Iterable[int]) -> tuple[Location, ...]:
        return tuple(
            Location(layer, neuron) for layer in layers for neuron in range(self.network.sizes[layer])
        )


def latter_half(points: Array) -> Array:
    return (
        points[points[:, UPDATES] >= (points[0, UPDATES] + points[-1, UPDATES]) / 2]
        if len(points)
        else points
    )
