"""A file of delimited text as a table."""

import csv
import gzip
import io
import math
import re
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from annviz.data import delimited, numerals
from annviz.data.cells import Source, distinct_names, read_column, tidy
from annviz.data.layout import Layout, Row, find_layout, skipped_note, usual_length
from annviz.data.table import MAX_CELLS, Column, Progress, Reading, Table, check_size
from annviz.errors import InputError

_AUTOMATIC = Reading()
# In order of trust: bytes that are valid UTF-8 are UTF-8, however well they also read as cp1252.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 1 << 20
_MARKUP = re.compile(r'\s*(\{\s*("|$)|\[\s*([\[{]|$)|<(\?xml|!doctype|html|table))', re.IGNORECASE)


def read_table(path: Path, reading: Reading = _AUTOMATIC, progress: Progress | None = None) -> Table:
    """Read delimited text, gzipped or not, finding out whatever `reading` leaves open."""
    if reading.decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', not '{reading.decimal}'.")
    if (reading.skip_rows or 0) < 0:
        raise InputError(f"skip_rows must be 0 or more, not {reading.skip_rows}.")
    try:
        return _read(path, reading)
    except FileNotFoundError:
        raise InputError(f"There is no file at {path}.") from None
    except (OSError, EOFError, zlib.error, csv.Error, UnicodeError) as error:
        raise InputError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _read(path: Path, reading: Reading) -> Table:
    lines = islice(enumerate(_text_lines(path), start=1), reading.skip_rows, None)
    head = _head(lines)
    if head and _MARKUP.match(head[0][1]):
        raise InputError(f"{path.name} holds JSON, XML or a web page, not a table. Save the table as CSV.")
    given = reading.separator
    separator = delimited.named_separator(given) if given else delimited.find_separator(head)
    rows = delimited.rows_of(head, separator)
    if not rows:
        raise InputError(f"{path.name} is empty{' after skip_rows' if reading.skip_rows else ''}.")
    rows = _mend_header(rows, separator)
    layout = find_layout(rows, reading.header, reading.skip_rows is not None, separator == delimited.SPACES)
    data = dropwhile(lambda line: line[0] < layout.first_line, chain(head, lines))
    body = delimited.gather(data, separator, layout, rows)
    if not body.lines or (len(rows) == 1 and not any(map(str.isdigit, "".join(rows[0].cells)))):
        raise InputError(f"{path.name} has a header but no rows of data.")
    check_size(path.name, len(body.lines) * layout.width)

    sample = [row for row in rows if row.line >= layout.first_line]
    votes = numerals.decimal_votes({cell for row in sample for cell in row.cells})
    source = Source(np.array(body.lines), reading.decimal, next(iter(votes)) if len(votes) == 1 else None)
    columns = _columns(_parse(body, separator, layout.width, sample, source), layout, source)
    if separator == "," and layout.header:
        columns[-1] = _suspect_split(columns[-1], layout.header)

    skipped = [*layout.skipped, *body.skipped]
    notes = [skipped_note(skipped)] if skipped else []
    if layout.header is None and reading.header is None:
        notes.append("The file has no header, so columns are named by position from 0.")
    elif layout.header and reading.header is None and not layout.header.has_words:
        notes.append(f"Line {layout.header.line} is read as the header. If it is data, set header to false.")
    return Table(path.name, tuple(columns), tuple(notes), lines=source.lines)


def _text_lines(path: Path) -> Iterator[str]:
    with path.open("rb") as stored:
        file = gzip.GzipFile(fileobj=stored) if stored.peek(2).startswith(b"\x1f\x8b") else stored
        start = file.read(_BLOCK)
        _refuse_binary(path.name, start)
        may_be_huge = file is not stored or path.stat().st_size > MAX_CELLS  # a cell takes a byte or more
        if may_be_huge and len(start) == _BLOCK and stored.seekable():
            _refuse_huge(path.name, start, file)
            file.seek(0)
            start = b""
        content = start + file.read()
    matches = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        )
    for line in io.TextIOWrapper(io.BytesIO(content), match.encoding):
        yield line.replace("\0", "").lstrip("\ufeff")  # pandas would end a cell at a NUL


def _refuse_binary(name: str, start: bytes) -> None:
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{name} is a workbook or an archive, not delimited text. Save the table as CSV.")
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x19]", start[:4096]))
    if controls > 0.05 * len(start[:4096]) and not start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{name} is a binary file, not delimited text. Save the table as CSV in UTF-8.")


def _refuse_huge(name: str, start: bytes, rest: io.BufferedIOBase) -> None:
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


def _mend_header(rows: list[Row], separator: str) -> list[Row]:
    """NumPy puts a # before its header, and R gives no name to its column of row numbers."""
    (line, cells), rest = rows[0], rows[1:]
    if cells[0].startswith("# ") and len(cells) > 1:
        cells = [cells[0][2:], *cells[1:]]
    elif rest and separator == delimited.SPACES and cells[0] == "#" and len(cells) > usual_length(rest):
        cells = cells[1:]
    elif len(rest) > 1 and separator != "," and 1 < len(cells) == usual_length(rest) - 1:
        numbered = all(row.cells[0] == str(number) for number, row in enumerate(rest, start=1))
        cells = ["", *cells] if numbered else cells
    return [Row(line, cells), *rest]


def _parse(
    body: delimited.Body, separator: str, width: int, sample: list[Row], source: Source
) -> "list[pd.Series[Any]]":
    cells = {(index, cell) for row in sample for index, cell in enumerate(row.cells[:width])}
    # pandas would respell true and 01, which may be the names of classes.
    textual = {index for index, cell in cells if numerals.kind(cell) == "word" or numerals.is_padded(cell)}
    missing: dict[Any, Any] = dict.fromkeys(set(range(width)) - textual, numerals.MISSING_WORDS)
    decimal = source.decimal or source.usual_decimal or "."
    try:
        with body.text, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                body.text,
                sep=r"\s+" if separator == delimited.SPACES else separator,
                decimal="." if decimal == separator else decimal,
                header=None,
                usecols=range(width),
                skipinitialspace=body.has_spaces,
                dtype=dict.fromkeys(textual, str),
                keep_default_na=False,
                na_values=missing,
            )
    except pd.errors.ParserError:
        raise delimited.unclosed_quote(body.lines[-1]) from None
    if len(frame) != len(body.lines):
        raise InputError("The rows cannot be told apart. Check the file's quotation marks, and separator.")
    return [series for _, series in frame.items()]


def _columns(parsed: "list[pd.Series[Any]]", layout: Layout, source: Source) -> list[Column]:
    """Name the columns, leaving out the empty margins that a spreadsheet saves."""
    titles = [tidy(cell) for cell in layout.header.cells] if layout.header else []
    titles = (titles + [""] * layout.width)[: layout.width]
    margin = 0
    while margin < layout.width - 1 and not titles[margin] and _is_blank(parsed[margin]):
        margin += 1
    prefix = "Unnamed: " if layout.header else ""  # as pandas names them, so a saved index has one name
    names = distinct_names(title or f"{prefix}{index}" for index, title in enumerate(titles[margin:]))
    # Letting go of each parsed column frees its memory for the next, so the table is never held twice.
    return [read_column(name, parsed.pop(margin), source) for name in names]


def _is_blank(cells: "pd.Series[Any]") -> bool:
    return bool((cells.isna() | cells.eq("")).all())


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
