"""Cells that hold a value but mean that there is none: codes such as -999, and the user's own words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from annviz.data.numerals import number
from annviz.data.table import Column, Table, folded, quoted

MissingValues = tuple[str | float, ...]

# 99, 999.9, 9998 and -888; -9; -200 from sensors, -999.25 from well logs and -32768 from 16-bit instruments.
_USUAL_CODE = re.compile(r"-?(99+(\.9+)?|99+[78]|888+|777+)|-(9|200|999\.25|3276[78])")
_ROUND_CODE = re.compile(r"-(1|[15]00+|2000+)")  # as often true values, so they must lie much further out
_FEW_VALUES = 10


@dataclass(frozen=True)
class _Outlier:
    """A value that is written like a code, and how the rest of its column lies."""

    value: float
    rows: int
    other_rows: int
    other_values: int  # how many different ones
    low: float
    median: float
    high: float

    @property
    def distance(self) -> float:
        """How far outside the other values it lies, as a multiple of their range."""
        return max(self.low - self.value, self.value - self.high) / (self.high - self.low)

    @property
    def has_impossible_sign(self) -> bool:
        return self.value <= -9 and self.low >= 0

    @property
    def is_far_out(self) -> bool:
        """Whether it is too far from the other values to be one of them."""
        if self.value > 0:
            # Amounts such as incomes have a long tail, which is often cut off at 99999.
            has_long_tail = self.high - self.median > 3 * (self.median - self.low)
            return self.distance >= (30 if has_long_tail else 3) and self.rows < self.other_rows
        if _ROUND_CODE.fullmatch(_written(self.value)):
            return self.distance >= 10 and self.other_values > 2
        if self.has_impossible_sign:
            return self.distance >= 0.25 or (self.value <= -99 and self.value != -200)
        return self.distance >= 1 and self.value < 2 * self.low

    @property
    def is_suspect(self) -> bool:
        """Whether it stands apart enough for the user to be told."""
        if self.value == -1:
            return self.low >= 0 and self.distance >= 0.1 and self.other_values > _FEW_VALUES
        return self.distance >= (0.25 if self.rows > 1 else 3) or (self.has_impossible_sign and self.rows > 1)


def words_and_codes(given: MissingValues) -> tuple[list[str], list[float]]:
    """Returns the values of the setting `missing` as text, and those of them that are numbers as numbers."""
    words = [value.strip() if isinstance(value, str) else _written(value) for value in given]
    return words, [value for word in words if (value := number(word, ".")) is not None]


def table_without_given(table: Table, given: MissingValues | None) -> Table:
    """The table with the values of the setting `missing` made missing in every column."""
    if not given:
        return table
    return replace(table, columns=tuple(without_given(column, given, table) for column in table.columns))


def without_given(column: Column, given: MissingValues, table: Table) -> Column:
    """The column with the values of the setting `missing` made missing."""
    words, codes = words_and_codes(given)
    if given and column.levels is not None:
        column = _without_levels(column, words, codes, table)
    return without_codes(column, codes) if column.levels is None else column


def without_codes(column: Column, codes: Sequence[float]) -> Column:
    """A number column with NaN for the codes. It remembers them, for the rows that are predicted later."""
    if not codes:
        return column
    column = replace(column, missing=tuple(dict.fromkeys([*column.missing, *codes])))
    is_code = np.isin(column.values, codes)
    return replace(column, values=np.where(is_code, np.nan, column.values)) if is_code.any() else column


def _without_levels(column: Column, words: list[str], codes: list[float], table: Table) -> Column:
    """Read a text column again without some words, since numbers may be all that is left."""
    unwanted = set(map(folded, words))
    levels = [
        "" if folded(level) in unwanted or number(level, table.decimal or ".") in codes else level
        for level in column.levels or ()
    ]
    if "" not in levels:
        return column
    import pandas as pd  # slow to import

    from annviz.data.cells import CellSource, read_column

    cells = np.array([*levels, ""], dtype=object)[column.values]  # code −1 reads the last
    again = read_column(column.name, pd.Series(cells), CellSource(table.lines, usual_decimal=table.decimal))
    return replace(again, written=column.written)


def has_outlier(column: Column) -> bool:
    """Whether a column's lowest or highest value is written like a code. It is quick, and seldom true."""
    if column.levels is not None or not len(column.values):
        return False
    return _looks_like_code(np.fmin.reduce(column.values)) or _looks_like_code(np.fmax.reduce(column.values))


def without_found_codes(columns: Sequence[Column], targets: Sequence[Column]) -> list[Column]:
    """The columns with their codes made missing, and notes on those and on values that may be codes.

    A code recurs, and lies far outside a column's other values. Once one column shows it, less is asked
    of the others: a table has one way to say that a reading is missing.
    """
    outliers = [find_outliers(column) for column in columns]
    rows: dict[float, int] = {}
    for column, found in zip(columns, outliers, strict=True):
        for outlier in found:
            if outlier.is_far_out and not _may_be_class(outlier, column in targets):
                rows[outlier.value] = rows.get(outlier.value, 0) + outlier.rows
    codes = [code for code, count in rows.items() if count > 1]
    return [
        _settle(column, found, codes, column in targets)
        for column, found in zip(columns, outliers, strict=True)
    ]


def _settle(column: Column, outliers: list[_Outlier], codes: list[float], is_target: bool) -> Column:
    """Make one column's outliers missing if they are among the table's codes, and else leave them."""
    missing, notes = [], []
    for outlier in outliers:
        shown = f"In '{column.name}', {_written(outlier.value)} ({outlier.rows:,} of the rows)"
        others = f"the other values run from {outlier.low:z.6g} to {outlier.high:z.6g}"
        is_apart = outlier.is_far_out or outlier.has_impossible_sign
        if outlier.value in codes and is_apart and not _may_be_class(outlier, is_target):
            missing.append(outlier.value)
            notes.append(
                f"{shown} is read as missing, since {others}. If it is a value, set missing to none."
            )
        elif outlier.is_suspect:
            notes.append(
                f"{shown} is kept as a value, though {others}. If it means that there is none, "
                f"set missing to {quoted([_written(outlier.value)])}."
            )
    if codes and column.levels is None:
        # New rows may have a code in a column that had none in training.
        absent = [code for code in codes if code not in column.values]
        rest = column.values[np.isfinite(column.values) & ~np.isin(column.values, missing)]
        for code in absent:
            beside = _beside(code, 0, rest)
            if beside and beside.is_far_out:
                missing.append(code)
    return without_codes(replace(column, notes=(*column.notes, *notes)) if notes else column, missing)


def _may_be_class(outlier: _Outlier, is_target: bool) -> bool:
    """Whether a code may be one more class. Among the labels 1, 2 and 3, a 99 is as likely to mean 'other'."""
    return is_target and 0 < outlier.value < 100 and outlier.other_values <= _FEW_VALUES


def find_outliers(column: Column) -> list[_Outlier]:
    """The values at either end of a column that are written like codes."""
    if not has_outlier(column):
        return []
    values = column.values[np.isfinite(column.values)].astype(float)
    distinct, counts = np.unique(values, return_counts=True)
    first, last = 0, len(distinct) - 1
    # Each end may have several, such as 998 for 'refused' and 999 for 'not known'.
    while first < last and distinct[first] < 0 and _looks_like_code(distinct[first]):
        first += 1
        if distinct[first] == -1:  # which, above a code, is an ordinary value
            break
    while first < last and distinct[last] > 0 and _looks_like_code(distinct[last]):
        last -= 1
        if distinct[last] < 100:  # percentages reach 99 on their own
            break
    rest = values[(values >= distinct[first]) & (values <= distinct[last])]
    ends = [*range(first), *range(last + 1, len(distinct))]
    return [found for at in ends if (found := _beside(float(distinct[at]), int(counts[at]), rest))]


def _beside(value: float, rows: int, rest: NDArray[np.float64]) -> _Outlier | None:
    """A value beside the rest of its column; None where the rest does not vary, and so has no range."""
    distinct = np.unique(rest)
    if len(distinct) < 2 or distinct[0] <= value <= distinct[-1]:
        return None
    low, high = float(distinct[0]), float(distinct[-1])
    return _Outlier(value, rows, len(rest), len(distinct), low, float(np.median(rest)), high)


def _looks_like_code(value: float) -> bool:
    written = _written(value)
    return bool(_USUAL_CODE.fullmatch(written) or _ROUND_CODE.fullmatch(written))


def _written(value: float) -> str:
    """A number as people write it, without the stray digits that float32 gives -999.9."""
    value = float(value)
    if abs(value) < 1e5 and value == float(np.float32(value)):
        return str(np.float32(value)).removesuffix(".0")
    return repr(value).removesuffix(".0")
