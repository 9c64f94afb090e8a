"""The files that a run can leave as. None of them holds the rows of a user's table."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import tomli_w

from annviz.files.script import numpy_script
from annviz.files.writing import replacing, write_file
from annviz.run.history import LOSS, UPDATES
from annviz.run.source import BUILT_IN, is_typed
from annviz.run.trainer import Trainer


@dataclass(frozen=True)
class Export:
    label: str
    write: Callable[[Trainer, Path], None]


def _write_onnx(trainer: Trainer, path: Path) -> None:
    from annviz.files.onnx_export import onnx_model  # onnx is slow to import

    write_file(path, onnx_model(trainer).SerializeToString())


def _write_script(trainer: Trainer, path: Path) -> None:
    write_file(path, numpy_script(trainer).encode())


def _write_weights(trainer: Trainer, path: Path) -> None:
    network = trainer.learner.network
    arrays: dict[str, Any] = {}
    for layer, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
        arrays |= {f"W{layer}": weights, f"b{layer}": biases}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


def _write_history(trainer: Trainer, path: Path) -> None:
    """A row for each update with a loss on record. The other losses of that row are empty."""
    rows: dict[float, list[str]] = {}
    for at, name in enumerate(("train", "test", "batch")):
        for point in trainer.curves[name].until(trainer.progress.updates).tolist():
            *when, loss = (repr(number).removesuffix(".0") for number in point)
            rows.setdefault(point[UPDATES], [*when, "", "", ""])[LOSS + at] = loss
    lines = ["update,epoch,samples,seconds,train_loss,test_loss,batch_loss"]
    lines += [",".join(rows[update]) for update in sorted(rows)]
    write_file(path, "\n".join([*lines, ""]).encode())


def _write_experiment(trainer: Trainer, path: Path) -> None:
    settings = trainer.chosen
    # Defaults are left out, except the data: a file with no settings is no experiment.
    values = ({} if is_typed(settings) else {"data": settings.data}) | msgspec.to_builtins(settings)
    folder, comment = path.expanduser().parent.resolve(), ""
    if settings.data not in BUILT_IN and not is_typed(settings):
        data = Path(settings.data).expanduser()
        if data.suffix or len(data.parts) > 1 or data.is_file():
            values["data"] = _relative(data, folder)
        else:
            del values["data"]
            comment = (
                "# The rows came from memory or a paste. Save them as a table, and set data to its path.\n"
            )
    if settings.labels:
        values["labels"] = _relative(Path(settings.labels).expanduser(), folder)
    write_file(path, (comment + tomli_w.dumps(values)).encode(errors="replace"))


def _relative(file: Path, folder: Path) -> str:
    file = file.parent.resolve() / file.name
    name = Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()
    return f"./{name}" if name in BUILT_IN else name


EXPORTS = {
    ".onnx": Export("ONNX model", _write_onnx),
    ".py": Export("NumPy script", _write_script),
    ".npz": Export("Weights", _write_weights),
    ".csv": Export("Loss history", _write_history),
    ".toml": Export("Experiment settings", _write_experiment),
}
