"""Where the table lies in a grid of cells: titles, the header, and the first row of data."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from annviz.data.numerals import kind, number
from annviz.data.table import USUAL_TARGETS, folded, quoted
from annviz.errors import InputError

SPACES_HINT = "Spaces inside names may have split them: put such names in quotes, or save the table as CSV."
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)


class Row(NamedTuple):
    """A row that is not empty, with its line from 1 and its cells stripped."""

    line: int
    cells: list[str]
    height: int = 1  # in lines, since a quoted cell may hold line breaks

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def has_words(self) -> bool:
        return "word" in map(kind, self.cells)

    @property
    def reach(self) -> int:
        """The number of cells up to the last filled one."""
        return max((index + 1 for index, cell in enumerate(self.cells) if cell), default=0)


@dataclass(frozen=True)
class TableLayout:
    """A table's header and first line of data, and the rows above them that are neither."""

    header: Row | None
    first_line: int  # of the data
    width: int  # cells in a row, without those that a trailing separator makes
    skipped: tuple[Row, ...]


def usual_length(rows: list[Row]) -> int:
    """The commonest number of cells. Titles come first, so a tie goes to the later rows."""
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def is_total(row: Row, others: list[Row]) -> bool:
    """Whether a last row sums up the others, and so is no sample."""
    label = row.filled[0]
    return bool(_TOTAL.fullmatch(label)) and not any(label in o.cells for o in others if o.line != row.line)


def skipped_note(rows: list[Row]) -> str:
    """A sentence that tells which rows were skipped."""
    lines = ", ".join(str(row.line) for row in rows[:8]) + (" and more" if len(rows) > 8 else "")
    texts = quoted([" ".join(row.filled) for row in rows], most=3)
    if len(rows) == 1:
        return f"Line {lines} holds no data and is skipped: {texts}."
    return f"Lines {lines} hold no data and are skipped: {texts}."


def find_layout(rows: list[Row], header: bool | None, starts_here: bool, spaced: bool = False) -> TableLayout:
    """Find the header and the start of the data among the first rows of a grid.

    `starts_here` says that the user has skipped any titles. `spaced` says that cells were split at spaces,
    so that a title may have as many cells as the header below it.
    """
    grid = _Grid(rows)
    top = 0 if starts_here else grid.top()
    headings = [] if header is False else grid.headings(top)
    if not headings and (header or (header is None and grid.is_odd_header(rows[top]))):
        headings = [rows[top]]
    if headings:
        # Group names above the header and units below it repeat themselves, or have gaps.
        choices = headings[::-1] if spaced else headings
        names = headings[0] if starts_here else max(choices, key=lambda row: len(set(row.filled)))
        first_line = headings[-1].line + headings[-1].height
    else:
        names = None
        while top and grid.is_sparse_data(rows[top - 1]):
            top -= 1
        if top and header is None:
            grid.refuse_lost_header(rows[top - 1], spaced)
        first_line = rows[top].line
    skipped = tuple(row for row in rows if row.line < first_line and row is not names)
    width = max(grid.reach, names.reach if names else 0)
    return TableLayout(names, first_line, width, skipped)


def _counts_up(numbers: list[str]) -> bool:
    """Whether cells are whole numbers that rise in equal steps, such as 0, 1, 2 or years."""
    if not all(cell.isdecimal() and len(cell) < 10 for cell in numbers):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    return len(steps) == 1 and min(steps) > 0


def _numbers_the_columns(row: Row) -> bool:
    """Whether a row is 1, 2, 3 and so on, or the same from 0."""
    return any(row.filled == [str(first + index) for index in range(len(row.filled))] for first in (0, 1))


class _Grid:
    """The first rows, and what is usual among them."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.length = usual_length(rows)
        self.regular = [row for row in rows if len(row.cells) == self.length]
        self.reach = max(row.reach for row in self.regular)
        lower_half = self.regular[len(self.regular) // 2 :]  # which is past any titles
        self.usually_filled = median_high(len(row.filled) for row in lower_half)
        columns = zip(*(row.cells for row in lower_half), strict=True)
        kinds = [Counter(map(kind, column)) for column in columns]
        self.numeric = [count["number"] >= max(1, count["word"]) for count in kinds]

    def is_full(self, row: Row) -> bool:
        """Whether a row is as wide as the table, and about as well filled."""
        fits = len(row.cells) >= self.reach and row.reach <= self.length
        return fits and len(row.filled) > self.usually_filled / 2

    def in_number_columns(self, row: Row) -> Counter[str]:
        """The kinds of the cells that a row has in the columns of numbers."""
        return Counter(kind(cell) for cell, numeric in zip(row.cells, self.numeric, strict=False) if numeric)

    def repeats_category(self, row: Row) -> bool:
        """Whether one of a row's words comes again in its column, as names of columns do not."""
        others = [other for other in self.regular if other.cells != row.cells and not self.is_wordy(other)]
        return any(
            kind(cell) == "word" and not numeric and any(other.cells[index] == cell for other in others)
            for index, (cell, numeric) in enumerate(zip(row.cells, self.numeric, strict=False))
        )

    def is_wordy(self, row: Row) -> bool:
        """Whether a row has mostly words in the columns of numbers."""
        kinds = self.in_number_columns(row)
        return kinds["word"] > kinds["number"]

    def is_sparse_data(self, row: Row) -> bool:
        """Whether a row with few filled cells is a sample, and not a title."""
        kinds = self.in_number_columns(row)
        has_value = kinds["number"] or self.repeats_category(row)
        return len(row.cells) == self.length and not kinds["word"] and bool(has_value)

    def top(self) -> int:
        """The position of the table's first row, which is as a rule the first that is as wide as it."""
        full = [index for index, row in enumerate(self.rows) if self.is_full(row)] or [0]
        if len(full) > 2 and _numbers_the_columns(self.rows[full[0]]) and self.is_heading(self.rows[full[1]]):
            return full[1]
        for index in full[1:6]:  # export details may be as wide, but an empty line follows them
            row, first = self.rows[index], self.rows[full[0]]
            after_gap = row.line > self.rows[index - 1].line + self.rows[index - 1].height
            if after_gap and self.is_heading(row) and len(set(row.filled)) >= len(first.filled):
                return index if row.cells != first.cells else full[0]
        return full[0]

    def is_heading(self, row: Row) -> bool:
        """Whether a row is words alone, and not a sample with a spoilt number."""
        spoilt = any(re.match(r"[-<>~(]?\d", cell) for cell in row.cells)
        return self.is_wordy(row) and not spoilt and not self.repeats_category(row)

    def is_dashes(self, row: Row) -> bool:
        """Whether a row gives units, of which most are a dash for none."""
        has_numbers = "number" in map(kind, row.cells)
        return "-" in row.cells and not has_numbers and not self.repeats_category(row)

    def headings(self, top: int) -> list[Row]:
        """The rows of words that stand above the numbers."""
        if not self.is_wordy(self.rows[top]):
            return []
        headings = [self.rows[top]]
        for row in self.rows[top + 1 : top + 3]:
            if not (self.is_heading(row) or self.is_dashes(row)) or len(row.cells) < self.reach:
                break
            headings.append(row)
        return headings

    def is_odd_header(self, row: Row) -> bool:
        """Whether a first row is a header although it does not put words above numbers.

        A row that could as well be either is refused.
        """
        if not any(self.numeric):
            return not self.repeats_category(row)
        kinds = self.in_number_columns(row)
        numbers = [cell for cell in row.cells if kind(cell) == "number"]
        has_new_word = row.has_words and not self.repeats_category(row)
        if has_new_word and any(folded(cell) in USUAL_TARGETS for cell in row.cells if len(cell) > 1):
            return True
        if _counts_up(numbers):
            return kinds["word"] > 0 or self.are_column_numbers(numbers, has_new_word)
        if has_new_word and kinds["word"] == kinds["number"] > 0:
            return True
        values = [number(cell, ".") or 0 for cell in numbers]
        may_be_wavelengths = has_new_word and len(values) >= 8 and all(a < b for a, b in pairwise(values))
        if kinds["word"] or may_be_wavelengths:
            raise InputError(
                f"Line {row.line} mixes words and numbers ({quoted(row.filled)}), so it may be a header or "
                "data. Set header to true or false."
            )
        return False

    def are_column_numbers(self, numbers: list[str], has_new_word: bool) -> bool:
        """Whether numbers that count up name columns: as years beside a word, or as pandas' 0, 1, 2."""
        if list(map(int, numbers)) != list(range(len(numbers))):
            return has_new_word and len(numbers) >= 3 and int(numbers[0]) >= 100
        below = (cell for row in self.regular[1:] for cell in row.cells)
        has_fractions = any(kind(cell) == "number" and not cell.lstrip("-").isdecimal() for cell in below)
        return len(numbers) >= 5 or (has_fractions and (len(numbers) >= 3 or has_new_word))

    def refuse_lost_header(self, row: Row, spaced: bool) -> None:
        """Refuse a row of names that does not fit the data. It shows damage, and is no title."""
        words = [cell for cell in row.cells if kind(cell) == "word"]
        if len(words) > 1 and not row.filled[0].startswith(("#", "%", "@")):
            cause = (
                SPACES_HINT if spaced else "A decimal comma or a name may have been split: check separator."
            )
            raise InputError(
                f"Line {row.line} looks like a header of {len(row.filled)} names, but the rows below have "
                f"{self.reach} cells. {cause} If the line is a title, set skip_rows to {row.line}."
            )
