"""Lines of text as rows of cells, and the separator that fits them."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from annviz.data.layout import Row, usual_length
from annviz.data.numerals import kind
from annviz.errors import InputError

SPACES = " "  # stands for any run of spaces and tabs
# Rarest in ordinary text first: commas may be decimal marks, but regular semicolons are no accident.
_SEPARATORS = ("\t", ";", "|", ",")
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"} | dict.fromkeys(
    ("space", "spaces", "whitespace", "\\s+"), SPACES
)

Lines = Iterable[tuple[int, str]]


def lines_from(text: bytearray, at: int, number: int) -> Iterator[tuple[int, str]]:
    """Numbered lines, from a position in UTF-8 text that ends with a line break."""
    while end := text.find(b"\n", at) + 1:
        yield number, text[at:end].decode()
        at, number = end, number + 1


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
    rows = (
        Row(number, split(text, separator), max(text.count("\n"), 1))
        for number, text in records(lines, separator)
    )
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
