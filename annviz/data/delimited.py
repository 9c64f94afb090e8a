"""Lines of text as rows of cells: which separator fits, and which lines belong to the table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from annviz.data.layout import Layout, Row, is_total, usual_length
from annviz.data.numerals import kind
from annviz.errors import InputError

SPACES = " "  # stands for any run of spaces and tabs
# Rarest in ordinary text first: commas may be decimal marks, but regular semicolons are no accident.
_SEPARATORS = ("\t", ";", "|", ",")
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"} | dict.fromkeys(
    ("space", "spaces", "whitespace", "\\s+"), SPACES
)
_QUOTED = re.compile(r'"[^"]*"')

Lines = Iterable[tuple[int, str]]


@dataclass
class Body:
    """The rows of data, as UTF-8 that pandas can parse with no further choices."""

    text: io.BytesIO = field(default_factory=io.BytesIO)
    lines: list[int] = field(default_factory=list)
    skipped: list[Row] = field(default_factory=list)
    has_spaces: bool = False  # pandas is a fifth faster when it need not skip any


def named_separator(setting: str) -> str:
    separator = _NAMED.get(setting.casefold(), setting)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f"separator must be one character, 'tab' or 'space', not '{setting}'.")
    return separator


def split(text: str, separator: str) -> list[str]:
    if separator == SPACES:
        text = text.replace("\t", " ").strip()
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    return [" ".join(cell.split()) for cell in cells]


def records(lines: Lines, separator: str) -> Iterator[tuple[int, str]]:
    """Lines, joined where a quoted cell holds a line break."""
    remaining = iter(lines)
    for number, text in remaining:
        if '"' in text:
            parts: list[str] = []
            taken = _recorded(chain([text], (following for _, following in remaining)), parts, separator)
            try:
                next(csv.reader(taken, delimiter=separator, skipinitialspace=True))
            except csv.Error:
                raise unclosed_quote(number) from None
            text = "".join(parts)
        yield number, text


def _recorded(texts: Iterable[str], parts: list[str], separator: str) -> Iterator[str]:
    for text in texts:
        parts.append(text)
        yield text.replace("\t", " ") if separator == SPACES else text


def unclosed_quote(line: int) -> InputError:
    return InputError(f"Line {line} opens a quotation mark that is not closed. Close or remove it.")


def rows_of(lines: Lines, separator: str) -> list[Row]:
    rows = (Row(number, split(text, separator)) for number, text in records(lines, separator))
    return [row for row in rows if row.filled]


def find_separator(lines: Lines) -> str:
    """The separator that gives the most regular grid. Titles and decimal commas mislead csv.Sniffer."""
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    most = max(fit["rows"] for fit in fits.values())
    best = next(separator for separator, fit in fits.items() if fit["rows"] >= 0.7 * most) if most else ","
    marked, spaced = fits[best], _fit(lines, SPACES)
    tidier = spaced["rows"] > marked["rows"] or (
        spaced["rows"] == marked["rows"] and spaced["word"] < marked["word"]
    )
    return SPACES if tidier and (spaced["number"] > marked["number"] or not most) else best


def _fit(lines: Lines, separator: str) -> Counter[str]:
    """How many rows have the usual length, and the kinds of their cells."""
    try:
        rows = rows_of(lines, separator)
    except (InputError, csv.Error):
        return Counter()
    if not rows or (length := usual_length(rows)) == 1:
        return Counter()
    regular = [row for row in rows if len(row.cells) == length]
    return Counter(kind(cell) for row in regular for cell in row.cells) + Counter(rows=len(regular))


def gather(lines: Lines, separator: str, layout: Layout, sample: list[Row]) -> Body:
    """Keep the rows of data. pandas would pad a short row silently, so lengths are checked here."""
    body = Body()
    names = layout.header.filled if layout.header and layout.header.has_words else None
    remarks: list[Row] = []  # lone texts: harmless before a repeated header or at the end, else damage
    last, last_start = "", 0
    for number, text in records(lines, separator):
        if '"' in text and _swallows_rows(text, separator, layout.width):
            raise unclosed_quote(number)
        if not _is_plain(text, separator, layout.width, names):
            row = Row(number, split(text, separator))
            if not row.filled:
                continue
            fits = row.reach <= layout.width <= len(row.cells)
            if row.filled == names or (not fits and row.cells[0].startswith("#")):
                body.skipped += [*remarks, row]
                remarks = []
                continue
            if not fits and _is_remark(row, separator):
                remarks.append(row)
                continue
            if not fits:
                raise _ragged(row, layout)
        if remarks:
            raise _ragged(remarks[0], layout)
        last, last_start = text, body.text.tell()
        body.text.write(text.encode())
        body.lines.append(number)
        body.has_spaces |= " " in text
    if body.lines and is_total(row := Row(body.lines[-1], split(last, separator)), sample):
        body.text.truncate(last_start)
        body.lines.pop()
        body.skipped.append(row)
    body.skipped += remarks
    body.text.seek(0)
    return body


def _is_plain(text: str, separator: str, width: int, names: list[str] | None) -> bool:
    """Whether a line is surely a row of data. Most are, and splitting them all would double the time."""
    start = text[:200].replace(separator, " ").replace('"', "").strip()
    if not start or (names and start.startswith(names[0])):
        return False
    if '"' in text:
        text = _QUOTED.sub("_", text)
    if separator == SPACES:
        return len(text.split()) == width
    extra = text.count(separator) + 1 - width
    return extra == 0 or (extra == 1 and text.endswith(separator + "\n"))


def _swallows_rows(text: str, separator: str, width: int) -> bool:
    """Whether the lines inside a quoted cell are whole rows, caught between two stray quotation marks."""
    lines = text.rstrip("\n").split("\n")
    return len(lines) > 1 and all(line.count(separator) == width - 1 for line in lines)


def _is_remark(row: Row, separator: str) -> bool:
    kinds = {kind(cell) for cell in row.filled}
    return kinds == {"word"} and not row.filled[0][0].isdigit() and (row.reach == 1 or separator == SPACES)


def _ragged(row: Row, layout: Layout) -> InputError:
    count = row.reach if row.reach > layout.width else len(row.cells)
    return InputError(
        f"Line {row.line} has {count} cell{'s' * (count != 1)}, but the table has {layout.width} columns. "
        "Correct or delete the line, or set separator or skip_rows if the table is misread."
    )
