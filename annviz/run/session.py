"""Everything that a user can do to a run, in the order that they do it. The window's thread owns one."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from annviz.core.arrays import Array, Indices
from annviz.errors import InputError
from annviz.run import walkthrough
from annviz.run.changes import adapted, read_number
from annviz.run.drawing import redrawn
from annviz.run.settings import ABOUT, differences
from annviz.run.setup import prepare_after
from annviz.run.spots import Spot
from annviz.run.stages import INPUT, UPDATE, Grain, Stage
from annviz.run.trace import follow
from annviz.run.trainer import FOREVER, Trainer
from annviz.run.walkthrough import Walk

UNDO_DEPTH, UNDO_BYTES = 30, 2**30


class Session:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.running = False
        self.rushing_to: int | None = None  # an epoch to reach flat out, and to pause at
        self.walk: Walk | None = None
        # Undo is uniform: before each change the whole run is set aside, under the change's name.
        self.undoable: deque[tuple[str, Trainer]] = deque()
        self.redoable: deque[tuple[str, Trainer]] = deque()

    def play(self) -> None:
        if not self.trainer.diverged:
            self.trainer.carry_on()
            self.running, self.walk = True, None

    def pause(self) -> None:
        self.running, self.rushing_to = False, None

    def train(self, updates: int = FOREVER, deadline: float = float("inf")) -> None:
        trainer = self.trainer
        trainer.advance(updates, min(self.rushing_to or FOREVER, trainer.settings.epochs), deadline)
        if trainer.diverged or trainer.progress.epoch >= (self.rushing_to or trainer.settings.epochs):
            self.pause()
        elif self.rushing_to:
            trainer.carry_on()

    def change(self, changes: Mapping[str, Any], continued: bool = False, restart: bool = False) -> None:
        """Live settings edit the run and others replace it. `continued` joins the last change, as in a drag."""
        old = self.trainer
        settings = adapted(old.settings, changes)
        keys = differences(old.settings, settings)
        if not keys and not restart:
            return
        name = next((ABOUT[key].label.lower() for key in changes if key in keys), "restart")
        if not all(ABOUT[key].live for key in keys):
            self._put_in(Trainer(prepare_after(old.setup, adapted(old.chosen, changes))), name, continued)
        elif restart:
            typed = [
                edit for edit in old.edits if edit.update == 0 and edit.parameter
            ]  # starting weights too
            self._put_in(Trainer(prepare_after(old.setup, adapted(old.chosen, changes)), typed), name)
        else:
            self._set_aside(name, continued)
            self.trainer = old.copy()
            if self.walk:  # the change belongs before the update on show, even if that has been made
                walkthrough.move_to(self.trainer, self.walk, INPUT)
                settings = adapted(self.trainer.settings, changes)
            self.trainer.edit(settings)
            self._retrace()

    def set_parameter(self, spot: Spot, value: float | str, continued: bool = False) -> None:
        try:
            number = read_number(str(value))
        except ValueError:
            number = math.nan
        if not abs(number) <= 1e30:
            raise InputError(f"A weight or bias must be a number, not '{value}'.")
        sizes = self.trainer.setup.design.sizes
        if spot.exists_in(sizes):
            self._set_aside("edit of a weight", continued)
            self.trainer = self.trainer.copy()
            self.trainer.edit(parameter=(spot.position(sizes), number))
            if self.walk and self.walk.stage != UPDATE:  # by then the weights on show are the new ones
                self._retrace()

    def restart(self) -> None:
        self.change({}, restart=True)

    def new_seed(self) -> None:
        self.change({"seed": self.trainer.settings.seed + 1})

    def resize_layer(self, layer: int, by: int) -> None:
        """Adds or removes neurons of a hidden layer, counted from 1. With its last neuron the layer goes."""
        layers = self._hidden_layers()
        if layer <= len(layers):
            size, activation = layers[layer - 1]
            layers[layer - 1 : layer] = [(size + by, activation)] if size + by > 0 else []
            self._set_hidden_layers(layers)

    def add_layer(self) -> None:
        layers = self._hidden_layers()
        self._set_hidden_layers([*layers, layers[-1] if layers else (4, self.trainer.settings.activation[0])])

    def remove_layer(self) -> None:
        self._set_hidden_layers(self._hidden_layers()[:-1])

    def open(self, trainer: Trainer) -> None:
        self.pause()
        self._put_in(trainer, "opening")

    def _put_in(self, trainer: Trainer, name: str, continued: bool = False) -> None:
        self._set_aside(name, continued)
        self.trainer, self.walk, self.rushing_to = trainer, None, None

    def draw(self, points: Array, labels: Indices) -> None:
        self._put_in(Trainer(redrawn(self.trainer, points, labels)), "drawing")
        self.play()

    def rewind(self, update: int) -> None:
        """To any update that the run has reached."""
        self.pause()
        self.walk = None
        self.trainer.seek(min(max(update, 0), self.trainer.furthest))

    def undo(self) -> None:
        self._swap(self.undoable, self.redoable)

    def redo(self) -> None:
        self._swap(self.redoable, self.undoable)

    def step_on(self, grain: Grain) -> None:
        if grain is Grain.EPOCH:
            goal = (self.rushing_to or self.trainer.progress.epoch) + 1
            self.play()
            self.rushing_to = goal if self.running else None
        else:
            self.pause()
            self.walk = walkthrough.step_on(self.trainer, self.walk, grain)

    def step_back(self, grain: Grain) -> None:
        self.pause()
        if grain is Grain.EPOCH:
            _, epoch, position, _ = self.trainer.progress
            self.trainer.seek_epoch(max(0, epoch if position else epoch - 1))
            self.walk = None
        else:
            self.walk = walkthrough.step_back(self.trainer, self.walk, grain)

    def go_to(self, stage: Stage) -> None:
        self.pause()
        walk = self.walk or walkthrough.begin(self.trainer, self.trainer.progress.updates)
        self.walk = walkthrough.move_to(self.trainer, walk, stage)

    def follow_row(self, number: int) -> None:
        """Any row of the data, in the batch or not. Looking at it changes nothing."""
        row = self.trainer.setup.dataset.find([number])
        self.pause()
        walk = self.walk or walkthrough.begin(self.trainer, self.trainer.progress.updates)
        self.walk = replace(walk, row=follow(walk.trace.before, row))

    def stop_stepping(self) -> None:
        self.walk = None

    def _hidden_layers(self) -> list[tuple[int, str]]:
        design = self.trainer.setup.design
        return list(zip(design.hidden, design.activation, strict=True))

    def _set_hidden_layers(self, layers: list[tuple[int, str]]) -> None:
        changes: dict[str, Any] = {"hidden": [size for size, _ in layers]}
        if len(self.trainer.settings.activation) > 1 and layers:
            changes["activation"] = [activation for _, activation in layers]
        self.change(changes)

    def _retrace(self) -> None:
        if self.walk:
            walk = walkthrough.begin(self.trainer, self.walk.origin, self.walk.row.part)
            self.walk = walkthrough.move_to(self.trainer, walk, self.walk.stage)

    def _set_aside(self, name: str, continued: bool) -> None:
        if not (continued and self.undoable and self.undoable[-1][0] == name):
            self.undoable.append((name, self.trainer))
        self.redoable.clear()
        # Many small changes must not push out a run that took time.
        while len(self.undoable) > UNDO_DEPTH or (len(self.undoable) > 2 and self._undo_bytes() > UNDO_BYTES):
            older = list(self.undoable)[:-2]
            self.undoable.remove(next((entry for entry in older if not entry[1].furthest), older[0]))

    def _undo_bytes(self) -> int:
        """Roughly: the data, which runs may share, and each run's states."""
        datasets = {trainer.setup.dataset for _, trainer in self.undoable}
        states = {
            id(state): state for _, trainer in self.undoable for state in trainer.checkpoints.sample(1024)
        }
        data = sum(dataset.train.x.nbytes + dataset.test.x.nbytes for dataset in datasets)
        return data + sum(5 * state.network.parameters.nbytes for state in states.values())

    def _swap(self, source: deque[tuple[str, Trainer]], other: deque[tuple[str, Trainer]]) -> None:
        if source:
            name, trainer = source.pop()
            other.append((name, self.trainer))
            walk, self.walk = self.walk, None
            is_same_moment = trainer.setup is self.trainer.setup and trainer.progress == self.trainer.progress
            self.trainer = trainer
            self.pause()
            if walk and is_same_moment:  # an edit made while stepping is undone in place
                self.walk = walk
                walkthrough.move_to(trainer, walk, INPUT)
                self._retrace()
