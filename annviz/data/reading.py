"""Tables from delimited text."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from annviz.data.frames import table_from_memory
from annviz.data.table import Reading, Table


def read_table(path: Path, reading: Reading = Reading()) -> Table:  # noqa: B008
    with path.open("rb") as file:
        return replace(table_from_memory(pd.read_csv(file, sep=reading.separator or ",")), name=path.name)
