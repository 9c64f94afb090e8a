"""Trains a variant of a run on each fold, and scores it row by row on what was held back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple

import numpy as np
from msgspec import structs

from annviz.analysis.trials.folds import Folds
from annviz.analysis.trials.measures import Measure
from annviz.core.arrays import Array, Indices
from annviz.core.network import count_parameters
from annviz.data.dataset import Dataset
from annviz.data.encoding import ClassCode, Values
from annviz.errors import InputError
from annviz.experiment.changes import Changes, adapted
from annviz.experiment.descent import Descent, choose_descent
from annviz.experiment.inheritance import Inheritance
from annviz.experiment.settings import ABOUT, Settings
from annviz.experiment.setup import Setup, prepare
from annviz.experiment.source import is_typed
from annviz.progress import listening, report
from annviz.training.edits import Edit
from annviz.training.evaluation import measure
from annviz.training.sweep import Sweep
from annviz.training.trainer import Trainer

Marks = tuple[Array, Array]  # each held-back row's credit and squared error

AS_IT_IS = "This run"
ENOUGH_UPDATES = 1_000
TURN = 0.15  # seconds between two looks for variants that have ended


class Variant(NamedTuple):
    label: str
    fix: Changes  # the settings in which it differs from the run
    cause: str = ""  # a sentence on what was wrong with the run, if this turns out to help
    is_recipe: bool = False  # it changes several things at once


@dataclass(frozen=True, eq=False)
class Outcome:
    """How a variant did. Its arrays have a row for each split and a column for each row, NaN unless held back."""

    variant: Variant
    credit: Array  # each row's part in the score, whose mean is an accuracy, a balanced accuracy or an R²
    error: Array  # each row's squared error, which varies less by chance than an accuracy does
    diverged: bool = False

    @property
    def score(self) -> float:
        return float(np.nanmean(self.credit))

    def joined(self, other: "Outcome") -> "Outcome":
        """This outcome together with the same variant's on other splits."""
        credit, error = np.fmax(self.credit, other.credit), np.fmax(self.error, other.error)
        return Outcome(self.variant, credit, error, self.diverged or other.diverged)


class Entry(NamedTuple):
    variant: Variant
    trainers: dict[int, Trainer]  # by split


class Tester:
    """Tries variants of one run on the same folds."""

    def __init__(self, run: Trainer, folds: Folds, measure: Measure) -> None:
        self.run, self.folds, self._measure = run, folds, measure
        self._datasets: dict[int, Dataset] = {}  # the first of each split
        problem = folds.problem
        self._true = np.column_stack([target.values for target in problem.targets]).astype(float)
        self._weights = np.ones(len(problem.rows))
        if measure is Measure.LOG_R2:
            self._true = np.log(self._true)
        if measure is Measure.BALANCED_ACCURACY:
            classes = problem.targets[0].values.astype(int)
            counts = np.bincount(classes)
            self._weights = len(classes) / np.count_nonzero(counts) / counts[classes]

    def entries(self, variants: Sequence[Variant], splits: Sequence[int]) -> list[Entry]:
        """The runs of each variant that suits the data and differs from those before it."""
        entries: dict[Settings, Entry] = {}
        for variant in variants:
            try:
                settings = settings_with(self.run, variant.fix)
                labels = [entry.variant.label for entry in entries.values()]
                if settings not in entries and variant.label not in labels:
                    entries[settings] = Entry(variant, self._trainers(variant, splits))
            except InputError:
                if not variant.fix:
                    raise
        return list(entries.values())

    def outcomes(
        self, sweep: Sweep, entries: Sequence[Entry], shares: tuple[float, float]
    ) -> Iterator[Outcome]:
        """Trains the runs, and yields each variant's outcome as it ends. Progress goes from one share to the other."""
        waiting = list(entries)
        sweep.trainers = [trainer for entry in entries for trainer in entry.trainers.values()]
        work = [seconds_to_train(trainer) for trainer in sweep.trainers]
        while waiting:
            done = [
                1 if each.has_ended else each.learner.epochs_done / each.epochs for each in sweep.trainers
            ]
            report(shares[0] + (shares[1] - shares[0]) * float(np.dot(done, work)) / max(sum(work), 1e-9))
            with listening(None):
                sweep.advance(deadline=perf_counter() + TURN)
            for entry in [each for each in waiting if all(run.has_ended for run in each.trainers.values())]:
                waiting.remove(entry)
                yield self._outcome(*entry)

    def constant_answer(self) -> Outcome:
        """How the best answer that ignores the inputs does."""
        credit, error = np.full((2, len(self.folds.splits), len(self._true)), np.nan)
        for i, (train, held) in enumerate(self.folds.splits):
            credit[i, held], error[i, held] = self._constant_marks(train, held)
        return Outcome(Variant("A constant answer", {}), credit, error)

    def _trainers(self, variant: Variant, splits: Sequence[int]) -> dict[int, Trainer]:
        """Makes a run for each of those splits. It raises an InputError if the variant does not suit the data."""
        settings = settings_with(self.run, variant.fix)
        # Auto must come to what it would on all the rows, and float32 is quicker and tells the same.
        descent = choose_descent(settings, self.run.learner.rows)
        precision = "float32" if settings.precision == "auto" else settings.precision
        settings = structs.replace(settings, **self._for_the_sample(descent)._asdict(), precision=precision)
        trainers = {}
        for i in splits:
            own = settings
            if not self.folds.holds_back and variant.fix:  # only the seed can tell luck from a cure
                own = structs.replace(settings, seed=settings.seed + i)
            trainers[i] = Trainer(
                self._setup(own, i), self._edits(variant), checkpoint_bytes=0, is_recorded=False
            )
        return trainers

    def _for_the_sample(self, descent: Descent) -> Descent:
        """Gives a sample more epochs, or its few updates would make every run seem to end too soon."""
        rows = len(self.folds.problem.rows)
        updates = descent.epochs * math.ceil(len(self.folds.splits[0][0]) / descent.batch_size)
        factor = min(self.folds.rows_in_run / rows, ENOUGH_UPDATES / max(updates, 1))
        if factor <= 1 or descent.method == "batch":
            return descent
        return descent._replace(epochs=round(descent.epochs * factor), decay=descent.decay / factor)

    def _edits(self, variant: Variant) -> list[Edit]:
        """Weights that were set by hand stay, as in a restart, unless the variant makes a new network."""
        is_same_start = all(ABOUT[key].live for key in variant.fix)
        return self.run.starting_edits if is_same_start else []

    def _setup(self, settings: Settings, split: int) -> Setup:
        own, inherited = self.run.setup, None
        if settings.weights and not is_typed(settings) and settings.scale == own.settings.scale:
            inherited = Inheritance(own.dataset.inputs, own.dataset.outputs, own.scale, ())
        setup = prepare(
            settings, problem=self.folds.problem, inherited=inherited, split=self.folds.splits[split]
        )
        # Variants that encode the rows alike share them, which keeps their stack small.
        first = self._datasets.setdefault(split, setup.dataset)
        ours, theirs = setup.dataset.train, first.train
        is_alike = np.array_equal(ours.x, theirs.x) and np.array_equal(ours.y, theirs.y)
        return replace(setup, dataset=replace(setup.dataset, train=theirs)) if is_alike else setup

    def _outcome(self, variant: Variant, trainers: dict[int, Trainer]) -> Outcome:
        credit, error = np.full((2, len(self.folds.splits), len(self._true)), np.nan)
        diverged = False
        for i, trainer in trainers.items():
            train, held = self.folds.splits[i]
            with listening(None):
                fit = measure(trainer.setup, trainer.learner.network, trainer.setup.dataset.test)
            code = trainer.setup.dataset.outputs
            if trainer.diverged or not np.isfinite(fit.outputs).all():
                diverged, marks = True, self._constant_marks(train, held)
            elif isinstance(code, ClassCode):
                marks = self._class_marks(fit.predicted, code.scores(fit.outputs), held)
            else:
                marks = self._value_marks(self._tamed(fit.predicted, train), held)
            credit[i, held], error[i, held] = marks
        return Outcome(variant, credit, error, diverged)

    def _tamed(self, estimates: Array, train: Indices) -> Array:
        """Keeps estimates near the targets' range, since a wild one would hide every difference in its noise."""
        low, high = self._true[train].min(axis=0), self._true[train].max(axis=0)
        if self._measure is Measure.LOG_R2:
            return np.log(np.clip(estimates, np.exp(low), np.exp(high)))
        reach = np.where(high > low, high - low, math.inf)
        return np.clip(estimates, low - reach, high + reach)

    def _constant_marks(self, train: Indices, held: Indices) -> Marks:
        if classes := self.folds.problem.classes:
            shares = np.bincount(self._true[train, 0].astype(int), minlength=len(classes)) / len(train)
            return self._class_marks(np.full(len(held), shares.argmax()), shares[np.newaxis], held)
        return self._value_marks(self._true[train].mean(axis=0), held)

    def _class_marks(self, predicted: Values, shares: Array, held: Indices) -> Marks:
        true, weights = self._true[held, 0].astype(int), self._weights[held]
        right_shares = np.eye(shares.shape[1])[true]
        return weights * (predicted == true), weights * ((shares - right_shares) ** 2).sum(axis=1)

    def _value_marks(self, estimates: Array, held: Indices) -> Marks:
        variance = self._true.var(axis=0)
        error = ((estimates - self._true[held]) ** 2 / np.where(variance > 0, variance, 1)).mean(axis=1)
        return 1 - error, error


def settings_with(run: Trainer, fix: Changes) -> Settings:
    """The settings that a restart with that fix would have."""
    return adapted(run.chosen, {"epochs": run.settings.epochs, **fix})


def seconds_to_train(trainer: Trainer) -> float:
    """An estimate from a run's shape alone, so that what is planned by it does not depend on the machine."""
    learner = trainer.learner
    return (
        trainer.epochs
        * learner.updates_per_epoch
        * seconds_per_update(learner.network.sizes, learner.descent.batch_size)
    )


def seconds_per_update(sizes: Sequence[int], batch_size: int) -> float:
    """One run's share of an update in a small stack, on a slow machine."""
    calls, parameters = 4e-6 * len(sizes), count_parameters(sizes)
    return calls + 2e-9 * parameters + batch_size * (1.5e-10 * parameters + 1e-8 * sum(sizes))
