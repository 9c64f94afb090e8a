"""annviz from Python."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from annviz.core.arrays import Array
from annviz.errors import InputError
from annviz.files.opening import lesson_in, open_run
from annviz.files.saved_run import check_run_name, load_run, save_run
from annviz.files.trace_json import trace_as_json
from annviz.files.worksheet import DECIMALS, worksheet
from annviz.files.writing import check_writable
from annviz.run.comparison import advance_together
from annviz.run.findings import findings
from annviz.run.settings import Settings
from annviz.run.summary import status, summarize
from annviz.run.trace import trace_update
from annviz.run.trainer import Trainer

if TYPE_CHECKING:
    from annviz.files.predictions import Predictions

StrPath = str | os.PathLike[str]
PICTURES = (".svg", ".pdf", ".png", ".gif")


class Run:
    """A network with its data and its history."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer

    def __repr__(self) -> str:
        trainer = self._trainer
        shape = trainer.setup.design.shape
        name = trainer.setup.dataset.problem.name
        return f"<Run: {shape} on {name}, {status(trainer)} at epoch {trainer.progress.epoch}>"

    @property
    def settings(self) -> Settings:
        return self._trainer.settings

    @property
    def summary(self) -> dict[str, Any]:
        """What `annviz train --json` prints."""
        return summarize(self._trainer)

    @property
    def notes(self) -> list[str]:
        """What was done to the data, such as columns left out."""
        return self._trainer.setup.notes

    @property
    def weights(self) -> list[Array]:
        """Copies, in which weights[l][j, i] runs from neuron i to neuron j."""
        return [weights.copy() for weights in self._trainer.learner.network.weights]

    @property
    def biases(self) -> list[Array]:
        return [biases.copy() for biases in self._trainer.learner.network.biases]

    def predict(self, data: object) -> NDArray[Any]:
        """The user's own labels, or numbers in the user's units, for a path, a DataFrame or an array of rows."""
        return self._predictions(data).values

    def probabilities(self, data: object) -> NDArray[Any]:
        """A row for each of the data's, and a column for each of `summary["classes"]`."""
        if (probabilities := self._predictions(data).probabilities) is None:
            raise InputError("Only a classification has probabilities.")
        return probabilities

    def save(self, path: StrPath) -> None:
        """The whole run, with its rows, as a file for `load`."""
        check_run_name(Path(path))
        save_run(self._trainer, Path(path))

    def export(self, path: StrPath, view: str | None = None, theme: str = "light") -> None:
        """What the suffix names: the model, its weights, the history, the settings, a picture or a film."""
        from annviz.files.exports import EXPORTS

        path = Path(path)
        check_writable(path, spared=self.settings.data)
        if export := EXPORTS.get(path.suffix.lower()):
            export.write(self._trainer, path)
        elif path.suffix.lower() in PICTURES:
            from annviz.ui.application import export_picture

            export_picture(self._trainer, path, view, theme)
        else:
            raise InputError(f"{path.name} must end in one of {', '.join([*EXPORTS, *PICTURES])}.")

    def trace(
        self,
        rows: Sequence[int] | None = None,
        format: str = "json",
        *,
        answers: bool = True,
        notation: str = "auto",
        decimals: int = DECIMALS,
    ) -> Any:
        """One update, on those rows of the data or on the next batch. The run is not changed.

        As "json" it is a dictionary of every number; as "text", "markdown" or "latex", a worksheet.
        """
        batch = None if rows is None else self._trainer.setup.dataset.find(rows)
        trace = trace_update(self._trainer.coming(), batch)
        return (
            trace_as_json(trace)
            if format == "json"
            else worksheet(trace, format, answers, notation, decimals)
        )

    def _predictions(self, data: object) -> "Predictions":
        from annviz.files.predictions import predict, table_for_prediction

        predictions = predict(self._trainer, table_for_prediction(self._trainer, data))
        for note in predictions.notes:
            warnings.warn(note, stacklevel=3)
        return predictions


def load(path: StrPath) -> Run:
    """Opens a saved run."""
    return Run(load_run(Path(path).expanduser()))


def train(data: object = None, **settings: Any) -> Run:
    """Trains on a built-in set, a file's path, a DataFrame or (X, y), or continues a Run."""
    trainer = _start(data, settings)
    advance_together([trainer])
    if trainer.diverged:
        warnings.warn(findings(trainer)[0].message, RuntimeWarning, stacklevel=2)
    return Run(trainer)


def show(data: object = None, *, play: bool = False, speed: float | None = None, **settings: Any) -> Run:
    """Opens the window on what `train` takes, and returns the run as it stood when the window closed."""
    trainer = _start(data, settings)
    from annviz.ui.application import run_window

    return Run(run_window(trainer, play, speed, lesson_in(data)))


def _start(data: object, settings: dict[str, Any]) -> Trainer:
    return open_run(data._trainer if isinstance(data, Run) else data, settings)
