"""Choosing what to predict from what."""

import numpy as np

from annviz.data.table import Column, NoTargetError, Problem, Table


def select(
    table: Table, target: tuple[str | int, ...] = (), ignore: tuple[str | int, ...] = (), task: str = "auto"
) -> Problem:
    names = tuple(c.name for c in table.columns)
    target = target or table.target or tuple(n for n in names if n in ("target", "label", "class", "y"))[:1]
    if not target:
        raise NoTargetError(f"Set target to one of: {', '.join(names)}.", names)
    targets = [table.columns[names.index(k) if k in names else int(k)] for k in target]
    features = tuple(c for c in table.columns if c not in targets and c.name not in ignore)
    first = targets[0]
    values, codes = np.unique(first.values, return_inverse=True)
    if first.levels is None and (task == "classification" or (task == "auto" and len(values) <= 10)):
        targets = [Column(first.name, codes, tuple(f"{v:g}" for v in values))]
    rows = np.arange(len(codes))
    return Problem(table.name, features, tuple(targets), rows, image_side=8 if len(features) == 64 else None)
