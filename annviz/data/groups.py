"""Rows that belong together, and so must stay on one side of a split: one subject's, or copies of one row."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from annviz.data.screening import is_identifier, is_whole, present
from annviz.data.split import MIN_ROWS, can_be_spared
from annviz.data.table import Column, Problem
from annviz.errors import count

Groups = NDArray[np.intp]

_PEOPLE = "patient|participant|proband|volunteer|respondent|speaker|writer|donor|user|person|individual"
_PEOPLE_OR_KINDS = "subject|subj|student|customer|client|animal|mouse|rat"  # a subject may be Maths
_SUBJECT_ID = re.compile(
    rf"(.*[\W_])?({_PEOPLE}|{_PEOPLE_OR_KINDS})[\W_]*(id|no\.?|nr\.?|nbr|num|number|code|name|#)",
    re.IGNORECASE,
)
_FEWEST_SUBJECTS = 5  # with fewer values, 'patient' or 'student' is a yes or a no
_FEWEST_DISTINCT_ROWS = 10


def find_subject(columns: Sequence[Column]) -> Column | None:
    """The column whose name says that it identifies subjects, and in which they come more than once."""
    subjects = [column for column in columns if _names_subjects(column)]
    for column in subjects + [column for column in columns if is_identifier(column)]:
        values = column.values[present(column)]
        if is_whole(values) and 1 < len(np.unique(values)) < len(values):
            return column
    return None


def _names_subjects(column: Column) -> bool:
    """Whether a column is named for subjects and, where the name could mean a kind, has values to match."""
    if _SUBJECT_ID.fullmatch(column.name):
        return True
    if not re.fullmatch(f"{_PEOPLE}|{_PEOPLE_OR_KINDS}|id", column.name, re.IGNORECASE):
        return False
    are_numbered = all(re.search(r"\d", level) for level in column.levels or ())
    if not are_numbered and re.fullmatch(_PEOPLE_OR_KINDS, column.name, re.IGNORECASE):
        return False
    return len(np.unique(column.values[present(column)])) >= _FEWEST_SUBJECTS


def with_groups(problem: Problem, subject: Column | None, is_chosen: bool) -> Problem:
    """The problem with its groups, and notes on them. `is_chosen` says that the user named the column."""
    if len(problem.rows) < MIN_ROWS:
        return problem
    groups, notes = None, []
    if subject is not None:
        groups = _groups_of(subject)
        if is_chosen or _can_split(problem, groups):
            cure = "" if is_chosen else " Set group to another column, or to none to split row by row."
            notes.append(
                f"Rows with the same '{subject.name}' ({count(int(groups.max()) + 1, 'group')}) stay on one "
                f"side of the split, and the column is no input.{cure}"
            )
        else:
            groups = None
            notes.append(
                f"'{subject.name}' is no input. Most classes have only one '{subject.name}', so the split is "
                "row by row, and the test score does not tell how the network does on a new one."
            )
    copies = _find_copies(problem)
    if copies is not None:
        joined = copies if groups is None else _join(groups, copies)
        if _can_split(problem, joined):
            groups = joined
            notes.append(
                f"{len(copies) - copies.max() - 1:,} rows are copies of others. Copies stay on one side of "
                "the split, so that no test row was trained on."
            )
    return replace(problem, groups=groups, notes=(*problem.notes, *notes))


def _groups_of(column: Column) -> Groups:
    """A number for each value of the column. A row without one is a group by itself."""
    known = present(column)
    values, positions = np.unique(column.values[known], return_inverse=True)
    groups = np.empty(len(known), np.intp)
    groups[known] = positions
    groups[~known] = len(values) + np.arange((~known).sum())
    return groups


def _can_split(problem: Problem, groups: Groups) -> bool:
    """Whether enough rows are in groups that training can do without."""
    labels = problem.targets[0].values if problem.classes else np.zeros(len(groups), np.intp)
    return bool(can_be_spared(groups, labels)[groups].mean() >= 0.25)


def _join(first: Groups, second: Groups) -> Groups:
    """Groups in which rows are together if either grouping, or a chain of both, puts them together."""
    joined = first
    while True:
        before = joined
        for groups in (second, first):
            lowest = np.full(groups.max() + 1, len(groups))
            np.minimum.at(lowest, groups, joined)
            joined = lowest[groups]
        if np.array_equal(joined, before):
            return np.unique(joined, return_inverse=True)[1]


def _find_copies(problem: Problem) -> Groups | None:
    """A number that each row shares with its copies; None if there are too few to sway a score.

    Rows also repeat by nature, where the columns allow few combinations. New rows will then repeat the
    training rows too, so a test row that does is fair.
    """
    columns, rows = problem.features + problem.targets, len(problem.rows)
    fewest = max(3, rows // 100)
    # Rows that differ in some columns are no copies, which spares wide tables most of the work.
    for some in dict.fromkeys([columns[:: len(columns) // 32 + 1], columns]):
        hashes = _row_hashes(some)
        if np.count_nonzero(np.diff(np.sort(hashes)) == 0) < fewest:
            return None
    _, firsts, kinds, repeats = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    if len(firsts) < _FEWEST_DISTINCT_ROWS:
        return None
    twins = _chance_twins(problem.features if problem.classes else columns, firsts)
    is_rare = (twins < 1) & (repeats <= max(4, rows / 10))
    is_copied = is_rare & (repeats > 1)
    if is_copied.sum() < 3 * twins[is_rare].sum() or (repeats[is_copied] - 1).sum() < fewest:
        return None
    return np.unique(np.where(is_copied[kinds], firsts[kinds], np.arange(rows)), return_inverse=True)[1]


def copies_among(problem: Problem, old: NDArray[np.intp], new: NDArray[np.intp]) -> NDArray[np.intp]:
    """Those of the `new` rows that are copies of `old` ones, in their inputs and their targets.

    As in a split, rows that repeat no more often than chance would have it are no copies.
    """
    columns = problem.features + problem.targets
    hashes = _row_hashes(columns)
    is_repeated = np.isin(hashes[new], hashes[old])
    if not is_repeated.any():
        return new[:0]
    # New rows of the same kind would repeat old ones about as often as those repeat each other.
    repeats = np.unique(hashes[old], return_counts=True)[1]
    if is_repeated.mean() >= 3 * repeats[repeats > 1].sum() / len(old):
        return new[is_repeated]
    # The old rows may have been copied themselves, so ask the columns too.
    _, firsts, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    if len(firsts) < _FEWEST_DISTINCT_ROWS:
        return new[:0]
    telling = problem.features if problem.classes else columns
    twins = _chance_twins(telling[:: len(telling) // 100 + 1], firsts)[kinds[new]]
    is_rare = twins < 1
    is_copy = is_repeated & is_rare
    return new[is_copy] if is_copy.sum() >= 3 * twins[is_rare].sum() else new[:0]


def _row_hashes(columns: Sequence[Column]) -> NDArray[np.uint64]:
    """A number for each row, which equal rows share."""
    hashes = np.zeros(len(columns[0].values), np.uint64)
    for column in columns:
        hashes ^= np.add(column.values, 0.0, dtype=np.float64).view(np.uint64)  # adding 0 makes −0 into 0
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def _chance_twins(columns: Sequence[Column], rows: NDArray[np.intp]) -> NDArray[np.float64]:
    """For each of some distinct rows, how many would equal it if the columns were drawn independently."""
    twins = np.full(len(rows), float(len(rows)))
    for column in columns:
        _, positions, counts = np.unique(column.values[rows], return_inverse=True, return_counts=True)
        shares = counts / len(rows)
        shares[shares > 0.6] = 1  # the zeros of one-hot columns follow from the ones
        twins *= shares[positions]
    return twins
