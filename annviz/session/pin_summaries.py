"""How pinned runs are doing, as the table and the curves show it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from annviz.analysis.race import goal_loss, gradient_noise, reaching
from annviz.analysis.wording import in_words, marks
from annviz.core.arrays import Array
from annviz.experiment.settings import ABOUT
from annviz.session.pins import Pin, Pins
from annviz.training.evaluation import measure
from annviz.training.history import EPOCHS, LOSS, thin
from annviz.training.learner import Progress
from annviz.training.trainer import Trainer


class RunSummary(NamedTuple):
    """A pin as the views need it. Figures are means over its seeds."""

    number: int
    label: str
    varied: Mapping[str, Any]
    curves: dict[str, Array]  # "train" and "test": points, then the lowest and the highest loss
    diverged: int  # how many of its runs
    updates_per_epoch: int
    seconds_per_update: float
    noise: float
    reached: list[float] | None  # the point at which it reached the goal, if all of its runs did
    score: float
    is_accuracy: bool  # or else the score is R²


@dataclass
class _Known:
    """The figures of one run that took time to work out."""

    noise: float
    reached: dict[float, list[float]] = field(default_factory=dict)  # by goal
    scored_at: Progress | None = None
    score: float = math.nan


_known: WeakKeyDictionary[Trainer, _Known] = WeakKeyDictionary()


def summarize_pins(pins: Pins, present: Trainer) -> tuple[list[RunSummary], float]:
    """Returns each pin's summary, and the loss that `reached` refers to."""
    trainers = [trainer for pin in pins for trainer in pin.trainers]
    if not trainers:
        return [], math.nan
    # Outside a comparison, the rival of a pinned run is the one on show.
    if not pins.compared and present.setup.dataset.problem is trainers[0].setup.dataset.problem:
        trainers.append(present)
    goal = goal_loss(trainers)
    labels = _labels(pins, present)
    return [_summary(pin, label, goal) for pin, label in zip(pins, labels, strict=True)], goal


def score_name(pin_summaries: Sequence[RunSummary]) -> str:
    kinds = {each.is_accuracy for each in pin_summaries}
    if len(kinds) > 1:
        return "Score"
    return "Accuracy" if True in kinds else "R²"


def _labels(pins: Pins, present: Trainer) -> list[str]:
    """Labels each pin by its name, or by the settings that are not the same in all runs."""
    others = [pin.trainers[0] for pin in pins if not pin.varied]
    differing = [
        key
        for key in ABOUT
        if key != "epochs" and any(_value(run, key) != _value(present, key) for run in others)
    ]
    labels = []
    for pin in pins:
        run = pin.trainers[0]
        values = {key: pin.varied.get(key) or _value(run, key) for key in pin.varied or differing[:3]}
        words = [in_words(key, value, run.learner.rows) for key, value in values.items()]
        last_edit = [f"{text} at {update:,}" for update, text in marks(run)[-1:]]
        labels.append(
            pin.name or ", ".join(words or last_edit) or f"as it was at update {run.progress.updates:,}"
        )
    return labels


def _summary(pin: Pin, label: str, goal: float) -> RunSummary:
    runs = pin.trainers
    known = [_brought_up_to_date(run, goal) for run in runs]
    reached = [each.reached[goal] for each in known if goal in each.reached]
    updates = sum(run.history.furthest for run in runs)
    return RunSummary(
        number=pin.number,
        label=label,
        varied=pin.varied,
        curves={name: _band(runs, name) for name in ("train", "test")},
        diverged=sum(run.diverged for run in runs),
        updates_per_epoch=runs[0].learner.updates_per_epoch,
        seconds_per_update=sum(run.history.working_seconds for run in runs) / updates
        if updates
        else math.nan,
        noise=fmean(each.noise for each in known),
        reached=np.mean(reached, axis=0).tolist() if len(reached) == len(runs) else None,
        score=fmean(each.score for each in known),
        is_accuracy=bool(runs[0].setup.dataset.problem.classes),
    )


def _brought_up_to_date(run: Trainer, goal: float) -> _Known:
    if run not in _known:
        _known[run] = _Known(gradient_noise(run))
    known, dataset = _known[run], run.setup.dataset
    if goal not in known.reached and (point := reaching(run, goal)):
        known.reached[goal] = point
    if known.scored_at != run.progress:
        rows = dataset.test if len(dataset.test) else dataset.train
        known.score, known.scored_at = measure(run.setup, run.learner.network, rows).score, run.progress
    return known


def _value(run: Trainer, key: str) -> object:
    """A setting as it is in effect, so that auto and the value that it came to are no difference."""
    in_effect = run.learner.descent._asdict()
    in_effect |= {"hidden": run.setup.design.hidden, "data": run.setup.dataset.problem.name}
    return in_effect.get(key, getattr(run.settings, key))


def _band(runs: list[Trainer], name: str) -> Array:
    """One curve for several seeds, as far as the shortest goes: the mean, the lowest and the highest loss."""
    curves = [run.history[name].until(run.progress.updates) for run in runs]
    shortest = min(curves, key=lambda curve: curve[-1, EPOCHS] if len(curve) else 0)
    points = thin(shortest, 128)
    if not len(points):
        return np.empty((0, 7))
    losses = np.array([np.interp(points[:, EPOCHS], curve[:, EPOCHS], curve[:, LOSS]) for curve in curves])
    return np.column_stack([points[:, :LOSS], losses.mean(axis=0), losses.min(axis=0), losses.max(axis=0)])
