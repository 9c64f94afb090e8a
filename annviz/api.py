"""annviz from Python."""

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from annviz.analysis.comparison import checked_varied, entries
from annviz.analysis.findings import findings
from annviz.analysis.summary import status, summarize
from annviz.core.arrays import Array
from annviz.errors import InputError
from annviz.experiment.automatic import worked_out
from annviz.experiment.settings import Settings
from annviz.files.opening import Document, open_document
from annviz.files.saved.saved_run import check_run_name, load_with_pins, save_run
from annviz.files.saved.succession import check_succession
from annviz.files.trace_json import trace_as_json
from annviz.files.worksheet import DECIMALS, worksheet
from annviz.session.pins import Pin
from annviz.signals import is_main_thread
from annviz.stepping.trace import trace_update
from annviz.training.sweep import Sweep
from annviz.training.trainer import Trainer

if TYPE_CHECKING:
    import pandas as pd

    from annviz.files.predictions import Predictions

StrPath = str | os.PathLike[str]


class Run:
    """A network with its data and its history. `train`, `show` and `load` each give one.

    Examples
    --------
    >>> run = annviz.train("iris", hidden=[8])
    >>> run.summary["layers"]
    [4, 8, 3]
    """

    def __init__(self, trainer: Trainer, pins: Sequence[Pin] = ()) -> None:
        self._trainer, self._pins = trainer, pins

    def __repr__(self) -> str:
        trainer = self._trainer
        shape = trainer.setup.design.shape
        name = trainer.setup.dataset.problem.name
        return f"<Run: {shape} on {name}, {status(trainer)} at epoch {trainer.progress.epoch}>"

    @property
    def settings(self) -> Settings:
        """The settings in effect, as a frozen object with an attribute for each.

        A setting of the network or the descent that was left on auto has the value that it came to.

        Examples
        --------
        >>> annviz.train("iris", epochs=5).settings.epochs
        5
        """
        return worked_out(self._trainer.setup, self._trainer.settings)

    @property
    def summary(self) -> dict[str, Any]:
        """What became of the run, as the dictionary that `annviz train --json` prints.

        It has the `status`, the `verdict`, the losses, the accuracy or R² on the training and the test rows, the
        constant answer's `baseline`, more `metrics`, the `settings` and the `findings`.
        A figure that does not apply is None.

        Examples
        --------
        >>> annviz.train("iris").summary["status"]
        'finished'
        """
        return summarize(self._trainer)

    @property
    def notes(self) -> list[str]:
        """What was done to the data unasked, such as columns left out, as a list of sentences.

        Examples
        --------
        >>> any("Missing" in note for note in annviz.train("penguins", epochs=1).notes)
        True
        """
        return self._trainer.setup.notes

    @property
    def weights(self) -> list[Array]:
        """A copy of each layer's matrix, in which weights[l][j, i] runs from neuron i to neuron j.

        They work on encoded inputs, which are scaled and one-hot.

        Examples
        --------
        >>> [matrix.shape for matrix in annviz.train("iris", hidden=[8]).weights]
        [(8, 4), (3, 8)]
        """
        return [weights.copy() for weights in self._trainer.learner.network.weights]

    @property
    def biases(self) -> list[Array]:
        """A copy of each layer's vector of biases.

        Examples
        --------
        >>> [len(vector) for vector in annviz.train("iris", hidden=[8]).biases]
        [8, 3]
        """
        return [biases.copy() for biases in self._trainer.learner.network.biases]

    @property
    def test_rows(self) -> list[int]:
        """The numbers of the test rows in the source, from 0. With `test_data`, the source is that table.

        Examples
        --------
        >>> len(annviz.train("iris", epochs=0, test_share=0.2).test_rows)
        30
        """
        return self._trainer.setup.dataset.test_rows.tolist()

    def evaluate(self, X: object, y: object = None) -> dict[str, Any]:
        """Scores the network on labelled rows, and trains nothing.

        What had to be assumed about the rows, and whether the run was trained on some, is told in a warning.

        Parameters
        ----------
        X : path, DataFrame, array or list of rows
            As for `predict`. Without `y`, it must hold the target too.
        y : array, Series or list, optional
            The true label or number of each row. A class that training never saw raises an InputError.

        Returns
        -------
        dict
            What `annviz evaluate --json` prints: `rows`, `loss`, `accuracy` or `r2`, the constant answer's
            `baseline`, and more `metrics`.

        Examples
        --------
        >>> annviz.train("iris").evaluate([[5.2, 3.6, 1.3, 0.2]], ["setosa"])["accuracy"]
        1.0
        """
        from annviz.files.scoring import evaluation_as_json, fit_of_table, labelled_table

        fit, notes = fit_of_table(self._trainer, labelled_table(self._trainer, X, y))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return evaluation_as_json(fit)

    def predict(self, data: object) -> NDArray[Any]:
        """Predicts the target of new rows. What had to be assumed about them is told in a warning.

        Parameters
        ----------
        data : path, DataFrame, array or list of rows
            In the units of the training table. Named columns are matched by name, and others by position.

        Returns
        -------
        ndarray
            For each row, one of your own labels, or a number in the target's units. With several targets,
            a row of numbers.

        Examples
        --------
        >>> annviz.train("iris").predict([[5.1, 3.5, 1.4, 0.2]]).tolist()
        ['setosa']
        """
        return self._predictions(data).values

    def probabilities(self, data: object) -> NDArray[Any]:
        """Gives the probability of each class for new rows. A regression raises an InputError.

        Parameters
        ----------
        data : path, DataFrame, array or list of rows
            As for `predict`.

        Returns
        -------
        ndarray
            A row for each of the data's, and a column for each of `summary["classes"]`. Each row adds up to 1.

        Examples
        --------
        >>> annviz.train("iris").probabilities([[5.1, 3.5, 1.4, 0.2]]).shape
        (1, 3)
        """
        if (probabilities := self._predictions(data).probabilities) is None:
            raise InputError("Only a classification has probabilities.")
        return probabilities

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Writes the whole run, with its rows, as one file for `load`.

        Parameters
        ----------
        path : path
            It must end in .annviz. A file that is there is replaced only if it holds this same run, at this
            stage or an earlier one. Otherwise an InputError is raised.
        force : bool
            Replaces the file whatever it holds.

        Examples
        --------
        >>> annviz.train("iris").save("iris.annviz")
        """
        check_run_name(Path(path))
        pins_in_file = [] if force else check_succession(self._trainer, Path(path))
        save_run(self._trainer, Path(path), self._pins or pins_in_file)

    def export(
        self, path: StrPath, view: str | None = None, theme: str = "light", *, force: bool = False
    ) -> None:
        """Writes the model, its weights, its history, its experiment, a picture or a film.

        Parameters
        ----------
        path : path
            Its suffix says what to write: .onnx, .py (a NumPy script), .npz (the weights), .csv (the losses),
            .toml (the experiment), .svg, .pdf, .png or .gif. A file that is there is replaced only if it is an
            export of the same kind. Otherwise an InputError is raised.
        view : str, optional
            For a picture or a film: "network", "output", a tab's name such as "loss", or "all", the default.
        theme : "light" or "dark"
            For a picture or a film. They are drawn by another process, with no need of a display.
        force : bool
            Replaces the file whatever it holds.

        Examples
        --------
        >>> annviz.train("iris").export("iris.py")
        """
        from annviz.files.exports import export_run

        export_run(self._trainer, Path(path), view, theme, force)

    def trace(
        self,
        rows: Sequence[int] | None = None,
        format: str = "json",
        *,
        answers: bool = True,
        notation: str = "auto",
        decimals: int = DECIMALS,
    ) -> Any:
        """Works out the next update in full. The run is not changed.

        Parameters
        ----------
        rows : list of int, optional
            The rows of the data to learn from, counted from 0. By default, the next batch.
        format : "json", "text", "markdown" or "latex"
            All but the first give a worksheet, to which the remaining parameters apply.
        answers : bool
            False leaves the results blank.
        notation : "auto", "sample" or "batch"
            Whether to write each row out, or matrices. "auto" goes by the size of the update.
        decimals : int
            From 5 to 15.

        Returns
        -------
        dict or str
            As "json", a dictionary of every number; otherwise the worksheet.

        Examples
        --------
        >>> annviz.train("iris", epochs=0).trace([0, 1])["rows"]
        [0, 1]
        """
        batch = None if rows is None else self._trainer.setup.dataset.find(rows)
        trace = trace_update(self._trainer.next_learner(), batch)
        if format == "json":
            return trace_as_json(trace)
        return worksheet(trace, format, answers, notation, decimals)

    def _predictions(self, data: object) -> "Predictions":
        from annviz.files.predictions import predict, table_for_prediction

        predictions = predict(self._trainer, table_for_prediction(self._trainer, data))
        for note in predictions.notes:
            warnings.warn(note, stacklevel=3)
        return predictions


def load(path: StrPath) -> Run:
    """Opens a saved run.

    Parameters
    ----------
    path : path
        A .annviz file. The table that the run came from is not needed.

    Returns
    -------
    Run
        As it stood when it was saved.

    Examples
    --------
    >>> annviz.train("iris", epochs=5).save("five.annviz")
    >>> annviz.load("five.annviz").summary["epochs"]
    5
    """
    return Run(*load_with_pins(Path(path).expanduser()))


def train(source: object = None, /, **settings: Any) -> Run:
    """Trains a network, without a window.

    Parameters
    ----------
    source : str, path, DataFrame, (X, y) or Run, optional
        A built-in set's name; the path of a table, an experiment, a saved run or an ONNX model; rows in
        memory; or a run to continue, which is itself left as it is. It may also be given as `data`.
    **settings
        Any setting, such as `target`, `hidden`, `optimizer`, `step_size` or `epochs`; `annviz train --help`
        lists them all. Beside a run or a model, `data` names the table to use it on. `test_data` may be a
        path, a DataFrame or (X, y).

    Returns
    -------
    Run
        If it diverged there is a RuntimeWarning too. A bad setting or file raises an InputError.

    Examples
    --------
    >>> run = annviz.train("iris", hidden=[8], optimizer="adam", epochs=20)
    >>> annviz.train(run, epochs=30).summary["epochs"]
    30
    """
    document = _open(source, settings)
    trainer = document.trainer
    trainer.train()
    if trainer.diverged:
        warnings.warn(findings(trainer)[0].message, RuntimeWarning, stacklevel=2)
    return Run(trainer, document.pins)


def compare(
    source: object = None, /, *, vary: Mapping[str, Iterable[Any]], seeds: int = 1, **settings: Any
) -> "pd.DataFrame":
    """Trains a run for each combination of some settings' values, all from the same start.

    Each run ends with the weights that `train` would give it. Runs that are alike train together, and long
    comparisons use all cores, or whichever back end `joblib.parallel_config` has chosen.

    Parameters
    ----------
    source : str, path, DataFrame, (X, y) or Run, optional
        As for `train`.
    vary : dict
        For each setting to vary, a list of its values.
    seeds : int
        Repeats each combination with this many seeds, counting up from `seed`. There can be 1,000 runs in all.
    **settings
        Those that all runs share.

    Returns
    -------
    DataFrame
        A row for each run: the varied settings, `seed`, `status`, `epochs`, `updates`, `seconds`, the losses and
        scores of its summary, and the Run itself as `run`.

    Examples
    --------
    >>> table = annviz.compare("moons", vary={"optimizer": ["plain", "adam"]}, seeds=3, epochs=10)
    >>> table.groupby("optimizer")["test_accuracy"].count().to_dict()
    {'adam': 3, 'plain': 3}
    """
    import pandas as pd  # slow to import

    if isinstance(seeds, bool) or not isinstance(seeds, Integral):
        raise InputError(f"seeds must be a whole number, not {seeds!r}.")
    varied = checked_varied(vary)
    compared = entries(_open(source, settings).trainer, varied, int(seeds))
    with Sweep([trainer for entry in compared for trainer in entry.trainers]) as sweep:
        sweep.advance()
    rows = []
    for entry in compared:
        for trainer in entry.trainers:
            summary = summarize(trainer)
            score = "accuracy" if summary["classes"] else "r2"
            keys = ["status", "epochs", "updates", "seconds", "train_loss", "test_loss"]
            figures = {key: summary[key] for key in (*keys, f"train_{score}", f"test_{score}")}
            row = entry.shown | {"seed": trainer.settings.seed}
            rows.append(
                row | {key: value for key, value in figures.items() if key not in row} | {"run": Run(trainer)}
            )
    return pd.DataFrame(rows)


def show(
    source: object = None,
    /,
    *,
    play: bool = False,
    speed: float | Literal["max"] | None = None,
    **settings: Any,
) -> Run:
    """Opens the window, and waits until it is closed. Only the main thread can call it.

    Parameters
    ----------
    source : str, path, DataFrame, (X, y) or Run, optional
        As for `train`. It may also be a lesson's path.
    play : bool
        Starts training at once.
    speed : float or "max", optional
        Updates a second.
    **settings
        As for `train`.

    Returns
    -------
    Run
        As it stood when the window closed.

    Examples
    --------
    >>> run = annviz.show("spiral", hidden=[8, 8], play=True, speed="max")
    """
    if not is_main_thread():
        raise InputError("The window can open only from the main thread. Other threads can train and export.")
    if not isinstance(play, bool | np.bool_):
        raise InputError(f"play must be True or False, not {play!r}.")
    updates_a_second = _checked_speed(speed)
    document = _open(source, settings)
    from annviz.ui.app.application import run_window

    left = run_window(document, bool(play), updates_a_second)
    return Run(left.trainer, left.pins)


def _checked_speed(speed: object) -> float | None:
    if speed is None:
        return None
    if isinstance(speed, str) and speed == "max":
        return math.inf
    if isinstance(speed, Real) and not isinstance(speed, bool) and float(speed) > 0:
        return float(speed)
    raise InputError(f"speed must be a number of updates a second above 0, or 'max', not {speed!r}.")


def _open(source: object, settings: dict[str, Any]) -> Document:
    if source is None:  # then `data` is the source
        source = settings.pop("data", None)
    if isinstance(source, Run):
        source = Document(source._trainer, source._pins)
    return open_document(source, settings)
