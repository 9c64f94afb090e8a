"""New rows that have their targets too, read as the run's own rows were."""

from dataclasses import replace

import numpy as np

from annviz.data.missing import without_codes, without_given
from annviz.data.screening import present
from annviz.data.selection import from_one_hot
from annviz.data.table import Column, Problem, Table, place, quoted
from annviz.errors import InputError, count
from annviz.experiment.inheritance import with_classes
from annviz.experiment.matching import (
    Schema,
    are_positions,
    match_features,
    match_names,
    read_categories,
    read_numbers,
    target_columns,
    unseen_notes,
)


def labelled_problem(schema: Schema, table: Table) -> Problem:
    """Finds the run's features and targets in a table. Rows without a target are dropped, with a note."""
    table = _with_names(schema, table)
    found = _find_targets(schema, table)
    inputs = replace(table, columns=tuple(column for column in table.columns if column not in found))
    features, notes = match_features(schema, inputs)
    for column, feature in zip(features, schema.features, strict=True):
        notes += unseen_notes(column, feature)
    targets = _read_targets(schema, found, table)

    names = quoted([column.name for column in found])
    rows = np.flatnonzero(np.all([present(column) for column in targets], axis=0))
    if not len(rows):
        raise InputError(f"No row of {table.name} has a value for {names}, so there is nothing to score.")
    if dropped := len(targets[0].values) - len(rows):
        notes.append(f"Dropped {count(dropped, 'row')} with no value for {names}.")
        features = [replace(column, values=column.values[rows]) for column in features]
        targets = [replace(column, values=column.values[rows]) for column in targets]
    told = (*table.notes, *notes)
    return Problem(
        table.name, tuple(features), tuple(targets), rows, dropped, told, schema.problem.image_side
    )


def _with_names(schema: Schema, table: Table) -> Table:
    """Gives a table without a header the names of the run's own, if it has as many columns."""
    names = [column.name for column in table.columns]
    if not are_positions(names) or len(names) != len(schema.columns) or tuple(names) == schema.columns:
        return table
    columns = tuple(
        replace(column, name=name) for column, name in zip(table.columns, schema.columns, strict=True)
    )
    note = f"The columns have no names, so they are taken to be {quoted(schema.columns)}."
    return replace(table, columns=columns, notes=(*table.notes, note))


def _find_targets(schema: Schema, table: Table) -> list[Column]:
    """Finds the targets by name, unless the table itself says which they are, as (X, y) does."""
    problem, names = schema.problem, tuple(column.name for column in table.columns)
    wanted = target_columns([column.name for column in problem.targets], problem.classes)
    if table.target and names != schema.columns:
        stated = [column for column in table.columns if column.name in table.target]
        if len(stated) not in (len(wanted), len(problem.targets)):
            raise InputError(
                f"The run predicts {count(len(wanted), 'column')} ({quoted(wanted)}), but y has {len(stated)}."
            )
        order = match_names(wanted, [column.name for column in stated])
        return [stated[at] for at in order] if min(order) >= 0 else stated
    positions = match_names(wanted, names)
    if missing := [name for name, at in zip(wanted, positions, strict=True) if at < 0]:
        raise InputError(
            f"{table.name} has no column {quoted(missing)}, which the run predicts and a score needs. "
            f"Its columns are {quoted(names, most=12)}."
        )
    return [table.columns[at] for at in positions]


def _read_targets(schema: Schema, found: list[Column], table: Table) -> list[Column]:
    own = schema.problem.targets
    found = [without_given(column, schema.settings.missing or (), table) for column in found]
    if not own[0].levels:
        return [
            replace(without_codes(read_numbers(column, table), target.missing), name=target.name)
            for column, target in zip(found, own, strict=True)
        ]
    if len(found) == 1:
        return [_read_classes(found[0], own[0], table)]
    if (joined := from_one_hot(found)) is None:
        names = quoted([column.name for column in found])
        raise InputError(f"Each row of {table.name} must have a 1 in just one of {names}, as in training.")
    return [replace(own[0], values=joined.values)]


def _read_classes(column: Column, own: Column, table: Table) -> Column:
    """Reads labels as the run's classes, and refuses any other by name."""
    classes = own.levels or ()
    if column.levels is None:
        column = without_codes(column, own.missing)
    column = read_categories(column, classes)
    labels = column.levels or ()
    positions = [classes.index(label) if label in classes else -1 for label in labels]
    recoded = with_classes(column, classes, positions)
    if len(rows := np.flatnonzero(present(column) & ~present(recoded))):
        unknown = [labels[code] for code in np.unique(column.values[rows])]
        raise InputError(
            f"'{column.name}' in {table.name} has {quoted(unknown)} (first in {place(rows[0], table.lines)}), "
            f"which training never saw. The classes are {quoted(classes)}. Correct or remove those rows."
        )
    return replace(own, values=recoded.values)
