"""A workbook's sheet as a table. Its rows become delimited text, so that one set of rules serves both."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice
from typing import IO, Any
from zipfile import ZipFile

from annviz.data.table import Progress, Reading, Table, check_size, folded, quoted, stage
from annviz.data.text import read_text
from annviz.errors import InputError, nearest

_CORNER = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,10})"')


def read_workbook(
    name: str, file: IO[bytes], archive: ZipFile | None, reading: Reading, progress: Progress
) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    if archive:
        _check_declared_sizes(name, archive)
    try:
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        wanted = None if reading.sheet is None else _named(name, book.sheet_names, str(reading.sheet))
        sheets = {}
        for index, title in enumerate(book.sheet_names):
            progress(0.4 * index / len(book.sheet_names))
            if (sheet := book.get_sheet_by_name(title, load_merged_cells=False)).height:
                sheets[title] = sheet
    except PasswordError:
        raise InputError(f"{name} is locked with a password. Save a copy without one.") from None
    except CalamineError as error:
        raise InputError(f"{name} is damaged, or is not a workbook: {error}.") from None
    if not sheets or (wanted and wanted not in sheets):
        raise InputError(f"Sheet '{wanted}' of {name} is empty." if wanted else f"{name} is empty.")

    title = wanted or max(sheets, key=lambda title: _holds_table(sheets[title]))
    check_size(name, sheets[title].height * sheets[title].width)
    text = _as_text(sheets[title], reading.decimal or ".", stage(progress, 0.4, 0.9))
    table = read_text(name, text, replace(reading, separator="\t"), stage(progress, 0.9, 1))
    notes = table.notes
    if not wanted and (others := [other for other in sheets if other != title]):
        notes = (f"Sheet '{title}' is read. Set sheet for another: {quoted(others)}.", *notes)
    return replace(table, notes=notes, sheets=tuple(sheets))


def _check_declared_sizes(name: str, archive: ZipFile) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away could take all the memory."""
    for member in archive.namelist():
        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
            with archive.open(member) as sheet:
                corner = _CORNER.search(sheet.read(4096))
            if corner:
                width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1]))
                last = (corner[1] + corner[2]).decode()
                check_size(f"A sheet of {name}, which reaches to cell {last},", width * int(corner[2]))


def _named(name: str, titles: list[str], key: str) -> str:
    by_key = {str(index): title for index, title in enumerate(titles)} | {folded(t): t for t in titles}
    if key not in titles and folded(key) not in by_key:
        raise InputError(f"{name} has no sheet '{key}'. {nearest(key, titles)}")
    return key if key in titles else by_key[folded(key)]


def _holds_table(sheet: Any) -> bool:
    """Whether a sheet has more than a title or lines of notes."""
    return sum(len(row) - row.count("") > 1 for row in islice(sheet.iter_rows(), 300)) > 2


def _as_text(sheet: Any, decimal: str, progress: Progress) -> bytearray:
    """A line for each row, so that messages give the sheet's own row numbers."""
    text, line = bytearray(), io.StringIO()
    writer = csv.writer(line, delimiter="\t", lineterminator="\n")
    for index, row in enumerate(sheet.iter_rows()):
        progress(index / (sheet.end[0] + 1))
        writer.writerow([_written(cell, decimal) for cell in row])
        text += line.getvalue().encode()
        line.truncate(line.seek(0))
    return text


def _written(cell: object, decimal: str) -> str:
    if not isinstance(cell, float):
        return " ".join(str(cell).replace("\0", "").split())
    digits = repr(cell).removesuffix(".0")
    # A fourth decimal keeps 1.234 from being taken for thousands.
    return (digits + "0" * (digits[-4:-3] == "." and "e" not in digits)).replace(".", decimal)
