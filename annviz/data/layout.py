"""Where the table lies in a grid of cells: titles, the header, and the first row of data."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest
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
class Layout:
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
    lines = ", ".join(str(row.line) for row in rows[:8]) + (" and more" if len(rows) > 8 else "")
    texts = quoted([" ".join(row.filled) for row in rows], most=3)
    if len(rows) == 1:
        return f"Line {lines} holds no data and is skipped: {texts}."
    return f"Lines {lines} hold no data and are skipped: {texts}."


def find_layout(rows: list[Row], header: bool | None, starts_here: bool, spaced: bool = False) -> Layout:
    """Judge the first rows of a grid.

    `starts_here` says that the user has skipped any titles. `spaced` says that cells were split at spaces,
    so that a title may have as many cells as the header below it.
    """
    grid = _Grid(rows)
    top = 0 if starts_here else grid.top()
    heads = grid.heads(top) if header is not False else []
    if not heads and (header or (header is None and grid.is_odd_header(rows[top]))):
        heads = [rows[top]]
    if heads:
        # Group names above the header and units below it repeat themselves, or have gaps.
        choices = heads[::-1] if spaced else heads
        names = heads[0] if starts_here else max(choices, key=lambda row: len(set(row.filled)))
        first_line = heads[-1].line + heads[-1].height
    else:
        names = None
        while top and grid.is_sparse_data(rows[top - 1]):
            top -= 1
        if top and header is None:
            grid.refuse_lost_header(rows[top - 1], spaced)
        first_line = rows[top].line
    skipped = tuple(row for row in rows if row.line < first_line and row is not names)
    width = max(grid.reach, names.reach if names else 0)
    return Layout(names, first_line, width, skipped)


def _numbers_the_columns(row: Row) -> bool:
    """Whether a row is 1, 2, 3 and so on, or the same from 0."""
    return any(row.filled == [str(first + index) for index in range(len(row.filled))] for first in (0, 1))


class _Grid:
    """The first rows, and what is usual among them."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.length = usual_length(rows)
        self.body = [row for row in rows if len(row.cells) == self.length]
        self.reach = max(row.reach for row in self.body)
        lower = self.body[len(self.body) // 2 :]
        self.filled = sorted(len(row.filled) for row in lower)[len(lower) // 2]
        self.columns = list(zip_longest(*(row.cells for row in self.body), fillvalue=""))
        kinds = [Counter(map(kind, column[len(column) // 2 :])) for column in self.columns]
        self.numeric = [count["number"] >= max(1, count["word"]) for count in kinds]

    def is_full(self, row: Row) -> bool:
        fits = len(row.cells) >= self.reach and row.reach <= self.length
        return fits and len(row.filled) > self.filled / 2

    def in_number_columns(self, row: Row) -> Counter[str]:
        return Counter(kind(cell) for cell, numeric in zip(row.cells, self.numeric, strict=False) if numeric)

    def repeats_category(self, row: Row) -> bool:
        """Whether one of a row's words comes again in its column, as names of columns do not."""
        others = [other for other in self.body if other.cells != row.cells and not self.is_wordy(other)]
        return any(
            kind(cell) == "word" and not numeric and any(other.cells[index] == cell for other in others)
            for index, (cell, numeric) in enumerate(zip(row.cells, self.numeric, strict=False))
        )

    def is_wordy(self, row: Row) -> bool:
        kinds = self.in_number_columns(row)
        return kinds["word"] > kinds["number"]

    def is_sparse_data(self, row: Row) -> bool:
        kinds = self.in_number_columns(row)
        has_value = kinds["number"] or self.repeats_category(row)
        return len(row.cells) == self.length and not kinds["word"] and bool(has_value)

    def top(self) -> int:
        """The first row that is as wide as the table."""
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

    def heads(self, top: int) -> list[Row]:
        """The rows of words that stand above the numbers."""
        if not self.is_wordy(self.rows[top]):
            return []
        heads = [self.rows[top]]
        for row in self.rows[top + 1 : top + 3]:
            if not self.is_heading(row) or len(row.cells) < self.reach:
                break
            heads.append(row)
        return heads

    def is_odd_header(self, row: Row) -> bool:
        """Whether a first row is a header although it does not put words above numbers."""
        if not any(self.numeric):
            return not self.repeats_category(row)
        kinds = self.in_number_columns(row)
        numbers = [cell for cell in row.cells if kind(cell) == "number"]
        whole = [int(cell) for cell in numbers if cell.isdecimal() and len(cell) < 10]
        steps = {after - before for before, after in pairwise(whole)}
        counts_up = len(whole) == len(numbers) and len(steps) == 1 and min(steps) > 0  # 0, 1, 2 or years
        has_new_word = row.has_words and not self.repeats_category(row)
        if kinds["word"] and (counts_up or (kinds["word"] == kinds["number"] and has_new_word)):
            return True
        if has_new_word and any(folded(cell) in USUAL_TARGETS for cell in row.cells if len(cell) > 1):
            return True
        values = [number(cell, ".") or 0 for cell in numbers]
        like_wavelengths = has_new_word and len(values) >= 8 and all(a < b for a, b in pairwise(values))
        if kinds["word"] or (like_wavelengths and not counts_up):
            raise InputError(
                f"Line {row.line} mixes words and numbers ({quoted(row.filled)}), so it may be a header or "
                "data. Set header to true or false."
            )
        if not counts_up:
            return False
        below = [other.cells for other in self.body[1:] if other.line > row.line]
        fractions = any(
            kind(cell) == "number" and not cell.lstrip("-").isdecimal() for b in below for cell in b
        )
        if whole == list(range(len(whole))):  # as pandas names columns
            return len(whole) >= 5 or (fractions and (len(whole) >= 3 or has_new_word))
        return has_new_word and len(whole) >= 3 and whole[0] >= 100

    def refuse_lost_header(self, row: Row, spaced: bool) -> None:
        """A row of names that does not fit the data shows damage; it is no title."""
        words = [cell for cell in row.cells if kind(cell) == "word"]
        if len(words) > 1 and not row.filled[0].startswith(("#", "%", "@")):
            cause = (
                SPACES_HINT if spaced else "A decimal comma or a name may have been split: check separator."
            )
            raise InputError(
                f"Line {row.line} looks like a header of {len(row.filled)} names, but the rows below have "
                f"{self.reach} cells. {cause} If the line is a title, set skip_rows to {row.line}."
            )
