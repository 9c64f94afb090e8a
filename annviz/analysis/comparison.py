"""Runs that differ in some settings, from the same data and the same starting weights."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from time import perf_counter
from typing import Any

import numpy as np

from annviz.core.methods import METHODS
from annviz.core.rules import RULES
from annviz.errors import InputError
from annviz.experiment.changes import adapted, checked, known_key
from annviz.experiment.settings import ABOUT
from annviz.experiment.setup import Setup, prepare_after
from annviz.stepping.trace import follow
from annviz.training.history import LOSS, UPDATES
from annviz.training.points import point
from annviz.training.trainer import FOREVER, Trainer

MOST_RUNS = 200
LOOKS = 32  # at the loss, in each pass of narrowing down when it reached a goal
MOST_BYTES = 4 * 2**30
Varied = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Race:
    label: str
    varied: Varied
    common: Mapping[str, Any]


RACES = {
    "methods": Race("Batch, stochastic and mini-batch", {"method": list(METHODS)}, {}),
    # Each at the step size that suits it: no one size is fair to all.
    "rules": Race("The update rules", {"optimizer": list(RULES)}, {"step_size": None}),
    "steps": Race("Step sizes from 0.001 to 10", {"step_size": [0.001, 0.01, 0.1, 1, 10]}, {}),
}


@dataclass(frozen=True, eq=False)
class Entry:
    varied: Mapping[str, Any]
    trainers: list[Trainer]  # one for each seed


def read_varied(text: str) -> dict[str, list[Any]]:
    """From KEY=A,B,C. Values that are lists themselves are parted by semicolons, or written like 8-4."""
    name, _, values = text.partition("=")
    key = known_key(name.strip().replace("-", "_"))
    if ABOUT[key].nested or not values.strip():
        raise InputError(
            f"What to vary is written as KEY=A,B,C, such as optimizer=plain,adam, and not '{text}'."
        )
    words = values.split(";" if ";" in values else ",")
    if key == "hidden":
        words = [word.replace("-", ",").replace("x", ",") for word in words]
    return {key: list(dict.fromkeys(checked(key, word.strip()) for word in words))}


def entries(
    base: Trainer, varied: Varied, seeds: int = 1, common: Mapping[str, Any] | None = None
) -> list[Entry]:
    """Every combination of the values, each as the run would be if it were made alone."""
    count = seeds * math.prod(map(len, varied.values()))
    if not 1 <= count <= MOST_RUNS:
        raise InputError(f"A comparison has from 1 to {MOST_RUNS} runs, and this one has {count:,}.")
    if seeds > 1 and "seed" in varied:
        raise InputError("Either vary the seed or ask for several seeds, but not both.")
    if "method" in varied and base.settings.optimizer == "auto":  # or mini-batches alone might get Adam
        common = {"optimizer": "plain", **(common or {})}
    by_seed: dict[int, Setup] = {base.settings.seed: base.setup}  # so that runs of one seed share their data
    made = []
    for values in product(*varied.values()):
        changes, trainers = dict(zip(varied, values, strict=True)), []
        for offset in range(seeds):
            seed = {"seed": base.settings.seed + offset} if offset else {}
            settings = adapted(base.chosen, {**(common or {}), **changes, **seed})
            setup = prepare_after(by_seed.get(settings.seed, base.setup), settings)
            by_seed.setdefault(settings.seed, setup)
            is_same_start = np.array_equal(setup.start.parameters, base.setup.start.parameters)
            trainers.append(Trainer(setup, base.starting_edits if is_same_start else ()))
            _check_memory([*by_seed.values(), setup], count)
        made.append(Entry(changes, trainers))
    return made


def advance_together(trainers: Iterable[Trainer], epoch: int = FOREVER, deadline: float = math.inf) -> bool:
    """Trains whichever is furthest behind, up to that epoch. Returns whether all have ended."""
    going = [trainer for trainer in trainers if not trainer.has_ended]
    while due := [each for each in going if each.progress.epoch < epoch and not each.has_ended]:
        last = min(due, key=lambda trainer: trainer.learner.epochs_done)
        last.advance(epoch=last.progress.epoch + 1, deadline=deadline)
        if perf_counter() >= deadline:
            break
    return all(trainer.has_ended for trainer in going)


def gradient_noise(trainer: Trainer) -> float:
    """At the starting weights: how far a batch's gradient typically is from the whole one, in lengths of that."""
    start = trainer.checkpoints.latest(lambda state: False)
    rows, size = start.rows, trainer.learner.descent.batch_size
    flow = follow(start, trainer.watched[0].sample(500))
    pairs = [
        (delta, np.column_stack([h, np.ones(len(h), h.dtype)]))
        for delta, h in zip(flow.delta[1:], flow.h, strict=False)
    ]
    with np.errstate(all="ignore"):
        # A row's gradient is δ hᵀ, so its squared length is that of δ times that of h.
        each = sum(((delta**2).sum(axis=1) * (h**2).sum(axis=1)).mean() for delta, h in pairs)
        whole = sum(((delta.T @ h / len(h)) ** 2).sum() for delta, h in pairs)
        unseen = (
            1
            if trainer.settings.method == "stochastic" and trainer.learner.descent.shuffle
            else (rows - size) / max(rows - 1, 1)
        )
        return float(np.sqrt(max(each - whole, 0) / size * unseen / whole))


def goal_loss(trainers: Sequence[Trainer]) -> float:
    """A round loss to race to: halfway, in ratio, from the start to the lowest that any run reached."""
    losses = np.concatenate([trainer.curves["train"].points[:, LOSS] for trainer in trainers])
    lowest = float(np.min(losses, where=losses > 0, initial=1e300))
    return float(f"{math.sqrt(max(min(trainers[0].initial_loss, 1e300), lowest)) * math.sqrt(lowest):.1g}")


def reaching(trainer: Trainer, loss: float) -> list[float] | None:
    """The point at which the training curve first comes down to that loss, found to the update by a replay."""
    points = trainer.curves["train"].until(trainer.progress.updates)
    if not len(hits := np.flatnonzero(points[:, LOSS] <= loss)):
        return None
    found, above = points[hits[0]], int(points[max(hits[0] - 1, 0), UPDATES])
    replay = trainer.copy()
    while (gap := int(found[UPDATES]) - above) > 1:
        replay.seek(above)
        for update in range(above + (stride := math.ceil(gap / LOOKS)), above + gap, stride):
            replay.advance(stride)
            if (now := replay.fits()[0].loss) <= loss:
                found = point(replay.learner, replay.seconds, now)[0]
                break
            above = update
    return [float(value) for value in found]


def _check_memory(setups: list[Setup], runs: int) -> None:
    data = sum(each.train.x.nbytes + each.test.x.nbytes for each in {setup.dataset for setup in setups})
    if data + runs * 40 * setups[-1].start.parameters.nbytes > MOST_BYTES:
        raise InputError(
            f"These {runs} runs would pass the limit of {MOST_BYTES // 2**30} GB. Compare fewer."
        )
