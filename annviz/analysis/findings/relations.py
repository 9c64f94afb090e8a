"""Columns of which the target is an exact linear function, as a total is of its parts."""

import numpy as np

from annviz.core.arrays import Array, Indices
from annviz.data.table import Column, Problem

MOST_INPUTS = 200
EXACT = 1e-6  # the share of the target's variance that may be left over


def exact_relation(problem: Problem, rows: Indices) -> list[int]:
    """The positions of the columns that together give the target on those rows, if any do.

    A class counts as one number for each of its values, so a one-hot copy of it is such a relation too.
    """
    blocks = {
        i: _as_numbers(column, rows) for i, column in enumerate(problem.features) if _is_usable(column, rows)
    }
    owners = np.array([i for i, block in blocks.items() for _ in range(block.shape[1])])
    if not 2 <= len(owners) <= MOST_INPUTS:
        return []
    x = np.hstack(list(blocks.values()))
    is_complete = np.isfinite(x).all(axis=1)
    if is_complete.sum() < 2 * len(owners) + 10:  # few rows can be fitted exactly by chance
        return []
    x = _standardized(x[is_complete])
    used = np.zeros(len(owners), dtype=bool)
    for target in problem.targets:
        y = _as_numbers(target, rows[is_complete])
        tolerance = EXACT if problem.classes else max(EXACT, _rounding(y))
        y = _standardized(y)
        if not (np.isfinite(x).all() and np.isfinite(y).all()):
            continue
        weights = np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-10)[0]
        if ((x @ weights - y) ** 2).mean(axis=0).max() <= tolerance:
            used |= (weights**2).max(axis=1) > tolerance
    return [int(i) for i in np.unique(owners[used])]


def _is_usable(column: Column, rows: Indices) -> bool:
    """Whether a column can join the search without bringing many inputs, or taking many rows away."""
    if column.levels is not None:
        return len(column.levels) <= 10
    return bool(np.isnan(column.values[rows]).mean() < 0.1)


def _as_numbers(column: Column, rows: Indices) -> Array:
    """A column's values, or for categories a column of 0 and 1 for each."""
    values = column.values[rows, None]
    if column.levels is not None:
        values = values == np.arange(len(column.levels))
    return values.astype(float)


def _standardized(values: Array) -> Array:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _rounding(y: Array) -> float:
    """The share of a target's variance that rounding it may have added, up to a thousandth."""
    steps = np.diff(np.unique(y))
    if not len(steps):
        return 0.0
    return min(float(steps.min() ** 2 / 6 / y.var()), 1e-3)
