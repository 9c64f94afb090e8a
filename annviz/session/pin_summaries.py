"""How pinned runs are doing, as the table and the curves show it."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from time import perf_counter
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import asdict

from annviz.analysis.race import goal_loss, gradient_noise, reaching
from annviz.analysis.wording import in_words, marks
from annviz.core.arrays import Array
from annviz.experiment.settings import ABOUT
from annviz.session.pins import Pin, Pins
from annviz.training.evaluation import measure
from annviz.training.history import EPOCHS, LOSS, thin
from annviz.training.learner import Progress
from annviz.training.trainer import Trainer

HURRIED_SECONDS = 0.001  # of a frame, for renewing summaries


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
    pin: Pin  # only to tell whose summary this is
    made_from: Hashable  # all that it depends on, to tell whether it still holds
    made_at: float


@dataclass
class _Known:
    """The figures of one run that took time to work out."""

    noise: float
    reached: dict[float, list[float] | None] = field(default_factory=dict)  # by goal
    scored_at: Progress | None = None
    score: float = math.nan


_known: WeakKeyDictionary[Trainer, _Known] = WeakKeyDictionary()


def summarize_pins(
    pins: Pins, present: Trainer, earlier: Sequence[RunSummary] = (), is_hurried: bool = False
) -> tuple[list[RunSummary], float]:
    """Returns each pin's summary, and the loss that `reached` refers to.

    An earlier summary that still holds is used again. In a hurry only the oldest of the others are renewed.
    """
    trainers = [trainer for pin in pins for trainer in pin.trainers]
    if not trainers:
        return [], math.nan
    # Outside a comparison, the rival of a pinned run is the one on show.
    if not pins.compared and present.setup.dataset.problem is trainers[0].setup.dataset.problem:
        trainers.append(present)
    goal, keys = goal_loss(trainers), _differing_settings(pins, present)
    summaries = {summary.pin: summary for summary in earlier}
    deadline = perf_counter() + HURRIED_SECONDS if is_hurried else math.inf
    for pin in sorted(pins, key=lambda pin: summaries[pin].made_at if pin in summaries else 0):
        old = summaries.get(pin)
        made_from = (
            pin.number,
            pin.name,
            keys,
            goal,
            is_hurried,
            *((run.progress, run.diverged) for run in pin.trainers),
        )
        if old is None or (old.made_from != made_from and perf_counter() < deadline):
            summaries[pin] = _summary(pin, _label(pin, keys), goal, made_from, exactly=not is_hurried)
    return [summaries[pin] for pin in pins], goal


def score_name(pin_summaries: Sequence[RunSummary]) -> str:
    kinds = {each.is_accuracy for each in pin_summaries}
    if len(kinds) > 1:
        return "Score"
    return "Accuracy" if True in kinds else "R²"


def _differing_settings(pins: Pins, present: Trainer) -> tuple[str, ...]:
    """The first few settings in which runs that were pinned one by one differ from the run on show."""
    own = _in_effect(present)
    others = [_in_effect(pin.trainers[0]) for pin in pins if not pin.varied]
    keys = [key for key in ABOUT if key != "epochs" and any(other[key] != own[key] for other in others)]
    return tuple(keys[:3])


def _label(pin: Pin, differing: Sequence[str]) -> str:
    """Labels a pin by its name, by its settings, or else by its last edit or its moment."""
    run = pin.trainers[0]
    in_effect = _in_effect(run)
    values = {key: pin.varied.get(key) or in_effect[key] for key in pin.varied or differing}
    words = [in_words(key, value, run.learner.rows) for key, value in values.items()]
    last_edit = [f"{text} at {update:,}" for update, text in marks(run)[-1:]]
    return pin.name or ", ".join(words or last_edit) or f"as it was at update {run.progress.updates:,}"


def _summary(pin: Pin, label: str, goal: float, made_from: Hashable, exactly: bool) -> RunSummary:
    runs = pin.trainers
    known = [_brought_up_to_date(run) for run in runs]
    points = [
        each.reached.get(goal) or reaching(run, goal, exactly) for run, each in zip(runs, known, strict=True)
    ]
    if exactly:
        for each, point in zip(known, points, strict=True):
            each.reached[goal] = point
    reached = [point for point in points if point]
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
        pin=pin,
        made_from=made_from,
        made_at=perf_counter(),
    )


def _brought_up_to_date(run: Trainer) -> _Known:
    if run not in _known:
        _known[run] = _Known(gradient_noise(run))
    known, dataset = _known[run], run.setup.dataset
    if known.scored_at != run.progress:
        rows = dataset.test if len(dataset.test) else dataset.train
        known.score, known.scored_at = measure(run.setup, run.learner.network, rows).score, run.progress
    return known


def _in_effect(run: Trainer) -> dict[str, Any]:
    """The settings as they are in effect, so that auto and the value that it came to are no difference."""
    setup = run.setup
    worked_out = {"hidden": setup.design.hidden, "data": setup.dataset.problem.name}
    return asdict(run.settings) | run.learner.descent._asdict() | worked_out


def _band(runs: list[Trainer], name: str) -> Array:
    """One curve for several seeds, as far as the shortest goes: the mean, the lowest and the highest loss."""
    curves = [run.history[name].until(run.progress.updates) for run in runs]
    shortest = min(curves, key=lambda curve: curve[-1, EPOCHS] if len(curve) else 0)
    points = thin(shortest, 128)
    if not len(points):
        return np.empty((0, 7))
    losses = np.array([np.interp(points[:, EPOCHS], curve[:, EPOCHS], curve[:, LOSS]) for curve in curves])
    return np.column_stack([points[:, :LOSS], losses.mean(axis=0), losses.min(axis=0), losses.max(axis=0)])
