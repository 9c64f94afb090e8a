"""A problem that is split and encoded, ready for a network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from annviz.data.encoding import ClassCode, InputCode, ValueCode, Values
from annviz.data.split import Rows
from annviz.data.table import Problem
from annviz.errors import InputError


@dataclass(frozen=True, eq=False)
class Part:
    """Some rows: inputs and targets as the network sees them, and each row's position in the user's table."""

    x: Values
    y: Values
    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, positions: Rows | slice) -> "Part":
        return Part(self.x[positions], self.y[positions], self.rows[positions])

    def sample(self, most: int) -> "Part":
        """At most that many rows, and always the same ones."""
        if len(self) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self), most, replace=False)))


@dataclass(frozen=True, eq=False)
class Dataset:
    problem: Problem
    inputs: InputCode
    outputs: ClassCode | ValueCode
    train: Part
    test: Part
    validation: Part  # held back from training, for patience

    def find(self, rows: Sequence[int]) -> Part:
        """Rows by their position in the user's table, wherever the split put them."""
        if np.ndim(rows) != 1 or np.asarray(rows).dtype.kind not in "iu":
            raise InputError("rows must be a list of row numbers from 0, such as [0, 1].")
        found = []
        for row in rows:
            part = next((part for part in (self.train, self.test, self.validation) if row in part.rows), None)
            if part is None:
                count = len(self.problem.rows) + self.problem.dropped
                reason = "has no target" if 0 <= row < count else f"is not among rows 0 to {count - 1}"
                raise InputError(f"Row {row} {reason}.")
            found.append(part.take(np.flatnonzero(part.rows == row)))
        x, y = np.vstack([part.x for part in found]), np.vstack([part.y for part in found])
        return Part(x, y, np.array(rows))


def encode(
    problem: Problem, inputs: InputCode, outputs: ClassCode | ValueCode, rows: Rows, dtype: DTypeLike
) -> Part:
    x = inputs.encode(problem.features, rows, dtype)
    return Part(x, outputs.encode(problem.targets, rows, dtype), problem.rows[rows])
