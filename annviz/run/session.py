"""Everything that a user can do to a run, in the order that they do it. The window's thread owns one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from annviz.core.arrays import Array, Indices
from annviz.errors import InputError
from annviz.run import walkthrough
from annviz.run.changes import adapted, read_number
from annviz.run.comparison import RACES, Varied, advance_together, entries
from annviz.run.drawing import redrawn
from annviz.run.lesson import Course, Lesson
from annviz.run.pins import Pin, Pins
from annviz.run.settings import ABOUT, differences
from annviz.run.setup import prepare_after
from annviz.run.spots import Spot
from annviz.run.stages import INPUT, UPDATE, Grain, Stage, layer_stages
from annviz.run.trace import follow
from annviz.run.trainer import FOREVER, Trainer
from annviz.run.undo import UndoStack
from annviz.run.walkthrough import Walk

RACE_UPDATES = 1_500  # a comparison takes as long to watch as this many updates do
BRANCH = 5  # updates ahead that make a future worth pinning, where stepping back has left one


class Session:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.running = self.is_scrubbing = False
        self.rushing_to: int | None = None  # an epoch to reach flat out, and to pause at
        self.walk: Walk | None = None
        self.undo_stack = UndoStack()
        self.pins = Pins()
        self.course: Course | None = None
        self._race: float | None = None  # the share of its epochs that a comparison may have done by now

    # Training

    @property
    def is_comparing(self) -> bool:
        return self._race is not None

    def play(self) -> None:
        if self.is_comparing:
            self.running = True
        elif not self.trainer.diverged:
            self.trainer.carry_on()
            self.running, self.walk = True, None

    def pause(self) -> None:
        self.running, self.rushing_to, self.is_scrubbing = False, None, False

    def train(self, updates: int = FOREVER, deadline: float = math.inf) -> None:
        """The comparison, while there is one, and otherwise the run."""
        trainer = self.trainer
        if self._race is not None:
            self._race += updates / RACE_UPDATES
            runs = self.pins.compared
            epoch = math.ceil(min(self._race, 1) * max((run.settings.epochs for run in runs), default=0))
            if advance_together(runs, epoch, deadline):
                self._race = None
                self.pause()
            return
        trainer.advance(updates, min(self.rushing_to or FOREVER, trainer.settings.epochs), deadline)
        if (
            trainer.diverged
            or trainer.stopped_early
            or trainer.progress.epoch >= (self.rushing_to or trainer.settings.epochs)
        ):
            self.pause()
        elif self.rushing_to:
            trainer.carry_on()

    def rewind(self, update: int, roughly: bool = False) -> None:
        """To any update that the run has reached; `roughly` to a nearby one, if that is much quicker."""
        self.pause()
        self.walk, self.is_scrubbing = None, roughly
        self.trainer.seek(min(max(update, 0), self.trainer.furthest), roughly)

    # Changing

    def change(self, changes: Mapping[str, Any], continued: bool = False, restart: bool = False) -> None:
        """Live settings edit the run and others replace it. `continued` joins the last change, as in a drag."""
        old = self.trainer
        keys = differences(old.settings, adapted(old.settings, changes))
        if not keys and not restart:
            return
        if self.course and (fixed := self.course.lesson.fixed & keys.keys() & changes.keys()):
            raise InputError(
                f"This lesson keeps the {ABOUT[fixed.pop()].label.lower()} fixed. Close it to change that."
            )
        name = next((ABOUT[key].label.lower() for key in changes if key in keys), "restart")
        is_live = all(ABOUT[key].live for key in keys)
        if restart or not is_live:
            typed = old.starting_edits if is_live else ()
            self._put_in(
                Trainer(prepare_after(old.setup, adapted(old.chosen, changes)), typed), name, continued
            )
            return
        self._branch(name, continued)
        if self.walk:  # the change belongs before the update on show, even if that has been made
            walkthrough.move_to(self.trainer, self.walk, INPUT)
        self.trainer.edit(adapted(self.trainer.settings, changes))
        self._retrace()

    def set_parameter(self, spot: Spot, value: float | str, continued: bool = False) -> None:
        try:
            number = read_number(str(value))
        except ValueError:
            number = math.nan
        if not abs(number) <= 1e30:
            raise InputError(f"A weight or bias must be a number between −1e30 and 1e30, not '{value}'.")
        sizes = self.trainer.setup.design.sizes
        if spot.exists_in(sizes):
            self._branch("edit of a weight", continued)
            self.trainer.edit(parameter=(spot.position(sizes), number))
            if self.walk and self.walk.stage != UPDATE:  # by then the weights on show are the new ones
                self._retrace()

    def restart(self) -> None:
        self.change({}, restart=True)

    def new_seed(self) -> None:
        self.change({"seed": self.trainer.settings.seed + 1})

    def draw(self, points: Array, labels: Indices) -> None:
        self.course = None
        self._put_in(Trainer(redrawn(self.trainer, points, labels)), "drawing")
        self.play()

    def open(self, trainer: Trainer, lesson: Lesson | None = None) -> None:
        self.pause()
        # A lesson starts with a clear plot, but for runs that the user chose to keep.
        strays = [pin for pin in self.pins.pins if lesson and not (pin.is_chosen or pin.name)]
        self._put_in(trainer, "opening", unpinned=strays)
        self.course = Course(lesson) if lesson else None

    def undo(self, is_undo: bool = True) -> None:
        old, walk = self.trainer, self.walk
        if not (kept := self.undo_stack.swap(old, is_undo)):
            return
        self.trainer = kept.trainer
        self.pins.put_back(kept.unpinned) if is_undo else self._remove(kept.unpinned)
        if self.trainer is not old:
            self.pause()
            # An edit that was made while stepping is undone in place.
            self.walk = (
                walk if self.trainer.setup is old.setup and self.trainer.progress == old.progress else None
            )
            if self.walk:
                walkthrough.move_to(self.trainer, self.walk, INPUT)
                self._retrace()

    def redo(self) -> None:
        self.undo(is_undo=False)

    # Comparing

    def pin(self) -> None:
        self.pins.add([self.trainer.copy()]).is_chosen = True

    def unpin(self, number: int | None = None) -> None:
        """One, or all."""
        if pins := [pin for pin in self.pins.pins if number in (None, pin.number)]:
            self.undo_stack.set_aside("removal of pinned runs", self.trainer, unpinned=pins)
            self._remove(pins)

    def rename(self, number: int, name: str) -> None:
        self.pins[number].name = name.strip()

    def reopen(self, number: int) -> None:
        self.pause()
        self._put_in(self.pins[number].trainers[0].copy(), "reopening")

    def try_fix(self, fix: Mapping[str, Any]) -> None:
        """As a branch from the start, beside the run that it is to mend."""
        old = self.trainer
        self.change(fix, restart=True)
        self.pins.add([old.copy()])
        self.play()

    def compare(self, varied: Varied, seeds: int = 1, common: Mapping[str, Any] | None = None) -> None:
        self.pins.compare(entries(self.trainer, varied, seeds, common))
        self._race, self.running, self.rushing_to, self.walk = 0.0, True, None, None

    def race(self, name: str) -> None:
        self.compare(RACES[name].varied, common=RACES[name].common)

    # Stepping

    def step_on(self, grain: Grain) -> None:
        if grain is Grain.EPOCH:
            goal, self._race = (self.rushing_to or self.trainer.progress.epoch) + 1, None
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
        if stage.whole in layer_stages(self.trainer.setup.design.sizes):
            self.walk = walkthrough.move_to(self.trainer, self._walking(), stage)

    def follow_row(self, number: int) -> None:
        """Any row of the data, in the batch or not. Looking at it changes nothing."""
        row = self.trainer.setup.dataset.find([number])
        walk = self._walking()
        self.walk = replace(walk, row=follow(walk.trace.before, row))

    def stop_stepping(self) -> None:
        self.walk = None

    # Lessons

    def turn_page(self, by: int) -> None:
        self.course = self.course and self.course.turned(by)

    def close_lesson(self) -> None:
        self.course = None

    def show_me(self) -> None:
        course, self.course = self.course, None  # a lesson's locks are for the student
        try:
            if course and (shown := course.step.show_me):
                self.change(shown.settings, restart=shown.run == "restart")
                if shown.run:
                    self.race(shown.run) if shown.run in RACES else self.play()
                for stage in layer_stages(self.trainer.setup.design.sizes):
                    if stage.label == shown.stage:
                        self.go_to(stage)
        finally:
            self.course = course

    def _walking(self) -> Walk:
        self.pause()
        return self.walk or walkthrough.begin(self.trainer, self.trainer.progress.updates)

    def _retrace(self) -> None:
        if self.walk:
            walk = walkthrough.begin(self.trainer, self.walk.origin, self.walk.row.part)
            self.walk = walkthrough.move_to(self.trainer, walk, self.walk.stage)

    def _remove(self, pins: Sequence[Pin]) -> None:
        self.pins.pins = [pin for pin in self.pins.pins if pin not in pins]
        if self.is_comparing and not self.pins.compared:
            self._race = None
            self.pause()

    def _put_in(
        self, trainer: Trainer, name: str, continued: bool = False, unpinned: Sequence[Pin] = ()
    ) -> None:
        self.undo_stack.set_aside(name, self.trainer, continued, unpinned)
        self._remove(unpinned)
        if self.is_comparing:  # Space is for the new run now
            self.pause()
        self.trainer, self.walk, self.rushing_to, self._race = trainer, None, None, None

    def _branch(self, name: str, continued: bool) -> None:
        """Before an edit. After a rewind, what lay ahead stays in sight as a pin."""
        old = self.trainer
        if old.furthest > old.progress.updates + BRANCH:
            future = old.copy()
            future.seek(old.furthest)
            self.pins.add([future])
        self.undo_stack.set_aside(name, old, continued)
        self.trainer = old.copy()
