"""annviz from Python."""

import warnings
from collections.abc import Sequence
from typing import Any

from annviz.core.arrays import Array
from annviz.files.opening import open_run
from annviz.files.trace_json import trace_as_json
from annviz.files.worksheet import DECIMALS, worksheet
from annviz.run.findings import findings
from annviz.run.session import Session
from annviz.run.settings import Settings
from annviz.run.summary import status, summarize
from annviz.run.trace import trace_update
from annviz.run.trainer import Trainer


class Run:
    """A network with its data and its history."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer

    def __repr__(self) -> str:
        trainer = self._trainer
        shape = "-".join(map(str, trainer.setup.design.sizes))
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


def train(data: object = None, **settings: Any) -> Run:
    """Trains on a built-in set, a table's or an experiment's path, a DataFrame or (X, y), or continues a Run."""
    trainer = _start(data, settings)
    trainer.advance(epoch=trainer.settings.epochs)
    if trainer.diverged:
        warnings.warn(findings(trainer)[0].message, RuntimeWarning, stacklevel=2)
    return Run(trainer)


def show(data: object = None, *, play: bool = False, speed: float | None = None, **settings: Any) -> Run:
    """Opens the window on what `train` takes, and returns the run as it stood when the window closed."""
    trainer = _start(data, settings)
    from annviz.ui.application import run_window

    return Run(run_window(trainer, play, speed))


def _start(data: object, settings: dict[str, Any]) -> Trainer:
    if not isinstance(data, Run):
        return open_run(data, settings)
    session = Session(data._trainer.copy())
    session.change(settings)
    return session.trainer
