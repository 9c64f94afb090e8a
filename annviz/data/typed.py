"""Rows typed into an experiment, which are used exactly as typed."""

from collections.abc import Sequence

import numpy as np

from annviz.data.encoding import Values
from annviz.data.table import Column, Problem
from annviz.errors import InputError

TypedRows = Sequence[float | Sequence[float]]


def typed_problem(inputs: TypedRows, targets: TypedRows, task: str) -> Problem:
    """The problem of typed rows. Targets that are all 0 or 1, in one column or one-hot, are classes."""
    x, y = _matrix("inputs", inputs), _matrix("targets", targets)
    if len(x) != len(y):
        raise InputError(f"inputs has {len(x)} rows but targets has {len(y)}. Each row needs both.")
    are_classes = np.isin(y, (0, 1)).all() and (y.shape[1] == 1 or (y.sum(axis=1) == 1).all())
    if task == "classification" and not are_classes:
        raise InputError("Typed targets are not encoded: for classification write 0 or 1, or one-hot rows.")
    if are_classes and task != "regression":
        labels = y[:, 0].astype(int) if y.shape[1] == 1 else y.argmax(axis=1)
        outputs: tuple[Column, ...] = (Column("y", labels, tuple(map(str, range(max(2, y.shape[1]))))),)
    else:
        outputs = _columns("y", y)
    return Problem("typed rows", _columns("x", x), outputs, np.arange(len(x)))


def _matrix(key: str, rows: TypedRows) -> Values:
    """Typed rows as a matrix, in which a lone number is a row of one."""
    lists = [np.atleast_1d(row) for row in rows]
    if not lists or not len(lists[0]):
        raise InputError(f"{key} is empty. Write rows of numbers, such as [[0, 1], [1, 0]].")
    for i, row in enumerate(lists):
        if len(row) != len(lists[0]):
            raise InputError(f"Row {i} of {key} has {len(row)} numbers, but row 0 has {len(lists[0])}.")
    return np.array(lists, float)


def _columns(letter: str, matrix: Values) -> tuple[Column, ...]:
    return tuple(Column(f"{letter}{i + 1}", values) for i, values in enumerate(matrix.T))
