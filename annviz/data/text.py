"""Delimited text as a table."""

import gzip
import io
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from annviz.data import delimited, numerals
from annviz.data.aligned import has_spaces_in_names, with_tabs
from annviz.data.body import gather, parse, parse_as_text
from annviz.data.cells import Source, distinct_names, read_column, tidy
from annviz.data.decoding import CODE_PAGES, WIDE_MARKS, as_utf8, guess_encoding
from annviz.data.layout import Layout, Row, find_layout, skipped_note, usual_length
from annviz.data.table import MAX_CELLS, Column, Progress, Reading, Table, check_size, stage
from annviz.errors import InputError

_BLOCK = 1 << 20
_MARKUP = re.compile(r'\s*(\{\s*("|$)|\[\s*([\[{]|$)|<(\?xml|!doctype|html|table))', re.IGNORECASE)


def decode(
    path: Path, file: IO[bytes], encoding: str | None, can_rewind: bool, progress: Progress
) -> tuple[bytearray, tuple[str, ...]]:
    """The file as UTF-8 with plain line ends, and notes on that. Working in blocks lets other threads run."""
    start = file.read(_BLOCK)
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x19]", start[:4096]))
    may_have_nuls = encoding or start.startswith(WIDE_MARKS)
    if controls > 0.05 * len(start[:4096]) and not may_have_nuls:
        raise InputError(f"{path.name} is a binary file of an unknown kind. Save the table as CSV in UTF-8.")
    may_be_huge = isinstance(file, gzip.GzipFile) or path.stat().st_size > MAX_CELLS  # a byte or more a cell
    if may_be_huge and len(start) == _BLOCK and can_rewind:
        _refuse_huge(path.name, start, file)
        file.seek(_BLOCK)
    blocks = deque(chain([start], iter(lambda: file.read(_BLOCK), b"")))
    notes: tuple[str, ...] = ()
    if encoding is None and all(block.isascii() for block in blocks):
        encoding = "ascii"
    elif encoding is None:
        encoding = guess_encoding(b"".join(blocks))
        if encoding in CODE_PAGES:
            language = CODE_PAGES[encoding]
            notes = (f"The text is read as {encoding} ({language}). If letters look wrong, set encoding.",)
    text, count = bytearray(), len(blocks)
    for block in as_utf8(path.name, (blocks.popleft() for _ in range(count)), encoding):
        progress(1 - len(blocks) / count)
        text += block
    return text, notes


def read_text(name: str, text: bytearray, reading: Reading, progress: Progress) -> Table:
    """The table in UTF-8 text, which is overwritten."""
    if not text.endswith(b"\n"):
        text += b"\n"
    head = _head(islice(delimited.lines_from(text, 0, 1), reading.skip_rows, None))
    if head and _MARKUP.match(head[0][1]):
        raise InputError(f"{name} holds JSON, XML or a web page, not a table. Save the table as CSV.")
    given = reading.separator
    separator = delimited.named_separator(given) if given else delimited.find_separator(head)
    rows = delimited.rows_of(head, separator)
    if not rows:
        raise InputError(f"{name} is empty{' after skip_rows' if reading.skip_rows else ''}.")
    if separator == delimited.SPACES and has_spaces_in_names(rows, dict(head)):
        return read_text(name, with_tabs(text), replace(reading, separator="\t"), progress)
    rows = _mend_header(rows, separator, dict(head))
    layout = find_layout(rows, reading.header, reading.skip_rows is not None, separator == delimited.SPACES)
    if reading.to_predict and layout.width == 1:  # an empty line is then a row whose one cell is empty
        text = bytearray(re.sub(rb"(?<=\n)\n", b'""\n', text.rstrip() + b"\n"))
    body = gather(text, separator, layout, rows, reading.to_predict, stage(progress, 0, 0.2))
    if not len(body.lines) or (len(rows) == 1 and not any(map(str.isdigit, "".join(rows[0].cells)))):
        raise InputError(f"{name} has a header but no rows of data.")
    check_size(name, len(body.lines) * layout.width)

    sample = [row for row in rows if row.line >= layout.first_line]
    votes = numerals.decimal_votes({cell for row in sample for cell in row.cells})
    source = Source(body.lines, reading.decimal, next(iter(votes)) if len(votes) == 1 else None)
    decimal = source.decimal or source.usual_decimal or "."
    parsed = parse(body, separator, decimal, layout.width, sample, stage(progress, 0.2, 0.9))
    columns = _columns(parsed, layout, source, stage(progress, 0.9, 1))
    if reading.to_predict:
        texts = parse_as_text(body, separator, layout.width)[-len(columns) :]
        columns = [replace(column, written=cells) for column, cells in zip(columns, texts, strict=True)]
    if separator == "," and layout.header:
        columns[-1] = _suspect_split(columns[-1], layout.header)

    skipped = [*layout.skipped, *body.skipped]
    notes = [skipped_note(skipped)] if skipped else []
    if layout.header is None and reading.header is None:
        notes.append("The file has no header, so columns are named by position from 0.")
    elif layout.header and reading.header is None and not layout.header.has_words:
        notes.append(f"Line {layout.header.line} is read as the header. If it is data, set header to false.")
    return Table(
        name, tuple(columns), tuple(notes), lines=source.lines, decimal=source.decimal or source.usual_decimal
    )


def _refuse_huge(name: str, start: bytes, rest: IO[bytes]) -> None:
    """Count the cells without keeping any. Separators are ASCII, so the encoding does not matter."""
    head = _head(enumerate(io.StringIO(start.decode("latin-1").replace("\0", ""), newline=None)))
    rows = delimited.rows_of(head, delimited.find_separator(head))
    width, lines = usual_length(rows) if rows else 1, -len(head)  # those lines may be titles
    for block in chain([start], iter(lambda: rest.read(_BLOCK), b"")):
        lines += block.count(b"\n" if b"\n" in start else b"\r")
        check_size(name, lines * width)


def _head(lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    """Take enough lines to judge the layout by, and fewer when they are long."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line[1])
        if len(head) >= 300 or (len(head) >= 20 and size > 50_000):
            break
    return head


def _mend_header(rows: list[Row], separator: str, lines: dict[int, str]) -> list[Row]:
    """NumPy puts a # before its header, and R gives no name to its column of row names."""
    header, rest = rows[0], rows[1:]
    cells = header.cells
    if cells[0].startswith("# ") and len(cells) > 1:
        cells = [cells[0][2:], *cells[1:]]
    elif rest and separator == delimited.SPACES and cells[0] == "#" and len(cells) > usual_length(rest):
        cells = cells[1:]
    elif len(rest) > 1 and 1 < len(cells) == usual_length(rest) - 1 and _are_named(rest, separator, lines):
        cells = ["", *cells]
    return [header._replace(cells=cells), *rest]


def _are_named(rows: list[Row], separator: str, lines: dict[int, str]) -> bool:
    """Whether each row starts with a name of its own, and did not get its extra cell from a decimal comma."""
    names = [row.cells[0] for row in rows]
    kinds = set(map(numerals.kind, names))
    has_data_first = "number" in map(numerals.kind, rows[0].cells[1:])  # and not a header, below a title
    if len(set(names)) < len(names) or (not has_data_first and kinds != {"number"}):
        return False
    if all(lines[row.line].startswith('"') for row in rows):
        return True
    if separator == "," and not any("." in cell for row in rows for cell in row.cells[1:]):
        return False
    return kinds == {"word"} or names == [str(number + 1) for number in range(len(rows))]


def _columns(parsed: list[NDArray[Any]], layout: Layout, source: Source, progress: Progress) -> list[Column]:
    """Name the columns, leaving out the empty margins that a spreadsheet saves."""
    titles = [tidy(cell) for cell in layout.header.cells] if layout.header else []
    titles = (titles + [""] * layout.width)[: layout.width]
    margin = 0
    while margin < layout.width - 1 and not titles[margin] and _is_blank(parsed[margin]):
        margin += 1
    prefix = "Unnamed: " if layout.header else ""  # as pandas names them, so a saved index has one name
    names = distinct_names(title or f"{prefix}{index}" for index, title in enumerate(titles[margin:]))
    columns: list[Column] = []
    for name in names:
        progress(len(columns) / len(names))
        # Letting go of each parsed column frees its memory for the next, so the table is never held twice.
        columns.append(read_column(name, pd.Series(parsed.pop(margin), copy=False), source))
    return columns


def _is_blank(cells: NDArray[Any]) -> bool:
    return bool((pd.isna(cells) | (cells == "")).all())


def _suspect_split(last: Column, header: Row) -> Column:
    """Digits past the last name are what is left when commas mark both decimals and cells."""
    if not last.name.startswith("Unnamed: ") or last.levels is not None or np.nansum(last.values % 1):
        return last
    fault = (
        f"The last column has numbers but no name in line {header.line}. Decimal commas in "
        f"'{header.filled[-1]}' seem to have been taken for separators, so that 4,1 became 4 and 1. "
        f"Save the file with another separator or decimal mark. If the column is sound, name it, "
        f"or set ignore to '{last.name}'."
    )
    return replace(last, fault=fault)
