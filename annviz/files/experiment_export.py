"""A run as an experiment file, whose training gives the run's weights."""

import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import tomli_w

from annviz.files.edits import WrittenEdit, describe_run
from annviz.run.design import starting_network
from annviz.run.settings import Settings
from annviz.run.setup import Setup
from annviz.run.source import BUILT_IN, is_typed
from annviz.run.trainer import Trainer

FROM_MEMORY = "# The rows came from memory or a paste. Save them as a table, and set data to its path.\n"


def experiment_toml(trainer: Trainer, folder: Path) -> str:
    """Writes the starting settings and then the edits, with paths that start from that folder."""
    settings, edits = describe_run(trainer)
    # Defaults are left out, except the data: a file with no settings is no experiment.
    values = ({} if is_typed(settings) else {"data": settings.data}) | msgspec.to_builtins(settings)
    values |= _given_start(trainer.setup, settings)
    comment = ""
    if settings.data not in BUILT_IN and not is_typed(settings):
        data = Path(settings.data).expanduser()
        if data.suffix or len(data.parts) > 1 or data.is_file():
            values["data"] = _relative(data, folder)
        else:
            del values["data"]
            comment = FROM_MEMORY
    if settings.labels:
        values["labels"] = _relative(Path(settings.labels).expanduser(), folder)
    return "\n".join([comment + tomli_w.dumps(values), *map(_edit_toml, edits)])


def _given_start(setup: Setup, settings: Settings) -> dict[str, Any]:
    """The starting weights, if they came from elsewhere and the settings would not give them."""
    if np.array_equal(starting_network(settings, setup.design).parameters, setup.start.parameters):
        return {}
    return {
        "weights": [matrix.tolist() for matrix in setup.start.weights],
        "biases": [vector.tolist() for vector in setup.start.biases],
    }


def _edit_toml(edit: WrittenEdit) -> str:
    """One `[[edits]]` table, with a line for each of its keys."""
    lines = ["[[edits]]"]
    for key, value in msgspec.to_builtins(edit).items():
        if isinstance(value, dict):
            lines.append(f"{key} = {{ {', '.join(tomli_w.dumps(value).splitlines())} }}")
        else:
            lines.append(tomli_w.dumps({key: value}).strip())
    return "\n".join([*lines, ""])


def _relative(file: Path, folder: Path) -> str:
    file = file.parent.resolve() / file.name
    name = Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()
    return f"./{name}" if name in BUILT_IN else name
