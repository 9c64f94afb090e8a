"""Runs that are kept beside the present one, to compare with."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from annviz.core.arrays import Array
from annviz.errors import InputError
from annviz.run.comparison import Entry, goal_loss, gradient_noise, reaching
from annviz.run.history import EPOCHS, LOSS, thin
from annviz.run.settings import ABOUT
from annviz.run.trainer import Trainer
from annviz.run.wording import in_words, marks

MOST_PINS = 24


@dataclass(eq=False)
class Pin:
    number: int  # also picks its colour
    trainers: list[Trainer]  # one for each seed
    varied: Mapping[str, Any] = field(default_factory=dict)  # set where it is part of a comparison
    name: str = ""  # given by the user
    is_chosen: bool = False  # pinned by the user, and not along the way
    noise: float | None = None
    reached: dict[tuple[Trainer, float], list[float] | None] = field(default_factory=dict)  # by run and goal


class Standing(NamedTuple):
    """A pin as the views need it. Figures are means over its seeds."""

    number: int
    label: str
    varied: Mapping[str, Any]
    curves: dict[
        str, Array
    ]  # "train" and "test": points, with the lowest and highest loss as two more columns
    diverged: int  # how many of its runs
    updates_per_epoch: int
    seconds_per_update: float
    noise: float
    reached: list[float] | None  # the point at which it reached the goal, if all of its runs did
    score: float
    is_accuracy: bool  # or else the score is R²


class Pins:
    def __init__(self) -> None:
        self.pins: list[Pin] = []
        self._scores: dict[Trainer, tuple[object, float]] = {}

    def __getitem__(self, number: int) -> Pin:
        pin = next((pin for pin in self.pins if pin.number == number), None)
        if pin is None:
            raise InputError("That run is no longer pinned.")
        return pin

    @property
    def compared(self) -> list[Trainer]:
        return [trainer for pin in self.pins if pin.varied for trainer in pin.trainers]

    def add(self, trainers: list[Trainer], varied: Mapping[str, Any] | None = None) -> Pin:
        if len(self.pins) >= MOST_PINS:
            raise InputError(f"At most {MOST_PINS} runs can be pinned. Remove some first.")
        self.pins.append(Pin(self._free_number(), trainers, varied or {}))
        return self.pins[-1]

    def put_back(self, pins: Sequence[Pin]) -> None:
        for pin in pins:
            pin.number = self._free_number(pin.number)
            self.pins.append(pin)

    def compare(self, entries: Sequence[Entry]) -> None:
        """In place of the last comparison, but for those of its runs that the user has named."""
        kept = [pin for pin in self.pins if pin.name or not pin.varied]
        if len(kept) + len(entries) > MOST_PINS:
            raise InputError(
                f"The window shows at most {MOST_PINS} runs. Compare fewer, or use annviz compare."
            )
        self.pins = kept
        for entry in entries:
            self.add(entry.trainers, entry.varied)

    def standings(self, present: Trainer) -> tuple[list[Standing], float]:
        """And the loss that `reached` refers to."""
        trainers = [trainer for pin in self.pins for trainer in pin.trainers]
        self._scores = {trainer: self._scores[trainer] for trainer in trainers if trainer in self._scores}
        if not trainers:
            return [], math.nan
        # Outside a comparison the rival of a pinned run is the one on show.
        rivals = [present] * (
            not self.compared and present.setup.dataset.problem is trainers[0].setup.dataset.problem
        )
        goal, labels = goal_loss(trainers + rivals), self._labels(present)
        return [self._standing(pin, label, goal) for pin, label in zip(self.pins, labels, strict=True)], goal

    def _free_number(self, least: int = 0) -> int:
        taken = {pin.number for pin in self.pins}
        return next(number for number in count(least) if number not in taken)

    def _labels(self, present: Trainer) -> list[str]:
        """Each names the settings that are not the same in all runs."""
        runs = [present, *(pin.trainers[0] for pin in self.pins if not pin.varied)]
        keys = [
            key
            for key in ABOUT
            if key != "epochs" and any(_value(run, key) != _value(present, key) for run in runs)
        ]
        labels = []
        for pin in self.pins:
            run = pin.trainers[0]
            words = [
                in_words(key, pin.varied.get(key) or _value(run, key), run.learner.rows)
                for key in pin.varied or keys[:3]
            ]
            edits = [f"{text} at {update:,}" for update, text in marks(run)[-1:]]
            labels.append(
                pin.name or ", ".join(words or edits) or f"as it was at update {run.progress.updates:,}"
            )
        return labels

    def _standing(self, pin: Pin, label: str, goal: float) -> Standing:
        runs = pin.trainers
        if pin.noise is None:
            pin.noise = fmean(map(gradient_noise, runs))
        pin.reached = {(run, goal): pin.reached.get((run, goal)) or reaching(run, goal) for run in runs}
        points = list(pin.reached.values())
        updates = sum(run.furthest for run in runs)
        return Standing(
            pin.number,
            label,
            pin.varied,
            {name: _band(runs, name) for name in ("train", "test")},
            sum(run.diverged for run in runs),
            runs[0].learner.updates_per_epoch,
            sum(run.working_seconds for run in runs) / updates if updates else math.nan,
            pin.noise,
            np.mean([each for each in points if each], axis=0).tolist() if all(points) else None,
            fmean(map(self._score, runs)),
            bool(runs[0].setup.dataset.problem.classes),
        )

    def _score(self, run: Trainer) -> float:
        """On the watched rows while it runs, and on all once it has ended."""
        if self._scores.get(run, (None,))[0] != (moment := (run.has_ended, run.progress.epoch // 5)):
            train, test = run.fits(whole=run.has_ended)
            self._scores[run] = (moment, (test if len(test.part) else train).score)
        return self._scores[run][1]


def score_name(standings: Sequence[Standing]) -> str:
    kinds = {each.is_accuracy for each in standings}
    return "Score" if len(kinds) > 1 else "Accuracy" if True in kinds else "R²"


def _value(run: Trainer, key: str) -> Any:
    """As it is in effect, so that auto and the value that it came to are no difference."""
    in_effect = run.learner.descent._asdict() | {
        "hidden": run.setup.design.hidden,
        "data": run.setup.dataset.problem.name,
    }
    return in_effect.get(key, getattr(run.settings, key))


def _band(runs: list[Trainer], name: str) -> Array:
    curves = [run.curves[name].until(run.progress.updates) for run in runs]
    points = thin(min(curves, key=lambda curve: curve[-1, EPOCHS] if len(curve) else 0), 128)
    if not len(points):
        return np.empty((0, 7))
    losses = np.array([np.interp(points[:, EPOCHS], curve[:, EPOCHS], curve[:, LOSS]) for curve in curves])
    return np.column_stack([points[:, :LOSS], losses.mean(axis=0), losses.min(axis=0), losses.max(axis=0)])
