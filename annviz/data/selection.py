"""Choosing what to predict from what. Generated data passes through at start-up, so there is no pandas."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from annviz.data.screening import is_whole, present, screen
from annviz.data.table import (
    MAX_CLASSES,
    USUAL_TARGETS,
    Column,
    NoTargetError,
    Problem,
    Table,
    check_size,
    folded,
    place,
    quoted,
)
from annviz.errors import InputError, nearest

TASKS = ("auto", "classification", "regression")
FEW_CLASSES = 20

Keys = tuple[str | int, ...]


def select(table: Table, target: Keys = (), ignore: Keys = (), task: str = "auto") -> Problem:
    """Pick targets and inputs by name or position, and leave out what cannot be learnt from."""
    if task not in TASKS:
        raise InputError(f"There is no task called '{task}'. {nearest(task, TASKS)}")
    if len(table.columns) < 2:
        raise InputError(
            f"{table.name} has only one column, {quoted([column.name for column in table.columns])}, but "
            "training needs an input and a target. If its cells should be split, set separator."
        )
    check_size(table.name, len(table.columns) * len(table.columns[0].values))
    ignored = _find(table, ignore, "ignore")
    targets = _find(table, target or table.target, "target") or [_usual_target(table, ignored)]
    if both := [column.name for column in targets if column in ignored]:
        raise InputError(f"{quoted(both)} cannot be both in target and in ignore.")
    inputs = [column for column in table.columns if column not in targets and column not in ignored]
    for column in targets + inputs:
        few_labels = column in targets and 0 < len(column.levels or ()) <= FEW_CLASSES  # 1, 2, 3, other
        if column.fault and not (few_labels and task == "classification"):
            raise InputError(column.fault)

    rows = np.flatnonzero(np.logical_and.reduce([present(column) for column in targets]))
    dropped = len(targets[0].values) - len(rows)
    names = quoted([column.name for column in targets])
    if not len(rows):
        raise InputError(f"No row has a value for {names}. Choose another target.")
    if dropped:
        targets, inputs = [_take(c, rows) for c in targets], [_take(c, rows) for c in inputs]
    features, screening_notes, side = screen(inputs, from_file=table.lines is not None)
    for column in targets + features:
        _refuse_infinite(column, rows, table)
    targets = _settle_task(targets, task, of_pictures=side is not None)
    if not features:
        raise InputError(" ".join([f"No column is left to predict {names} from.", *screening_notes]))

    notes = [*table.notes, *(note for column in targets + features for note in column.notes)]
    if dropped:
        notes.append(f"Dropped {dropped:,} row{'s' * (dropped > 1)} with no value for {names}.")
    notes += screening_notes
    return Problem(table.name, tuple(features), tuple(targets), rows, dropped, tuple(notes), side)


def _find(table: Table, keys: Keys, setting: str) -> list[Column]:
    by_name = {folded(column.name): column for column in table.columns}
    by_name |= {column.name: column for column in table.columns}
    found: list[Column] = []
    while keys:
        # The command line splits on commas, so a name that has some arrives in parts.
        for parts in range(min(len(keys), 10), 0, -1):
            name = ",".join(map(str, keys[:parts]))
            column = by_name.get(name) or by_name.get(folded(name))
            if column and all(isinstance(key, str) for key in keys[:parts]):
                break
        else:
            column = _at_position(table, str(keys[0]), setting)
        found.append(column)
        keys = keys[parts:]
    return list(dict.fromkeys(found))


def _at_position(table: Table, key: str, setting: str) -> Column:
    count = len(table.columns)
    if not re.fullmatch(r"-?\d{1,18}", key.strip()):
        hint = nearest(key, (column.name for column in table.columns))
        raise InputError(f"{table.name} has no column '{key}' for {setting}. {hint}")
    if not -count <= int(key) < count:
        raise InputError(f"{table.name} has no column {key} for {setting}: positions are 0 to {count - 1}.")
    return table.columns[int(key)]


def _usual_target(table: Table, ignored: list[Column]) -> Column:
    for usual in USUAL_TARGETS:
        for column in table.columns:
            if folded(column.name) == usual and column not in ignored:
                return column
    names = tuple(column.name for column in table.columns)
    listed = ", ".join(names if len(names) <= 60 else (*names[:40], "...", *names[-10:]))
    raise NoTargetError(
        f"Set target to the column to predict. The columns of {table.name} are: {listed}.", names
    )


def _take(column: Column, rows: NDArray[np.intp]) -> Column:
    """Some rows of a column, with only the levels that they use."""
    values = column.values[rows]
    if column.levels is None:
        return replace(column, values=values)
    used = np.unique(values[values >= 0])
    codes = np.where(values < 0, -1, np.searchsorted(used, values))
    return replace(column, values=codes, levels=tuple(column.levels[level] for level in used))


def _refuse_infinite(column: Column, rows: NDArray[np.intp], table: Table) -> None:
    if (infinite := np.isinf(column.values)).any():
        raise InputError(
            f"Column '{column.name}' has an infinite value in {place(rows[infinite][0], table.lines)}. "
            "Correct or empty the cell, or leave the column out with ignore."
        )


def _settle_task(targets: list[Column], task: str, of_pictures: bool) -> list[Column]:
    """Give a lone target levels if it names classes."""
    if len(targets) > 1 and task == "classification":
        raise InputError(f"Classification takes one target, not {len(targets)}. Name the column of classes.")
    if len(targets) > 1 or task == "regression":
        for column in targets:
            if column.levels is not None:
                raise InputError(
                    f"Regression needs numbers, but '{column.name}' holds {quoted(column.levels, most=3)}. "
                    "Choose another target, or make it the only one and set task to classification."
                )
        return targets
    column = targets[0]
    if column.levels is None:
        values, codes = np.unique(column.values, return_inverse=True)
        if task == "auto" and not _names_classes(column, values, of_pictures):
            return targets
        _check_class_count(column.name, len(values))
        levels = tuple(column.spellings.get(v, repr(v + 0.0).removesuffix(".0")) for v in values.tolist())
        notes = column.notes
        if task == "auto" and len(levels) > 2 and not of_pictures:
            notes += (
                f"The {len(levels)} whole values of '{column.name}' are read as classes. "
                "If they are amounts, set task to regression.",
            )
        column = Column(column.name, codes, levels, notes)
    classes = column.levels or ()
    _check_class_count(column.name, len(classes))
    if len(classes) < 2:
        raise InputError(
            f"'{column.name}' has only one class, {quoted(classes)}, so there is nothing to tell apart. "
            "Choose another target."
        )
    return [column]


def _names_classes(column: Column, values: NDArray[np.float64], of_pictures: bool) -> bool:
    """Whether distinct numbers are labels. They must recur: 2, 4, 6, 8 on four rows are amounts."""
    count, rows = len(values), len(column.values)
    if not is_whole(values):
        return False
    if count <= 2 or count <= min(FEW_CLASSES, rows / 2):
        return True
    if folded(column.name) in ("label", "class") or of_pictures:
        return count <= rows / 2 or count <= FEW_CLASSES
    is_numbering = abs(values[0]) <= 1 and values[-1] - values[0] == count - 1
    return bool(is_numbering) and count <= FEW_CLASSES and count < rows


def _check_class_count(name: str, count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"'{name}' has {count:,} different values, and the limit is {MAX_CLASSES:,} classes. "
            "Choose another target or, for numbers, set task to regression."
        )
