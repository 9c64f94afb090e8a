"""From whatever a user names, with settings on top, to a run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annviz_resources import resource

from annviz.errors import InputError
from annviz.files.experiment import read_experiment
from annviz.run.changes import changed
from annviz.run.settings import DEFAULTS
from annviz.run.setup import prepare
from annviz.run.trainer import Trainer

WORKED_EXAMPLE = resource("experiments", "worked-example.toml")


def open_run(source: object, changes: Mapping[str, Any]) -> Trainer:
    """The source is None, a built-in name, the path of an experiment or a table, a DataFrame, or (X, y)."""
    if source is None:
        return Trainer(prepare(changed(DEFAULTS, changes)))
    is_named = isinstance(source, str | os.PathLike)
    if is_named and (path := Path(str(source)).expanduser()).suffix.lower() == ".toml":
        return Trainer(prepare(changed(read_experiment(path), changes)))
    if twice := {"data", "inputs"} & changes.keys():
        raise InputError(f"The data is given twice: as the first argument, and as {twice.pop()}.")
    if is_named:
        return Trainer(prepare(changed(DEFAULTS, {"data": source, **changes})))
    from annviz.data.frames import table_from_memory  # pandas is slow to import

    table = table_from_memory(source)
    return Trainer(prepare(changed(DEFAULTS, {"data": table.name, **changes}), table))
