"""Choosing what to predict from what. Generated data passes through at start-up, so there is no pandas."""

import unicodedata
from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from annviz.data.groups import with_groups
from annviz.data.kinds import FEW_CLASSES, Keys, as_categories, choose, find, is_ungrouped
from annviz.data.missing import MissingValues
from annviz.data.screening import is_whole, screening_notes
from annviz.data.table import (
    MAX_CLASSES,
    Column,
    NoTargetError,
    Problem,
    Table,
    check_size,
    folded,
    place,
    quoted,
)
from annviz.errors import InputError, count, nearest

TASKS = ("auto", "classification", "regression")


def select(
    table: Table,
    target: Keys = (),
    ignore: Keys = (),
    task: str = "auto",
    numbers: Keys = (),
    categories: Keys = (),
    missing: MissingValues | None = None,
    group: str | int | None = None,
) -> Problem:
    """Pick targets and inputs by name or position, and leave out what cannot be learnt from.

    Columns in `numbers` or `categories` are used as that kind, whatever they look like. `missing` and
    `group` are the settings of those names; None finds them out.
    """
    if task not in TASKS:
        raise InputError(f"There is no task called '{task}'. {nearest(task, TASKS)}")
    _check_shape(table)
    choice = choose(table, target, ignore, numbers, categories, missing, group)
    targets, rows, side = choice.targets, choice.rows, choice.image_side
    if not targets:
        raise _no_target(table)
    target_names = [column.name for column in targets]
    if both := [column.name for column in find(table, ignore, "ignore") if column.name in target_names]:
        raise InputError(f"{quoted(both)} cannot be both in target and in ignore.")
    _refuse_faults(targets, choice.inputs, task)

    names = quoted(target_names)
    if not len(rows):
        raise InputError(f"No row has a value for {names}. Choose another target.")
    features = [column for column in choice.inputs if column.name not in choice.left_out]
    for column in targets + features:
        _refuse_infinite(column, rows, table)
    if task == "auto" and target_names[0] in choice.numbers:
        task = "regression"
    if task != "regression" and (classes := from_one_hot(targets)):
        targets = [classes]
    targets = _settle_task(targets, task, of_pictures=side is not None)
    screened = screening_notes(features, choice.left_out, choice.numbers)
    if not features:
        raise InputError(" ".join([f"No column is left to predict {names} from.", *screened]))

    notes = [*table.notes, *(note for column in targets + features for note in column.notes)]
    if dropped := len(table.columns[0].values) - len(rows):
        notes.append(f"Dropped {count(dropped, 'row')} with no value for {names}.")
    notes += _notes_on_spelling(targets[0], features)
    problem = Problem(table.name, tuple(features), tuple(targets), rows, dropped, (*notes, *screened), side)
    return problem if is_ungrouped(group) else with_groups(problem, choice.group, is_chosen=group is not None)


def _check_shape(table: Table) -> None:
    """Refuse a table that has too few columns to learn from, or too many cells."""
    if len(table.columns) < 2:
        raise InputError(
            f"{table.name} has only one column, {quoted([column.name for column in table.columns])}, but "
            "training needs an input and a target. If its cells should be split, set separator."
        )
    check_size(table.name, len(table.columns) * len(table.columns[0].values))


def _refuse_faults(targets: list[Column], inputs: list[Column], task: str) -> None:
    """Raise the first fault among the columns. A target such as 1, 2, 3, other is sound as classes."""
    for column in targets + inputs:
        has_few_labels = column in targets and 0 < len(column.levels or ()) <= FEW_CLASSES
        if column.fault and not (has_few_labels and task == "classification"):
            raise InputError(column.fault)


def _notes_on_spelling(target: Column, features: list[Column]) -> list[str]:
    """Notes on the classes and categories that may be one under two spellings."""
    notes = _look_alikes(target.levels or (), "classes")
    for column in features:
        notes += _look_alikes(column.levels or (), f"categories of '{column.name}'")
    return notes


def _no_target(table: Table) -> NoTargetError:
    names = tuple(column.name for column in table.columns)
    shown = names if len(names) <= 60 else (*names[:40], "...", *names[-10:])
    listed = ", ".join(shown)
    return NoTargetError(
        f"Set target to the column to predict. The columns of {table.name} are: {listed}.", names
    )


def _refuse_infinite(column: Column, rows: NDArray[np.intp], table: Table) -> None:
    if (infinite := np.isinf(column.values)).any():
        raise InputError(
            f"Column '{column.name}' has an infinite value in {place(rows[infinite][0], table.lines)}. "
            "Correct or empty the cell, or leave the column out with ignore."
        )


def from_one_hot(targets: list[Column]) -> Column | None:
    """One column of classes, if there are several targets and each row has a 1 in just one of them."""
    if len(targets) < 2:
        return None
    flags = []
    for column in targets:
        if column.levels is None:
            flags.append(column.values)
        else:  # pandas.get_dummies writes True and False
            values = [{"false": 0, "true": 1}.get(folded(level), np.nan) for level in column.levels]
            flags.append(np.array(values)[column.values])
    matrix = np.column_stack(flags)
    if not np.isin(matrix, (0, 1)).all() or (matrix.sum(axis=1) != 1).any():
        return None
    names = tuple(column.name for column in targets)
    note = (
        f"Each row has a 1 in just one of {quoted(names)}, so they are read as {len(names)} classes. "
        "If they are amounts, set task to regression."
    )
    notes = (*(note for column in targets for note in column.notes), note)
    return Column(", ".join(names), matrix.argmax(axis=1), names, notes)


def _settle_task(targets: list[Column], task: str, of_pictures: bool) -> list[Column]:
    """Give a lone target levels if it names classes."""
    if len(targets) > 1 and task == "classification":
        raise InputError(
            f"Classification takes one target, or several with a single 1 in each row, and these {len(targets)} "
            "are not such. Name the column of classes."
        )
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
        values = np.unique(column.values).astype(float)
        if task == "auto" and not _names_classes(column, values, of_pictures):
            return targets
        _check_class_count(column.name, len(values))
        column = as_categories(column)
        if task == "auto" and len(values) > 2 and not of_pictures:
            note = (
                f"The {len(values)} whole values of '{column.name}' are read as classes. "
                "If they are amounts, set task to regression."
            )
            column = replace(column, notes=(*column.notes, note))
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
    if not is_whole(values):
        return False
    distinct, rows = len(values), len(column.values)
    are_few, recur = distinct <= FEW_CLASSES, distinct <= rows / 2
    if distinct <= 2 or (are_few and recur):
        return True
    if folded(column.name) in ("label", "class") or of_pictures:
        return are_few or recur
    is_numbering = abs(values[0]) <= 1 and values[-1] - values[0] == distinct - 1  # 0, 1, 2 and so on
    return bool(is_numbering) and are_few and distinct < rows


def _look_alikes(levels: tuple[str, ...], what: str) -> list[str]:
    """Notes on levels such as 'Oak' and 'Oak.'. They are likely one, but only the user can tell."""
    alike = defaultdict(list)
    for level in levels:
        alike[folded(unicodedata.normalize("NFKC", level)).strip(".,;:!'\"")].append(level)
    return [
        f"{quoted(names)} are separate {what}. If they are one, correct the file."
        for names in alike.values()
        if len(names) > 1
    ]


def _check_class_count(name: str, classes: int) -> None:
    if classes > MAX_CLASSES:
        raise InputError(
            f"'{name}' has {classes:,} different values, and the limit is {MAX_CLASSES:,} classes. "
            "Choose another target or, for numbers, set task to regression."
        )
