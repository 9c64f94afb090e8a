"""Text whose columns are lined up with spaces, and whose names have spaces too."""

import re

from annviz.data.numerals import kind
from annviz.data.readers.layout import Row, usual_length

_GAP = re.compile(r"[ \t]{2,}|\t")


def has_spaces_in_names(rows: list[Row], lines: dict[int, str]) -> bool:
    """Whether rows that were split at every space are ragged, but are a grid if split at wider gaps only."""
    wide = [Row(row.line, _GAP.split(lines[row.line].strip())) for row in rows]
    length = usual_length(wide)
    fitting = [index for index, row in enumerate(wide) if len(row.cells) == length]
    if length < 2 or len(fitting) < max(3, 0.8 * len(rows)):
        return False
    is_ragged = len({len(rows[index].cells) for index in fitting}) > 1
    spaced = [cell for index in fitting for cell in wide[index].cells if " " in cell]
    return is_ragged and all(kind(cell.split()[0]) == "word" for cell in spaced)


def with_tabs(lines: list[str]) -> list[str]:
    """The lines with a tab for each gap between columns."""
    return [_GAP.sub("\t", line.strip()) + "\n" for line in lines]
