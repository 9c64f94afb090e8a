"""Columns that give the target away.

Sorted by such a column, neighbouring rows have nearly the same target. That holds for a copy and for any
recoding, of numbers or of categories, and needs no model to be fitted. Only training rows are looked at.
"""

from itertools import accumulate
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.relations import exact_relation
from annviz.analysis.findings.symptoms import Symptoms
from annviz.core.arrays import Array, Indices
from annviz.data.dataset import Dataset, Part
from annviz.data.table import Problem, quoted
from annviz.experiment.locations import Location
from annviz.experiment.source import is_generated, is_typed

FEWEST_ROWS, MOST_ROWS = 20, 2_000


class Leak(NamedTuple):
    columns: list[int]  # positions among the features
    observation: str  # what they do, as a sentence
    evidence: str


_known: WeakKeyDictionary[Part, Leak | None] = WeakKeyDictionary()


def leak(run: Symptoms) -> Finding | None:
    """Finds the columns of a table that explain the target, each on its own or together.

    The data cannot tell a leak from an honest column that is this good, so the finding asks.
    """
    settings, dataset = run.settings, run.setup.dataset
    problem = dataset.problem
    if is_typed(settings) or is_generated(settings) or problem.image_side or len(problem.rows) < FEWEST_ROWS:
        return None
    if dataset.train not in _known:
        _known[dataset.train] = _find_leak(dataset)
    if (found := _known[dataset.train]) is None:
        return None
    names = [problem.features[i].name for i in found.columns]
    edges = [0, *accumulate(len(feature.names) for feature in dataset.inputs.features)]
    fix = {"ignore": (*settings.ignore, *names)}
    if settings.extra_inputs:  # they are made of both columns
        fix["extra_inputs"] = ()
    if len(names) == 1:
        question = "Will it be known for new rows? If not, it gives the target away: try leaving it out."
        columns = f"'{names[0]}'" if len(names[0]) < 18 else "that column"
    else:
        question = "Will they be known for new rows? If not, they give the target away: try leaving them out."
        columns = "those columns"
    return Finding(
        "leak",
        f"{found.observation} {question}",
        f"Restart without {columns}",
        fix,
        found.evidence,
        tuple(Location(0, neuron) for i in found.columns for neuron in range(edges[i], edges[i + 1])),
    )


def _find_leak(dataset: Dataset) -> Leak | None:
    problem = dataset.problem
    # Shuffled, or a table that is sorted by its target would seem to be sorted by any column full of ties.
    rows = np.random.default_rng(0).permutation(problem.positions(dataset.train.rows))[:MOST_ROWS]
    alone, together = _lone_leaks(problem, rows), exact_relation(problem, rows)
    columns = sorted({*alone, *together})
    if len(columns) in (0, len(problem.features)):  # with no other column, it is the very relation to learn
        return None
    names = [problem.features[i].name for i in columns]
    if len(columns) > len(alone):
        does = "spell out the class" if problem.classes else "give the target exactly"
        evidence = f"A weighted sum of them matches the target on {len(rows):,} training rows."
        return Leak(columns, f"Together, {quoted(names)} {does}.", evidence)
    if len(columns) == 1:
        does = "alone parts the classes" if problem.classes else "alone predicts the target"
    else:
        does = "each part the classes" if problem.classes else "each predict the target"
    evidence = f"Alone, {quoted(names[:1])} explains {alone[columns[0]]:.1%} of how the target varies."
    return Leak(columns, f"{quoted(names)} {does}.", evidence)


def _lone_leaks(problem: Problem, rows: Indices) -> dict[int, float]:
    """The position of each column that leaks on its own, and how much of a target it explains."""
    targets = np.array([_ranks(target.values[rows]) for target in problem.targets])
    classes = len(np.unique(targets[0])) if problem.classes else 0
    if classes:
        shares = np.unique(targets[0], return_counts=True)[1] / len(rows)
        by_chance = (len(rows) - 1) * (1 - shares @ shares) - (classes - 1)
        if by_chance < 8:  # too few rows outside the commonest class to tell
            return {}
    leaks = {}
    for i, column in enumerate(problem.features):
        values = column.values[rows]
        order = values.argsort(kind="stable")
        jumps = np.diff(targets[:, order])
        if classes:
            explained = 1 - (np.count_nonzero(jumps) - (classes - 1)) / by_chance
        else:
            explained = 1 - np.nan_to_num((jumps**2).mean(axis=1) / (2 * targets.var(axis=1)), nan=1).min()
        if explained >= _threshold(values[order], classes):
            leaks[i] = float(explained)
    return leaks


def _ranks(values: Array) -> Array:
    """Replaces values by their ranks, which keeps a few huge targets from deciding the matter."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[places]


def _threshold(values: Array, classes: int) -> float:
    """Returns how much of the target a column must explain to count as a leak.

    An honest measurement can come close, as a petal's width does to its species. An honest label seldom does.
    """
    if not classes:
        return 0.98
    return 0.8 if len(np.unique(values)) <= classes + 1 else 0.99
