"""A run that starts from the layers and weights of an ONNX model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annviz.data.table import Table
from annviz.errors import InputError
from annviz.run.trainer import Trainer


def open_model(path: Path, changes: Mapping[str, Any], table: Table | None = None) -> Trainer:
    raise InputError(f"{path.name} cannot be opened.")
