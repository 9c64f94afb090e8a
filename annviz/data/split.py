"""Which rows train and which test."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from annviz.data.table import Problem
from annviz.errors import InputError, count

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

MIN_ROWS = 10  # with fewer, training needs every row, and a score on one or two would mean nothing


def split(
    problem: Problem, test_share: float, rng: Generator, among: Rows | None = None
) -> tuple[Rows, Rows]:
    """The training and the test rows, each in the table's order. `among` splits only some of the rows.

    Every class, and in regression every range of the target, gives its share to the test, as nearly as whole
    rows and the problem's groups allow. Each class keeps at least one row to train on. A problem with fewer
    than MIN_ROWS rows is not split.
    """
    rows = np.arange(len(problem.rows)) if among is None else among
    if len(problem.rows) < MIN_ROWS or round(test_share * len(rows)) == 0:
        return rows, rows[:0]
    target = problem.targets[0].values[rows]
    if problem.groups is None:
        in_test = _choose_rows(target, bool(problem.classes), test_share, rng)
    else:
        groups = np.unique(problem.groups[rows], return_inverse=True)[1]
        in_test = _choose_groups(groups, target, bool(problem.classes), test_share, rng)[groups]
        if not in_test.any():
            raise _too_few_groups(int(groups.max()) + 1, for_test=among is None)
    return rows[~in_test], rows[in_test]


def can_be_spared(groups: Rows, labels: Rows) -> Mask:
    """For each group, whether every class in it is in another group too."""
    classes = int(labels.max()) + 1
    holders, held = np.divmod(np.unique(groups * classes + labels), classes)
    spare = np.ones(groups.max() + 1, dtype=bool)
    spare[holders[np.bincount(held)[held] == 1]] = False
    return spare


def _choose_rows(target: np.ndarray, are_classes: bool, test_share: float, rng: Generator) -> Mask:
    """Whether each row is a test row."""
    if are_classes:
        target = target.astype(np.int16)  # which NumPy sorts by radix
    shuffled = rng.permutation(len(target))
    lined_up = shuffled[np.argsort(target[shuffled], kind="stable")]
    # Walking down the line and taking a row whenever the running share passes a whole number spreads them evenly.
    share = round(test_share * len(target)) / len(target)
    taken = np.floor(np.arange(len(target) + 1) * share + rng.uniform(0.01, 0.99))
    is_test = np.diff(taken) > 0
    labels = target[lined_up] if are_classes else np.zeros(len(target), np.int16)
    class_starts = np.flatnonzero(np.diff(labels, prepend=-1))
    is_all_test = np.logical_and.reduceat(is_test, class_starts)
    is_test[class_starts[is_all_test]] = False
    in_test = np.zeros(len(target), dtype=bool)
    in_test[lined_up[is_test]] = True
    return in_test


def _choose_groups(
    groups: Rows, target: np.ndarray, are_classes: bool, test_share: float, rng: Generator
) -> Mask:
    """Whether each group is a test group. Each stratum gives groups at random until it has given its share."""
    sizes = np.bincount(groups)
    labels = target.astype(np.intp) if are_classes else np.zeros(len(groups), np.intp)
    strata = _rarest_classes(groups, labels) if are_classes else _target_ranges(groups, target)
    spare = can_be_spared(groups, labels)
    shuffled = rng.permutation(len(sizes))
    in_test = np.zeros(len(sizes), dtype=bool)
    owed = 0.0  # rows that rounding left over, which the next stratum makes up for
    for stratum in rng.permutation(np.unique(strata)):
        members = shuffled[strata[shuffled] == stratum]
        owed += test_share * sizes[members].sum()
        offered = members[spare[members]]
        for group, size in zip(offered.tolist(), sizes[offered].tolist(), strict=True):
            if size < 2 * owed:  # taking it comes nearer to the share than leaving it
                in_test[group] = True
                owed -= size
        owed = min(owed, sizes.mean())
    for label in np.setdiff1d(labels, labels[~in_test[groups]]):
        holders = groups[labels == label]
        if in_test[holders].all():
            in_test[holders[sizes[holders].argmin()]] = False
    if not in_test.any() and spare.any():
        offered = shuffled[spare[shuffled]]
        in_test[offered[sizes[offered].argmin()]] = True
    return in_test


def _rarest_classes(groups: Rows, labels: Rows) -> Rows:
    """For each group, the rank by rarity of its rarest class, which is the hardest to share out."""
    rank = np.bincount(labels).argsort(kind="stable").argsort()
    rarest = np.full(groups.max() + 1, len(rank))
    np.minimum.at(rarest, groups, rank[labels])
    return rarest


def _target_ranges(groups: Rows, target: np.ndarray) -> Rows:
    """For each group, which of up to 20 ranges its mean target is in. A range has four groups or more."""
    means = np.bincount(groups, target) / np.bincount(groups)
    ranges = min(max(len(means) // 4, 1), 20)
    return means.argsort(kind="stable").argsort() * ranges // len(means)


def _too_few_groups(groups: int, for_test: bool) -> InputError:
    purpose, cure = ("testing", "set test_share to 0") if for_test else ("patience", "do without patience")
    return InputError(
        f"The {'rows' if for_test else 'training rows'} form {count(groups, 'group')}, too few to hold one "
        f"back for {purpose}: training needs each of them. Set group to another column or to none, or {cure}."
    )
