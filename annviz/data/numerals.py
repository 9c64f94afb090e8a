"""How people write a number, or the lack of one, in a cell."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

# Among words, 'None', '-' and 'Na' may be real categories. Among numbers they cannot be.
MISSING_WORDS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
_MISSING_NUMBERS = {word.casefold() for word in MISSING_WORDS} | {"none", "missing", "-", "–", "—", "."}
SYMBOLS = "%$€£¥₹"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    """What a number looks like with these marks."""
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+)"
    digits = rf"({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?"
    return re.compile(rf"[-+−]?({digits}|inf|infinity)", re.IGNORECASE)


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    ".": str.maketrans("−", "-", ", '’"),
    ",": str.maketrans("−,", "-.", ". '’"),
}


def number(cell: str, decimal: str) -> float | None:
    """The value of a cell, given the decimal mark, or None if it is no number."""
    return float(cell.translate(_PLAIN[decimal])) if _NUMBER[decimal].fullmatch(cell) else None


def lacks_number(cell: str) -> bool:
    """Whether a cell among numbers says that it has none."""
    return cell.casefold() in _MISSING_NUMBERS


def without_symbol(cell: str) -> str:
    """A price or a percentage without its sign."""
    return re.sub(rf" ?[{SYMBOLS}] ?", "", cell, count=1)


def is_padded(cell: str) -> bool:
    """Whether a whole number is written like 01 or +1, which a class name should keep."""
    return re.fullmatch(r"[0+]\d+", cell) is not None


@lru_cache(maxsize=4096)
def kind(cell: str) -> Literal["missing", "number", "word"]:
    """What a cell holds, while the decimal mark is still unknown."""
    if lacks_number(cell):
        return "missing"
    bare = without_symbol(cell)
    return "number" if any(pattern.fullmatch(bare) for pattern in _NUMBER.values()) else "word"


def decimal_votes(cells: Iterable[str]) -> Counter[str]:
    """How many cells are numbers with only one of the decimal marks. 1,234 fits both, so has no vote."""
    votes: Counter[str] = Counter()
    for cell in cells:
        marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(marks) == 1:
            votes[marks[0]] += 1
    return votes
