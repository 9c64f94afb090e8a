"""A run's training rows, dealt into parts that are each held back in turn."""

from dataclasses import dataclass, replace

import numpy as np

from annviz.core.arrays import Indices
from annviz.data.table import Problem
from annviz.experiment.setup import Setup
from annviz.experiment.streams import Stream

PARTS = 4
FEWEST_ROWS = 20  # with fewer, holding some back would change what there is to learn


@dataclass(frozen=True, eq=False)
class Folds:
    problem: Problem  # with just the rows that take part, so that nothing here can see a test row
    splits: list[tuple[Indices, Indices]]  # the rows to train on, and those to score on
    holds_back: bool  # or else there are too few rows, and each split scores the rows that it trains on
    rows_in_run: int  # of which these may be a sample

    @property
    def is_sample(self) -> bool:
        return len(self.problem.rows) < self.rows_in_run


def make_folds(setup: Setup, most_rows: int, repeats: int) -> Folds:
    """Deals at most that many of the training rows into parts, that many times over."""
    dataset, rng = setup.dataset, Stream.TRIALS.rng(setup.settings.seed)
    own = dataset.non_test_positions
    problem = _only(dataset.problem, own)
    if len(own) > most_rows:
        in_line = _lined_up(problem, rng)
        kept = in_line[np.linspace(0, len(in_line) - 1, most_rows).astype(int)]
        problem = _only(problem, np.sort(kept))
    if problem.groups is not None and not problem.groups.any():  # a single group cannot be held back
        problem = replace(problem, groups=None)
    groups = np.arange(len(problem.rows)) if problem.groups is None else problem.groups
    if len(groups) < FEWEST_ROWS:
        rows = np.arange(len(groups))
        return Folds(problem, [(rows, rows)] * (PARTS * repeats), False, len(own))
    splits = []
    for _ in range(repeats):
        part = _dealt(groups, _lined_up(problem, rng))
        splits += [(np.flatnonzero(part != i), np.flatnonzero(part == i)) for i in np.unique(part)]
    # Runs share a stack only if they have equally many rows, which is worth losing a few for.
    size = min(len(train) for train, _ in splits)
    if size >= 0.9 * max(len(train) for train, _ in splits):
        splits = [(np.sort(rng.choice(train, size, replace=False)), held) for train, held in splits]
    return Folds(problem, splits, True, len(own))


def _only(problem: Problem, rows: Indices) -> Problem:
    return replace(
        problem,
        features=tuple(replace(column, values=column.values[rows]) for column in problem.features),
        targets=tuple(replace(column, values=column.values[rows]) for column in problem.targets),
        rows=np.arange(len(rows)),
        groups=None if problem.groups is None else np.unique(problem.groups[rows], return_inverse=True)[1],
    )


def _lined_up(problem: Problem, rng: np.random.Generator) -> Indices:
    """The rows in the order of their class or target, and otherwise at random."""
    shuffled, target = rng.permutation(len(problem.rows)), problem.targets[0].values
    if not problem.classes:  # in twenty ranges, so that another deal gives other parts
        target = target.argsort(kind="stable").argsort() * 20 // len(target)
    return shuffled[np.argsort(target[shuffled], kind="stable")]


def _dealt(groups: Indices, in_line: Indices) -> Indices:
    """Each row's part. Going down the line, each new group joins the part that has the fewest rows so far."""
    sizes, part_of_group, filled = (
        np.bincount(groups).tolist(),
        np.zeros(groups.max() + 1, np.intp),
        [0] * PARTS,
    )
    for group in dict.fromkeys(groups[in_line].tolist()):
        part = filled.index(min(filled))
        part_of_group[group] = part
        filled[part] += sizes[group]
    return part_of_group[groups]
