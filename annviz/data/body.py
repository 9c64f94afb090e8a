"""The rows of data in delimited text: which lines they are, and their cells."""

import io
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from annviz.data.cells import compact
from annviz.data.delimited import SPACES, lines_from, records, split, unclosed_quote
from annviz.data.layout import SPACES_HINT, Layout, Row, is_total
from annviz.data.numerals import MISSING_WORDS, is_padded, kind
from annviz.data.table import Progress, quoted
from annviz.errors import InputError

_BLOCK = 1 << 18  # bytes; NumPy's masks of this size stay in the cache
_CHUNK = 1 << 23  # cells that a thread holds at once, at 8 bytes each
_NEWLINE, _QUOTE = b'\n"'

Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Body:
    text: memoryview  # UTF-8, in which, from the first row on, every line that is not empty belongs to a row of data
    lines: NDArray[np.intp]
    starts: NDArray[np.intp]  # of the rows, in the text
    skipped: list[Row]
    has_spaces: bool  # pandas is a fifth faster when it need not skip any
    has_overhang: bool  # rows may have empty cells past the last column, and choosing columns is slow too


def gather(
    text: bytearray, separator: str, layout: Layout, sample: list[Row], keeps_blanks: bool, progress: Progress
) -> Body:
    """Find the rows of data, and erase the other lines. pandas would pad a short row silently."""
    names = layout.header.filled if layout.header and layout.header.has_words else []
    starts, is_row = _survey(text, separator, layout.width, names, progress)
    first = min(layout.first_line - 1, len(is_row))
    is_row[:first] = False
    skipped: list[Row] = []
    remarks: list[Row] = []  # lone texts: harmless before a repeated header or at the end, else damage

    def row_at(index: int) -> tuple[Row, int]:
        """The row that starts on a line, and the line after it, both from 0."""
        number, record = next(records(lines_from(text, starts[index], index + 1), separator))
        if _swallows_rows(record, separator, layout.width):
            raise unclosed_quote(number)
        return Row(number, split(record, separator)), index + record.count("\n")

    def erase(index: int, after: int) -> None:
        is_row[index] = False
        text[starts[index] : starts[after]] = b"\n" * int(starts[after] - starts[index])

    def refuse_remark_among_rows(before: int) -> None:
        if remarks and is_row[remarks[-1].line : before].any():
            raise _ragged(remarks[0], layout, separator)

    after = first
    for index in np.flatnonzero(~is_row & (np.diff(starts) > 1)).tolist():
        if index < after:
            continue
        progress(0.5 + 0.5 * index / len(is_row))
        refuse_remark_among_rows(index)
        row, after = row_at(index)
        is_row[index:after] = False
        fits = row.reach <= layout.width <= len(row.cells)
        if not row.filled:
            if keeps_blanks and fits and not remarks:
                is_row[index] = True
                continue
        elif row.filled == names or (not fits and row.cells[0].startswith("#")):
            skipped += [*remarks, row]
            remarks = []
        elif fits:
            is_row[index] = True
            continue
        elif _is_remark(row, separator):
            remarks.append(row)
        else:
            raise _ragged(row, layout, separator)
        erase(index, after)
    refuse_remark_among_rows(len(is_row))

    for index in np.flatnonzero(is_row)[:-20:-1].tolist():  # spreadsheets pad footnotes to the full width
        row, after = row_at(index)
        if not row.filled or not (is_total(row, sample) or (_is_footnote(row, sample) and layout.width > 2)):
            break
        remarks.append(row)
        erase(index, after)
    has_spaces = text.find(b" ", starts[first]) >= 0
    lines = np.flatnonzero(is_row) + 1
    codes = np.frombuffer(text, np.uint8)
    gaps = sum(
        np.count_nonzero(codes[at : at + _BLOCK] == ord(separator))
        for at in range(starts[first], len(text), _BLOCK)
    )
    has_overhang = separator == SPACES or gaps != len(lines) * (layout.width - 1)
    return Body(
        memoryview(text), lines, starts[lines - 1], sorted(skipped + remarks), has_spaces, has_overhang
    )


def _survey(
    text: bytearray, separator: str, width: int, names: list[str], progress: Progress
) -> tuple[NDArray[np.intp], Mask]:
    """Where each line starts, and whether it is surely a whole row of data. Only the others need splitting."""
    # The sum of a line's visible bytes is 0 if it is blank, and the header's if it repeats the header.
    header_sum = _visible(np.frombuffer("".join(names).encode(), np.uint8), separator).sum()
    header_word = max(" ".join(names).replace('"', " ").split(), key=len, default="\0").encode()
    bounds, plain, at = [np.zeros(1, np.intp)], [], 0
    while at < len(text):
        progress(0.5 * at / len(text))
        block = text[at : text.find(b"\n", at + _BLOCK) + 1 or None]
        codes = np.frombuffer(block, np.uint8)
        is_end = codes == _NEWLINE
        ends = np.flatnonzero(is_end)
        starts = np.append(0, ends[:-1] + 1)
        is_gap = is_end | (codes == ord(separator))
        if separator == SPACES:
            is_gap |= codes == ord("\t")
        sums = np.add.reduceat(_visible(codes, separator), starts, dtype=np.uint32)
        sure = (sums > 0) & (sums != (header_sum if header_word in block else 0))
        if _QUOTE in block:
            sure &= _close_quoted_gaps(codes, is_gap, ends)
        if separator == SPACES:
            is_gap &= ~np.roll(is_gap, 1)
        extra = np.add.reduceat(is_gap.view(np.uint8), starts, dtype=np.uint32).astype(np.intp) - width
        plain.append(sure & ((extra == 0) | ((extra == 1) & is_gap[ends - 1] & (separator != SPACES))))
        bounds.append(ends + (at + 1))
        at += len(block)
    return np.concatenate(bounds), np.concatenate(plain)


def _visible(codes: Bytes, separator: str) -> Bytes:
    """Zero in place of separators, spaces and quotes, and of all that is not ASCII, which may be a space."""
    return codes * ((codes.view(np.int8) > _QUOTE) & (codes != ord(separator))).view(np.uint8)


def _close_quoted_gaps(codes: Bytes, is_gap: Mask, ends: NDArray[np.intp]) -> Mask:
    """Unmark the separators inside quoted cells, and say in which lines all quotes enclose cells."""
    quotes = np.flatnonzero(codes == _QUOTE)
    counts = np.diff(np.searchsorted(quotes, ends), prepend=0)
    is_simple = counts % 2 == 0
    quotes = quotes[np.repeat(is_simple, counts)]
    before = quotes[::2] - 1
    is_stray = ~is_gap[before] & (codes[before] != _QUOTE)  # inches, perhaps
    is_simple[np.searchsorted(ends, quotes[::2][is_stray])] = False
    is_gap &= np.repeat(np.arange(len(quotes) + 1) % 2 == 0, np.diff(quotes, prepend=0, append=len(codes)))
    return is_simple


def _swallows_rows(text: str, separator: str, width: int) -> bool:
    """Whether the lines inside a quoted cell are whole rows, caught between two stray quotation marks."""
    lines = text.rstrip("\n").split("\n")
    return len(lines) > 1 and all(line.count(separator) == width - 1 for line in lines)


def _is_remark(row: Row, separator: str) -> bool:
    kinds = {kind(cell) for cell in row.filled}
    return kinds == {"word"} and not row.filled[0][0].isdigit() and (row.reach == 1 or separator == SPACES)


def _is_footnote(row: Row, sample: list[Row]) -> bool:
    """Whether a row is one text, which is not a category of its column."""
    is_new = all(other.filled[0] != row.filled[0] for other in sample if other.line != row.line)
    return len(row.filled) == 1 and " " in row.filled[0] and row.has_words and is_new


def _ragged(row: Row, layout: Layout, separator: str) -> InputError:
    count = row.reach if row.reach > layout.width else len(row.cells)
    cure = "Correct or delete the line, or set separator or skip_rows if the table is misread."
    if separator == SPACES and row.has_words:
        cure = f"{SPACES_HINT} {cure}"
    return InputError(
        f"Line {row.line} has {count} cell{'s' * (count != 1)}, but the table has {layout.width} columns. "
        f"Its cells are {quoted(row.cells, most=16)}. {cure}"
    )


def parse(
    body: Body, separator: str, decimal: str, width: int, sample: list[Row], progress: Progress
) -> list[NDArray[Any]]:
    """Each column's cells, as numbers where all are plain numbers or missing, and else as written."""
    cells = {(index, cell) for row in sample for index, cell in enumerate(row.cells[:width])}
    # pandas would respell true and 01, which may be the names of classes.
    textual = {index for index, cell in cells if kind(cell) == "word" or is_padded(cell)}
    while True:
        columns = _parse(body, separator, decimal, width, textual, progress)
        worded = {index for index, values in enumerate(columns) if values.dtype == object}
        if worded <= textual:
            return columns
        textual |= worded  # a late word: the numbers before it are needed as they were written


def parse_as_text(body: Body, separator: str, width: int) -> list[NDArray[np.object_]]:
    columns = _parse(body, separator, ".", width, set(range(width)), lambda share: None)
    return [np.where(pd.isna(cells), "", cells) for cells in columns]


def _parse(
    body: Body, separator: str, decimal: str, width: int, textual: set[int], progress: Progress
) -> list[NDArray[Any]]:
    """In chunks of whole rows, which bounds the memory and lets several cores share the work."""
    missing: dict[Any, Any] = dict.fromkeys(set(range(width)) - textual, MISSING_WORDS)

    def read(span: tuple[int, int]) -> list[NDArray[Any]]:
        frame = pd.read_csv(
            io.BytesIO(body.text[slice(*span)]),
            sep=r"\s+" if separator == SPACES else separator,
            decimal="." if decimal == separator else decimal,
            header=None,
            usecols=range(width) if body.has_overhang else None,
            skipinitialspace=body.has_spaces,
            dtype=dict.fromkeys(textual, object),
            keep_default_na=False,
            na_values=missing if textual else list(MISSING_WORDS),
            low_memory=False,
        )
        arrays = (series.to_numpy() for _, series in frame.items())
        return [compact(values) if values.dtype.kind in "iuf" else values.astype(object) for values in arrays]

    spans = list(pairwise([*body.starts[:: min(_CHUNK // width + 1, 2**18)].tolist(), len(body.text)]))
    pool, chunks = ThreadPoolExecutor(min(os.cpu_count() or 1, 4)), []
    try:
        for chunk in pool.map(read, spans):
            chunks.append(chunk)
            progress(len(chunks) / len(spans))
    except pd.errors.ParserError:
        raise unclosed_quote(body.lines[-1]) from None
    finally:
        pool.shutdown(cancel_futures=True)
    if sum(len(chunk[0]) for chunk in chunks) != len(body.lines) or any(
        len(chunk) != width for chunk in chunks
    ):
        raise InputError("The rows cannot be told apart. Check the file's quotation marks, and separator.")
    return [np.concatenate([chunk.pop(0) for chunk in chunks]) for _ in range(width)]
