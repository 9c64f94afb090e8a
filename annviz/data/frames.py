"""Tables from data that is already in memory."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from annviz.data.table import Column, Table


def table_from_memory(data: Any) -> Table:
    if isinstance(data, tuple):
        inputs, targets = (table_from_memory(pd.DataFrame(part)).columns for part in data)
        targets = tuple(replace(c, name="y" if len(targets) == 1 else f"y{c.name}") for c in targets)
        return Table("arrays", inputs + targets, target=tuple(c.name for c in targets))
    columns = []
    for name, cells in data.items():
        if pd.api.types.is_numeric_dtype(cells):
            columns.append(Column(str(name), np.array(cells, float)))
        else:
            codes, levels = pd.factorize(cells, sort=True)
            columns.append(Column(str(name), codes, tuple(map(str, levels))))
    return Table("DataFrame", tuple(columns))
