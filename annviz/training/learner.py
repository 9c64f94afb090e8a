"""A network at one moment of gradient descent."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annviz.core.arrays import Array
from annviz.core.network import Network
from annviz.core.rules import RULES, Rule
from annviz.experiment.descent import Descent, choose_descent
from annviz.experiment.settings import Settings
from annviz.experiment.setup import Setup
from annviz.training.edits import Edit


class Progress(NamedTuple):
    updates: int = 0
    epoch: int = 0  # whole epochs done
    position: int = 0  # rows of the current epoch that are done
    samples: int = 0

    def after(self, count: int, size: int, rows: int) -> "Progress":
        """Counts that many more batches of that size, which must all begin in this epoch."""
        epoch, position = self.epoch, self.position + count * size
        if position >= rows:
            epoch, position = epoch + 1, 0
        return Progress(self.updates + count, epoch, position, self.samples + count * size)


class LastUpdate(NamedTuple):
    """What an update did, parameter by parameter."""

    gradient: Array  # of the batch's loss, without penalties
    change: Array


class State(NamedTuple):
    """The part of a learner that updates change."""

    progress: Progress
    rule_steps: int  # the updates that the present rule has made
    parameters: Array
    memory: tuple[Array, ...]  # what the rule remembers
    last_update: LastUpdate | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Learner:
    """All that the next update depends on. It never changes, so any learner can serve as a checkpoint."""

    setup: Setup
    settings: Settings
    descent: Descent
    edits_made: int
    progress: Progress
    rule_steps: int
    network: Network
    memory: tuple[Array, ...]
    last_update: LastUpdate | None

    @classmethod
    def at_start(cls, setup: Setup) -> "Learner":
        descent = choose_descent(setup.settings, len(setup.dataset.train))
        memory = _empty_memory(setup.start, descent)
        return cls(setup, setup.settings, descent, 0, Progress(), 0, setup.start, memory, None)

    @property
    def rule(self) -> Rule:
        return RULES[self.descent.optimizer]

    @property
    def rows(self) -> int:
        return len(self.setup.dataset.train)

    @property
    def epochs_done(self) -> float:
        return self.progress.epoch + self.progress.position / self.rows

    @property
    def updates_per_epoch(self) -> int:
        return math.ceil(self.rows / self.descent.batch_size)

    def in_state(self, state: State) -> "Learner":
        """The same run with the same settings, at another moment."""
        return Learner(
            self.setup,
            self.settings,
            self.descent,
            self.edits_made,
            state.progress,
            state.rule_steps,
            self.network.holding(state.parameters),
            state.memory,
            state.last_update,
        )

    def edited(self, edit: Edit) -> "Learner":
        learner = replace(self, edits_made=self.edits_made + 1)
        if edit.settings:
            descent = choose_descent(edit.settings, self.rows)
            learner = replace(learner, settings=edit.settings, descent=descent)
            if descent.optimizer != self.descent.optimizer:  # one rule cannot read another's memory
                learner = replace(learner, memory=_empty_memory(self.network, descent), rule_steps=0)
        if edit.parameter:
            position, value = edit.parameter
            network = self.network.copy()
            network.parameters[position] = value
            learner = replace(learner, network=network)
        return learner


def _empty_memory(network: Network, descent: Descent) -> tuple[Array, ...]:
    return tuple(np.zeros_like(network.parameters) for _ in RULES[descent.optimizer].memory)
