"""Which columns make no sense as inputs, and whether the rest are the pixels of a picture."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annviz.data.table import MAX_CLASSES, Column, quoted

_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)?( \(\d+\))?|level_0")
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$")
_COUNTER = re.compile(
    r"index|idx|#|(no|nr)\.?|(row|record|serial|sample|case|obs|s[lr]?)[\W_]*(no|nr|num|number|names?)\.?|row",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(.*[\W_])?(date|datetime|timestamp)", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}|(19|20)\d\d-[01]\d|\d\d?:\d\d(:\d\d)?"
    rf"|(\d\d?[- ])?{_MONTH}[- ](\d\d?,? )?(\d\d){{1,2}})([ T.].*)?",
    re.IGNORECASE,
)
_PIXEL = re.compile(r"(pixel|pix|px)[\W_]*\d.*|\d+x\d+", re.IGNORECASE)


def is_whole(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "iu" or bool((values == np.rint(values)).all())


def present(column: Column) -> NDArray[np.bool_]:
    """For each row, whether the column has a value."""
    return ~np.isnan(column.values) if column.levels is None else column.values >= 0


def screen(columns: list[Column], from_file: bool, declared: set[str]) -> tuple[dict[str, str], int | None]:
    """Why some columns are unfit to be inputs, and the side of the picture that the others form."""
    judged = [column for column in columns if column.name not in declared]
    reasons = {column.name: _not_a_measurement(column) for column in judged}
    starts_unnamed = len(columns) > 2 and columns[0].name == "0" and "0" not in declared
    if from_file and starts_unnamed and _counts_rows(columns[0]):
        reasons["0"] = "a saved row index"
    side = image_side([column for column in columns if not reasons.get(column.name)])
    if side is None:  # a picture needs its constant pixels
        reasons = {column.name: _uninformative(column) or reasons[column.name] for column in judged}
    left_out = {name: reason for name, reason in reasons.items() if reason}
    if len(left_out) == len(columns):  # whatever its name, a lone column of numbers is what the user means
        numbers = [column for column in columns if column.levels is None and not _uninformative(column)]
        if len(numbers) == 1:
            del left_out[numbers[0].name]
    return left_out, side


def screening_notes(kept: list[Column], left_out: dict[str, str], declared: set[str]) -> list[str]:
    """Sentences on the columns that were left out, and on doubtful ones that were kept."""
    notes = []
    for reason in dict.fromkeys(left_out.values()):
        names = [name for name in left_out if left_out[name] == reason]
        notes.append(f"Left out as {reason}: {quoted(names)}.")
    if len(kept) > 1 and kept[0].name not in declared and _counts_rows(kept[0]):
        notes.append(f"'{kept[0].name}' counts the rows. If it is no measurement, leave it out with ignore.")
    if kept and all(column.levels is not None for column in kept):
        notes.append("No input holds numbers, so all are read as categories.")
    return notes


def is_identifier(column: Column) -> bool:
    """Whether a column is named as an identifier, and has too many values to be a category."""
    return bool(_IDENTIFIER.search(column.name)) and _not_a_measurement(column) is not None


def _uninformative(column: Column) -> str | None:
    """Why a column cannot tell rows apart; None if it can."""
    values = column.values[present(column)]
    if not len(values):
        return "empty"
    is_tick = column.levels is not None and len(values) < len(column.values)  # an x, or nothing
    return "constant" if values.min() == values.max() and not is_tick else None


def _counts_rows(column: Column) -> bool:
    """Whether a column runs 0, 1, 2 or 1, 2, 3 and so on."""
    values = column.values
    if column.levels is not None or len(values) < 10 or values[0] not in (0, 1):
        return False
    return np.array_equal(values, np.arange(len(values)) + values[0])


def _not_a_measurement(column: Column) -> str | None:
    """What a column holds if that is labels for the rows, such as identifiers or dates; else None."""
    if column.levels is not None:
        return _unfit_text(column, column.levels)
    # Values alone cannot tell an identifier from a measurement, so the name must say so too.
    name = column.name
    is_index_or_date = any(pattern.fullmatch(name) for pattern in (_SAVED_INDEX, _COUNTER, _DATE_NAME))
    if not (is_index_or_date or _IDENTIFIER.search(name)):
        return None
    values = column.values[present(column)]
    distinct = len(np.unique(values))
    if _DATE_NAME.fullmatch(name):
        return "dates or times" if distinct and values.min() > 10_000 else None
    if not is_whole(values):
        return None
    if _SAVED_INDEX.fullmatch(name):
        return "a saved row index"
    if _COUNTER.fullmatch(name):
        return "a saved row index" if distinct == len(values) else None
    return "an identifier" if distinct == len(values) or distinct > 20 else None


def _unfit_text(column: Column, levels: tuple[str, ...]) -> str | None:
    """What a text column holds if that is no categories; else None."""
    rows, some = int(present(column).sum()), levels[:200]
    if some and sum(bool(_DATE.fullmatch(level)) for level in some) >= 0.8 * len(some):
        return "dates or times"
    is_prose = sum(level.count(" ") for level in some) > 4 * len(some)
    unrepeated = len(levels) == rows >= 5 or len(levels) > max(20, rows / 2)
    if is_prose and (unrepeated or len(levels) > 50):
        return "free text"
    if unrepeated:
        return "names or identifiers"
    return f"having over {MAX_CLASSES:,} categories" if len(levels) > MAX_CLASSES else None


def image_side(columns: list[Column]) -> int | None:
    """The side of the square picture whose pixels the columns are; None if they do not look like pixels."""
    side = math.isqrt(len(columns))
    if side < 8 or side * side != len(columns) or any(column.levels is not None for column in columns):
        return None
    if all(_PIXEL.fullmatch(column.name) for column in columns):
        return side
    step = max(1, len(columns[0].values) // 500)
    pixels = np.nan_to_num(np.column_stack([column.values[::step] for column in columns]))
    brightest = pixels.max()
    share_a_range = np.quantile(pixels.max(axis=0), 0.75) >= brightest / 2
    if pixels.min() < -1 or not 0 < brightest <= 255 or not share_a_range:
        return None
    if is_whole(pixels) and brightest >= 15:
        return side
    # Answers on a scale and scaled measurements share a range too, but only pixels resemble those below.
    centred = pixels - pixels.mean(axis=0)
    covariance_with_below = (centred[:, side:] * centred[:, :-side]).sum()
    return side if covariance_with_below > 0.25 * (centred**2).sum() else None
