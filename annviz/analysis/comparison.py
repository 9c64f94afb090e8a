"""Runs that differ in some settings, from the same data and the same starting weights."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np

from annviz.analysis.race import goal_loss, gradient_noise, reaching
from annviz.analysis.summary import finite, summarize
from annviz.core.methods import METHODS
from annviz.core.rules import RULES
from annviz.errors import InputError
from annviz.experiment.changes import adapted, checked, known_key
from annviz.experiment.settings import ABOUT
from annviz.experiment.setup import Setup, prepare_after
from annviz.progress import report
from annviz.training.checkpoints import BUDGET
from annviz.training.history import AXES
from annviz.training.trainer import Trainer

MOST_RUNS = 1_000
CHECKPOINT_BYTES = 2**30  # for all runs together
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

    @property
    def shown(self) -> dict[str, Any]:
        """The varied values as users write them, with a lone activation as a word."""
        shown = dict(self.varied)
        if len(shown.get("activation") or ()) == 1:
            shown["activation"] = shown["activation"][0]
        return shown


def read_varied(text: str) -> dict[str, list[Any]]:
    """Reads KEY=A,B,C. Values that are lists themselves are parted by semicolons, or written like 8-4."""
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


def checked_varied(varied: object) -> dict[str, list[Any]]:
    """Checks a mapping from settings to their values, as Python's users give it."""
    if not isinstance(varied, Mapping) or not varied:
        raise InputError("vary must map settings to their values, as in {'optimizer': ['plain', 'adam']}.")
    result = {}
    for name, values in varied.items():
        key = known_key(str(name))
        if key in result:
            raise InputError(f"{key} is varied twice.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"The values of {key} in vary must be a list, not {values!r}.")
        result[key] = list(dict.fromkeys(checked(key, value) for value in islice(values, MOST_RUNS + 1)))
    return result


def entries(
    base: Trainer, varied: Varied, seeds: int = 1, common: Mapping[str, Any] | None = None
) -> list[Entry]:
    """Makes a run for every combination of the values and each seed, as the run would be if it were made alone."""
    count = seeds * math.prod(map(len, varied.values()))
    if not 1 <= count <= MOST_RUNS:
        raise InputError(f"A comparison has from 1 to {MOST_RUNS:,} runs, and this one has {count:,}.")
    if seeds > 1 and "seed" in varied:
        raise InputError("Either vary the seed or ask for several seeds, but not both.")
    if "method" in varied and base.settings.optimizer == "auto":  # or mini-batches alone might get Adam
        common = {"optimizer": "plain", **(common or {})}
    by_seed: dict[int, Setup] = {base.settings.seed: base.setup}  # so that runs of one seed share their data
    made: list[Entry] = []
    room = min(BUDGET, CHECKPOINT_BYTES // count)
    for values in product(*varied.values()):
        changes, trainers = dict(zip(varied, values, strict=True)), []
        for offset in range(seeds):
            seed = {"seed": base.settings.seed + offset} if offset else {}
            settings = adapted(base.chosen, {**(common or {}), **changes, **seed})
            setup = prepare_after(by_seed.get(settings.seed, base.setup), settings)
            by_seed.setdefault(settings.seed, setup)
            is_same_start = np.array_equal(setup.start.parameters, base.setup.start.parameters)
            trainers.append(Trainer(setup, base.starting_edits if is_same_start else (), room))
            report((len(made) * seeds + offset) / count)
            _check_memory([*by_seed.values(), setup], count)
        made.append(Entry(changes, trainers))
    return made


def summarize_comparison(compared: Sequence[Entry]) -> list[dict[str, Any]]:
    """Each run's summary, with what was varied and how it did in the race."""
    goal = goal_loss([run for entry in compared for run in entry.trainers])
    summaries = []
    for entry in compared:
        for run in entry.trainers:
            point = reaching(run, goal)
            race = {
                "varied": entry.shown,
                "seed": run.settings.seed,
                "initial_loss": finite(run.history.initial_loss),
                "gradient_noise": finite(gradient_noise(run)),
                "reached": dict(zip(AXES, point, strict=False), loss=goal) if point else None,
            }
            summaries.append(summarize(run) | race)
    return summaries


def _check_memory(setups: list[Setup], runs: int) -> None:
    data = sum(each.train.x.nbytes + each.test.x.nbytes for each in {setup.dataset for setup in setups})
    if data + runs * 40 * setups[-1].start.parameters.nbytes > MOST_BYTES:
        raise InputError(
            f"These {runs} runs would pass the limit of {MOST_BYTES // 2**30} GB. Compare fewer."
        )
