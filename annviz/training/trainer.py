"""A run. Its weights are a pure function of the setup and the edits, however it is paced, paused or rewound."""

import math
from collections.abc import Callable, Iterable
from copy import copy
from time import perf_counter
from typing import Self

import numpy as np
from msgspec.structs import replace

from annviz.core.arrays import Array
from annviz.experiment.descent import choose_descent
from annviz.experiment.settings import Settings, differences
from annviz.experiment.setup import Setup
from annviz.progress import report
from annviz.training.blas import one_thread
from annviz.training.checkpoints import Checkpoints
from annviz.training.evaluation import Fit, measure
from annviz.training.history import EPOCHS, LOSS, SECONDS, UPDATES, Curve
from annviz.training.learner import Edit, Learner, Progress
from annviz.training.points import batch_points, flow_point, point

FOREVER = 2**62
EXPLOSION = 1e9  # a loss this many times the starting one has diverged, though floats could count on


class Trainer:
    """The command line, the Python API and the window's thread all drive this one."""

    def __init__(self, setup: Setup, edits: Iterable[Edit] = ()) -> None:
        self.setup = setup
        self.edits = tuple(edits)
        self.learner = Learner(setup)
        self.checkpoints = Checkpoints(self.learner.copy())
        self.curves = {name: Curve() for name in ("train", "test", "validation", "batch")}
        self.curves["flow"] = Curve(2 * len(setup.start.matrices))
        self.seconds = self.working_seconds = 0.0  # the latter without drawing and waiting
        self.best_update: int | None = None  # where patience has sent the run back to
        self.diverged_with: Settings | None = None
        self._update_time = 1e9  # in seconds, as last measured: how many updates fit before a deadline
        self.furthest = 0  # updates up to here are in the curves already
        # Large data is followed on a fixed sample of its rows, so that the curves cost little.
        most = min(max(10**8 // len(setup.start.parameters), 500), 2_000)
        self.watched = (setup.dataset.train.sample(most), setup.dataset.test.sample(most))
        self._record_fits(self.fits())
        self._make_edits()

    @property
    def settings(self) -> Settings:
        return self.learner.settings

    @property
    def epochs(self) -> int:
        """The epoch at which training ends."""
        return self.learner.descent.epochs

    @property
    def chosen(self) -> Settings:
        """The settings without the epochs that training on has added: those to start again with."""
        epochs, settings = self.setup.settings.epochs, self.setup.settings
        for edit in self.edits[: self.learner.edits_made]:
            if edit.settings:
                epochs = (
                    epochs
                    if edit.carries_on or edit.settings.epochs == settings.epochs
                    else edit.settings.epochs
                )
                settings = edit.settings
        return replace(self.settings, epochs=epochs)

    @property
    def diverged(self) -> bool:
        return self.diverged_with is not None

    @property
    def progress(self) -> Progress:
        return self.learner.progress

    @property
    def finished(self) -> bool:
        return self.progress.epoch >= self.epochs or self.stopped_early

    @property
    def has_ended(self) -> bool:
        return self.finished or self.diverged

    @property
    def starting_edits(self) -> list[Edit]:
        """Weights that were set by hand before the first update, and so belong to the start."""
        return [edit for edit in self.edits if edit.update == 0 and edit.parameter]

    @property
    def stopped_early(self) -> bool:
        return self.progress.updates == self.best_update

    def fits(self, whole: bool = False, between_blocks: Callable[[], None] = lambda: None) -> tuple[Fit, Fit]:
        """For the training and the test rows: the watched ones, or the whole sets."""
        parts = (self.setup.dataset.train, self.setup.dataset.test) if whole else self.watched
        train, test = (measure(self.setup, self.learner.backprop, part, between_blocks) for part in parts)
        return train, test

    def advance(self, updates: int = FOREVER, epoch: int = FOREVER, deadline: float = math.inf) -> None:
        """Trains for that many updates, until that epoch, past the deadline, or until it diverges or stops early."""
        if self.best_update is None:
            self._go(self.progress.updates + updates, epoch, deadline)
        elif self.progress.updates <= self.best_update:
            self._go(min(self.progress.updates + updates, self.best_update), epoch, deadline)
        else:  # among the updates that were taken back
            self._go(min(self.progress.updates + updates, self.furthest), epoch, deadline)
        if self.best_update is not None and self.progress.updates == self.furthest:
            self.seek(self.best_update)

    def seek(self, update: int, roughly: bool = False) -> None:
        """Goes to the state after that many updates; `roughly` stops short of it rather than take long."""
        twin = copy(self)  # so that cancelling leaves the run where it was
        twin._restore(lambda state: state.progress.updates <= update)
        first = twin.progress.updates
        while twin.progress.updates < update and not twin.diverged:
            twin._go(update, FOREVER, perf_counter() + 0.03)
            if roughly:
                break
            report((twin.progress.updates - first) / (update - first))
        vars(self).update(vars(twin))

    def seek_epoch(self, epoch: int) -> None:
        self._restore(lambda state: state.epochs_done <= epoch)
        self._go(self.furthest, epoch, math.inf)

    @one_thread
    def _go(self, goal: int, epoch: int, deadline: float) -> None:
        stop = self.best_update
        with np.errstate(all="ignore"):
            while self.progress.updates < goal and self.progress.epoch < epoch and not self.diverged:
                began, before = perf_counter(), self.progress.updates
                edits = self.learner.edits_made
                self._stretch(int(min(goal - before, max(1, (deadline - began) / self._update_time))))
                if self.learner.edits_made == edits:
                    self._update_time = (perf_counter() - began) / max(1, self.progress.updates - before)
                if perf_counter() >= deadline - 0.001 or self.best_update != stop:
                    break

    def edit(self, settings: Settings | None = None, parameter: tuple[int, float] | None = None) -> None:
        """Changes the run from here on. Whatever lay ahead, after a rewind, is no longer its future."""
        keys = differences(self.settings, settings or self.settings).keys()
        self._add(Edit(self.progress.updates, settings, parameter))
        # A new setting cannot mend weights that have exploded already.
        if (
            self.diverged_with
            and (parameter or keys - {"epochs"})
            and self.fits()[0].loss <= 100 * self._usual_loss
        ):
            self.diverged_with = None

    def carry_on(self) -> None:
        """After the last epoch, adds as many again. After an early stop, goes on without patience."""
        if self.finished:
            self._add(
                Edit(self.progress.updates, self._extended(), carries_on=True, overrules=self.stopped_early)
            )

    def next_learner(self) -> Learner:
        """The state that will make the next update, after the last epoch too: a schedule may depend on it."""
        if not self.finished:
            return self.learner
        learner = self.learner.copy()
        learner.apply(Edit(self.progress.updates, self._extended()))
        return learner

    def resume(
        self, states: list[Learner], curves: dict[str, Array], seconds: float, furthest: int, diverged: bool
    ) -> None:
        """Takes up a saved run at the last of those states."""
        *earlier, self.learner = states
        for state in earlier:
            self.checkpoints.add(state)
        for name, points in curves.items():
            self.curves[name] = self.curves[name].cut(-1)
            self.curves[name].add(points)
        self.seconds, self.working_seconds, self.furthest = seconds, seconds, furthest
        self.diverged_with = self.settings if diverged else None

    def copy(self) -> Self:
        twin = copy(self)
        twin.learner = self.learner.copy()
        twin._cut(self.furthest)
        return twin

    def _extended(self) -> Settings:
        again = replace(self.settings, epochs=self.chosen.epochs or None)
        more = choose_descent(again, self.learner.rows).epochs
        return replace(self.settings, epochs=self.progress.epoch + more)

    @property
    def _usual_loss(self) -> float:
        return max(1.0, self.initial_loss)

    def _add(self, edit: Edit) -> None:
        self.edits = (*self.edits[: self.learner.edits_made], edit)
        self._cut(edit.update)
        self.best_update = None
        self._make_edits()

    def _cut(self, update: int) -> None:
        self.checkpoints = self.checkpoints.cut(update)
        self.curves = {name: curve.cut(update) for name, curve in self.curves.items()}
        self.furthest = update

    def _restore(self, fits: Callable[[Learner], bool]) -> None:
        self.learner = self.checkpoints.latest(fits).copy()
        self.diverged_with = None
        self._make_edits()
        self._recall_seconds()

    def _make_edits(self) -> None:
        for edit in self.edits[self.learner.edits_made :]:
            if edit.update > self.progress.updates:
                break
            self.learner.apply(edit)
            self._update_time = 1e9
            if edit.parameter and edit.update == self.furthest:
                self._measure_again()

    def _measure_again(self) -> None:
        """A weight that is set by hand changes the losses at this update."""
        for name in ("train", "test", "validation"):
            self.curves[name] = self.curves[name].cut(self.progress.updates - 1)
        self._record_fits(self.fits())

    def _stretch(self, most: int) -> None:
        """A few updates in one go. Checking and recording them together keeps each one cheap."""
        began, before = perf_counter(), self.learner.copy()
        now = before.progress.updates
        is_replay = now < self.furthest
        stops = [now + most, self.furthest if is_replay else self._next_measurement()]
        stops += [edit.update for edit in self.edits[before.edits_made : before.edits_made + 1]]
        losses = self.learner.descend(min(stops) - now)
        if is_replay:
            self._recall_seconds()
        else:
            fits = self.fits() if self.progress.updates == stops[1] or not self.progress.position else None
            if self._has_exploded(losses, fits):
                self._find_last_good_update(before, len(losses))
                return
            earlier, self.seconds = self.seconds, self.seconds + perf_counter() - began
            self.working_seconds += self.seconds - earlier
            self.curves["batch"].add(batch_points(before, self.learner, (earlier, self.seconds), losses))
            if fits:
                self._record_fits(fits)
                self.curves["flow"].add(flow_point(self.learner, self.seconds))
            self.furthest = self.progress.updates
        self.checkpoints.add(before)
        self._make_edits()
        if len(self.setup.dataset.validation) and not (is_replay or self.progress.position):
            self._check_patience()

    def _next_measurement(self) -> int:
        """Besides each epoch's end: often at first, when the loss falls fast, and now and then in a long epoch."""
        now = self.progress.updates
        every = math.ceil(24 * len(self.watched[0]) / self.learner.descent.batch_size)
        within_epoch = (
            (now // every + 1) * every if self.learner.rows > 24 * len(self.watched[0]) else FOREVER
        )
        return min(1 << now.bit_length(), within_epoch)

    def _has_exploded(self, losses: Array, fits: tuple[Fit, Fit] | None) -> bool:
        ceiling = min(1e300, EXPLOSION * self._usual_loss)
        is_tame = losses.max() <= ceiling and (fits is None or fits[0].loss <= ceiling)  # NaN is not
        return not (is_tame and self.learner.optimizer.is_finite())

    def _find_last_good_update(self, before: Learner, count: int) -> None:
        self.learner = before
        self.diverged_with = self.settings if count == 1 else None
        for _ in range(count):
            if not self.diverged:
                self._stretch(1)

    def _record_fits(self, fits: tuple[Fit, Fit]) -> None:
        if not self.progress.updates:
            self.initial_loss = fits[0].loss
        for name, fit in zip(("train", "test"), fits, strict=True):
            if len(fit.part):
                self.curves[name].add(point(self.learner, self.seconds, fit.loss))
        if len(self.setup.dataset.validation) and self.progress.epoch and not self.progress.position:
            loss = measure(self.setup, self.learner.backprop, self.setup.dataset.validation).loss
            self.curves["validation"].add(point(self.learner, self.seconds, loss))

    def _check_patience(self) -> None:
        """At an epoch's end. An edit here or later shows that the user has chosen to go on."""
        points = self.curves["validation"].points
        best = points[np.nan_to_num(points[:, LOSS], nan=np.inf).argmin()]
        is_overruled = any(edit.overrules or edit.update >= self.progress.updates for edit in self.edits)
        if self.progress.epoch - best[EPOCHS] >= (self.settings.patience or FOREVER) and not is_overruled:
            self.best_update = int(best[UPDATES])

    def _recall_seconds(self) -> None:
        """A replay takes the time that it took at first."""
        points = self.curves["batch"].points
        if len(points):
            self.seconds = float(
                np.interp(self.progress.updates, points[:, UPDATES], points[:, SECONDS], left=0)
            )
