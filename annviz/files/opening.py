"""From whatever a user names, with settings on top, to a run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annviz.errors import InputError
from annviz.files.experiment import open_experiment, read_lesson
from annviz.files.saved_run import load_run
from annviz.run.changes import changed
from annviz.run.lesson import Lesson
from annviz.run.session import Session
from annviz.run.settings import DEFAULTS
from annviz.run.setup import prepare
from annviz.run.trainer import Trainer
from annviz_resources import resource

WORKED_EXAMPLE = resource("experiments", "worked-example.toml")
NOT_TABLES = (".toml", ".annviz", ".onnx")


def open_run(source: object, changes: Mapping[str, Any]) -> Trainer:
    """The source is None, a built-in name, a file's path, a DataFrame, (X, y), or a run to carry on with."""
    if source is None:
        return Trainer(prepare(changed(DEFAULTS, changes)))
    if isinstance(source, Trainer):
        session = Session(source.copy())
        session.change(changes)
        return session.trainer
    is_named = isinstance(source, str | os.PathLike)
    path = Path(str(source) if is_named else "").expanduser()
    match path.suffix.lower():
        case ".toml":
            return open_experiment(path, changes)
        case ".annviz":
            return open_run(load_run(path), changes)
        case ".onnx":
            from annviz.files.onnx_import import open_model

            return open_model(path, changes)
    if twice := {"data", "inputs"} & changes.keys():
        raise InputError(f"The data is given twice: as the first argument, and as {twice.pop()}.")
    if is_named:
        return Trainer(prepare(changed(DEFAULTS, {"data": source, **changes})))
    from annviz.data.frames import table_from_memory  # pandas is slow to import

    table = table_from_memory(source)
    return Trainer(prepare(changed(DEFAULTS, {"data": table.name, **changes}), table))


def lesson_in(source: object) -> Lesson | None:
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else Path()
    return read_lesson(path) if path.suffix.lower() == ".toml" else None
