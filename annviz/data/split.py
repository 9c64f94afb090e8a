"""Which rows train and which test."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from annviz.data.table import Problem

Rows = NDArray[np.intp]


def split(
    problem: Problem, test_share: float, rng: Generator, among: Rows | None = None
) -> tuple[Rows, Rows]:
    """The training and the test rows, each in the table's order. `among` splits only some of the rows.

    Every class, and in regression every range of the target, gives its share to the test, as nearly as whole
    rows allow. Each class keeps at least one row to train on.
    """
    rows = np.arange(len(problem.rows)) if among is None else among
    target = problem.targets[0].values[rows]
    if problem.classes:
        target = target.astype(np.int16)  # which NumPy sorts by radix
    shuffled = rng.permutation(len(target))
    lined_up = shuffled[np.argsort(target[shuffled], kind="stable")]
    # Walking down the line and taking a row whenever the running share passes a whole number spreads them evenly.
    share = round(test_share * len(target)) / len(target)
    taken = np.floor(np.arange(len(target) + 1) * share + rng.uniform(0.01, 0.99))
    is_test = np.diff(taken) > 0
    groups = target[lined_up] if problem.classes else np.zeros(len(target), np.int16)
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    is_test[firsts[np.logical_and.reduceat(is_test, firsts)]] = False
    in_test = np.zeros(len(target), dtype=bool)
    in_test[lined_up[is_test]] = True
    return rows[~in_test], rows[in_test]
