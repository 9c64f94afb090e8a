"""Columns as the user has them, and the learning problem that is chosen from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annviz.errors import InputError

MAX_CELLS = 200_000_000
MAX_CLASSES = 1_000


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, with NaN for a missing one; or, given `levels`, positions in them, with -1 for a missing one."""

    name: str
    values: NDArray[Any]
    levels: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """Every column of a source. `notes` are sentences that tell the user what reading it took."""

    name: str
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    target: tuple[str, ...] = ()  # set where the source itself says what to predict


@dataclass(frozen=True, eq=False)
class Problem:
    """What to predict from what. One target with levels is classification; all else is regression."""

    name: str
    features: tuple[Column, ...]
    targets: tuple[Column, ...]
    rows: NDArray[np.intp]  # each row's position in the table, from 0
    dropped: int = 0  # rows of the table that have no target
    notes: tuple[str, ...] = ()
    image_side: int | None = None  # set where the features are the pixels of a square picture, row by row

    @property
    def classes(self) -> tuple[str, ...] | None:
        return self.targets[0].levels


@dataclass(frozen=True)
class Reading:
    """How to read a table's file; None finds it out."""

    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int | None = None


class NoTargetError(InputError):
    """Nothing says which column to predict. A window can offer `columns` to choose from."""

    def __init__(self, message: str, columns: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.columns = columns
