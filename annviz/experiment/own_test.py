"""A test set that is given, by `test_data` or by a file's official test part, and not split off by chance.

Its rows join the problem only once the columns, their kinds and the classes are settled, so they sway none of that.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from annviz.data.encoding import Number, fit_category, logarithms
from annviz.data.groups import copies_among
from annviz.data.table import Column, OwnTest, Problem, Table
from annviz.errors import InputError, count
from annviz.experiment.inheritance import with_classes
from annviz.experiment.labelled import labelled_problem
from annviz.experiment.matching import Schema, match_names, read_categories
from annviz.experiment.new_rows import read_new_rows
from annviz.experiment.settings import Settings
from annviz.experiment.source import has_test_data, wants_official_test


def with_own_test(
    settings: Settings,
    problem: Problem,
    columns: tuple[str, ...],
    source: Table | None,
    test_table: Table | None,
) -> Problem:
    """Adds the rows of the test set that the settings name, if they name one, after the problem's own.

    `source` is the problem's table, and `test_table` is that of `test_data` if it is read already.
    """
    if has_test_data(settings):
        schema = _schema(settings, problem, columns)
        table = test_table or read_new_rows(schema, Path(settings.test_data or "").expanduser())
    elif source and source.test and wants_official_test(settings):
        schema, table = _schema(settings, problem, columns), source.test
    else:
        return problem
    new = labelled_problem(schema, table)
    if settings.log_target and not new.classes:
        _check_positive(new)
    notes = [f"In the test set, {table.name}: {note}" for note in new.notes]
    if source:
        notes += _shared_groups(settings, source, table)

    whole, own = joined(problem, new), len(problem.rows)
    copies = copies_among(whole, np.arange(own), np.arange(own, len(whole.rows)))
    if len(copies) == len(new.rows):
        raise InputError(
            f"Every row of the test set, {table.name}, is a training row too, so a score on it would flatter. "
            "Give test_data other rows, or set test_share instead."
        )
    if len(copies):
        notes.append(
            f"The test set, {table.name}, shares {count(len(copies), 'row')} with the training data. "
            "They are left out of the test, since a score on them would flatter."
        )
        whole = _only(whole, np.setdiff1d(np.arange(len(whole.rows)), copies))
    dropped = new.dropped + len(copies)
    test = OwnTest(table.name, own + problem.dropped, dropped, tuple(notes))
    return replace(whole, dropped=problem.dropped + dropped, test=test, test_table=table)


def without_own_test(problem: Problem) -> Problem:
    """Returns the problem as it was before a test set joined it."""
    if not problem.test:
        return problem
    own = _only(problem, np.flatnonzero(problem.rows < problem.test.first_row))
    return replace(own, dropped=problem.dropped - problem.test.dropped, test=None, test_table=None)


def joined(problem: Problem, new: Problem) -> Problem:
    """Puts new rows below a problem's own, and numbers them on from its table's last."""
    groups = problem.groups
    if groups is not None:
        groups = np.concatenate([groups, groups.max() + 1 + np.arange(len(new.rows))])
    return replace(
        problem,
        features=tuple(map(_joined_column, problem.features, new.features)),
        targets=tuple(map(_joined_column, problem.targets, new.targets)),
        rows=np.concatenate([problem.rows, len(problem.rows) + problem.dropped + new.rows]),
        groups=groups,
    )


def _joined_column(own: Column, new: Column) -> Column:
    if own.levels is not None:
        levels = {level: at for at, level in enumerate(dict.fromkeys([*own.levels, *(new.levels or ())]))}
        new = with_classes(new, list(levels), [levels[level] for level in new.levels or ()])
    return replace(own, values=np.concatenate([own.values, new.values]), levels=new.levels)


def _only(problem: Problem, kept: np.ndarray) -> Problem:
    def shortened(columns: Sequence[Column]) -> tuple[Column, ...]:
        return tuple(replace(column, values=column.values[kept]) for column in columns)

    return replace(
        problem,
        features=shortened(problem.features),
        targets=shortened(problem.targets),
        rows=problem.rows[kept],
        groups=None if problem.groups is None else problem.groups[kept],
    )


def _schema(settings: Settings, problem: Problem, columns: tuple[str, ...]) -> Schema:
    """Describes the features' kinds. Their scaling is not fitted yet, and matching does not need it."""
    rows = np.arange(len(problem.rows))
    features = tuple(
        fit_category(column, rows) if column.levels else Number(column.name, missing=column.missing)
        for column in problem.features
    )
    return Schema(settings, problem, features, columns)


def _check_positive(new: Problem) -> None:
    try:
        for column in new.targets:
            logarithms(column)
    except InputError as error:
        raise InputError(f"In the test set, {new.name}: {error}") from error


def _shared_groups(settings: Settings, source: Table, table: Table) -> list[str]:
    """Warns if values of the column that `group` names are on both sides."""
    group = settings.group
    if group is None:
        return []
    name = source.columns[group].name if isinstance(group, int) else group
    sides = []
    for each in (source, table):
        position = match_names([name], [column.name for column in each.columns])[0]
        if position < 0:
            return []
        sides.append(set(read_categories(each.columns[position], ()).levels or ()))
    if not (shared := sides[0] & sides[1]):
        return []
    return [
        f"The test set, {table.name}, shares {count(len(shared), 'value')} of '{name}' with the training data, "
        "so its score does not tell how the network does on new ones."
    ]
