"""Turns the manifest and the arrays of a saved file back into runs, checking all that could be damaged."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from annviz.core.network import count_parameters
from annviz.data.dataset import Dataset, encode
from annviz.data.encoding import InputCode, ValueCode
from annviz.data.table import Column, Problem, check_size
from annviz.experiment.automatic import back_on_auto
from annviz.experiment.changes import changed, checked
from annviz.experiment.design import check_limits, network_of
from annviz.experiment.settings import DEFAULTS
from annviz.experiment.setup import Setup
from annviz.files.saved.manifest import PARTS, Manifest, SavedColumn, SavedRun
from annviz.session.pins import Pin
from annviz.training.edits import Edit
from annviz.training.history import Curve
from annviz.training.learner import Learner, State
from annviz.training.trainer import Trainer

ReadArray = Callable[[str], NDArray[Any]]


class Unpacker:
    """Builds the runs of one saved file, reading each array once."""

    def __init__(self, manifest: Manifest, read_array: ReadArray) -> None:
        self._manifest = manifest
        self._read_array = cache(read_array)
        self._datasets: dict[object, Dataset] = {}  # so that runs which shared their data still do

    def run(self) -> Trainer:
        return self._run(self._manifest, "")

    def pins(self) -> list[Pin]:
        """Builds the pinned runs."""
        pins = []
        for i, saved in enumerate(self._manifest.pins):
            expect(saved.runs and 0 <= saved.number < 10_000, "a pin is incomplete")
            runs = [self._run(run, f"pins/{i}/{j}/") for j, run in enumerate(saved.runs)]
            varied = {key: checked(key, value) for key, value in saved.varied.items()}
            pins.append(Pin(saved.number, runs, varied, saved.name, saved.is_chosen))
        return pins

    def _array(self, folder: str, name: str) -> NDArray[Any]:
        return self._read_array(self._manifest.shared.get(folder + name, folder + name))

    def _run(self, saved: SavedRun, folder: str) -> Trainer:
        array = partial(self._array, folder)
        setup = self._setup(saved, array)
        edits = _edits(saved, setup)
        states = _states(saved, setup, edits, array)
        trainer = Trainer(setup, edits)
        for name, curve in trainer.history.curves.items():
            points = array(f"history/{name}").astype(float)
            expect(points.shape[1:] == curve.points.shape[1:], "the history has the wrong shape")
            trainer.history.curves[name] = Curve(points)
        expect(len(trainer.history["train"].points), "the history is empty")
        expect(saved.furthest >= states[-1].progress.updates, "the history is too short")
        expect(0 <= (saved.best_update or 0) <= saved.furthest, "it stops outside its history")
        *earlier, trainer.learner = states
        for state in earlier:
            trainer.checkpoints.add(state)
        trainer.history.furthest, trainer.history.working_seconds = saved.furthest, saved.seconds
        trainer.seconds, trainer.best_update = saved.seconds, saved.best_update
        trainer.diverged_with = trainer.settings if saved.diverged else None
        return trainer

    def _setup(self, saved: SavedRun, array: ReadArray) -> Setup:
        design = saved.design
        check_limits(design.sizes)
        expect(design.precision in ("float32", "float64"), "its precision is unknown")
        names = ["rows", "targets/0", "features/0", *(f"split/{name}" for name in PARTS)]
        key = (msgspec.json.encode(saved.data), design.precision, *(id(array(name)) for name in names))
        if key not in self._datasets:
            self._datasets[key] = _dataset(saved, array)
        dataset, start = self._datasets[key], array("start")
        ends = (len(dataset.inputs.names), len(dataset.outputs.names))
        expect(ends == (design.sizes[0], design.sizes[-1]), "its layers do not fit its data")
        expect(start.shape == (count_parameters(design.sizes),), "its weights do not fit its layers")
        settings = changed(DEFAULTS, saved.settings)
        network = network_of(design, settings.use_bias).holding(start.astype(design.precision))
        copies = array("copies").astype(np.intp) if saved.data.has_copies else np.arange(0)
        expect(np.isin(copies, np.arange(len(dataset.problem.rows))).all(), "a copied row is not there")
        setup = Setup(settings, None, dataset, design, saved.data.scale, network, saved.data.columns, copies)
        return replace(setup, settings=back_on_auto(setup, saved.settings, saved.automatic))


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _dataset(saved: SavedRun, array: ReadArray) -> Dataset:
    def columns(name: str, described: list[SavedColumn]) -> tuple[Column, ...]:
        return tuple(
            Column(
                each.name,
                array(f"{name}/{i}"),
                each.levels,
                missing=each.number.missing if each.number else (),
            )
            for i, each in enumerate(described)
        )

    data, sizes, rows = saved.data, saved.design.sizes, array("rows")
    check_size("Its data", len(rows) * (sizes[0] + sizes[-1]))
    features, targets = columns("features", data.features), columns("targets", data.targets)
    groups = array("groups") if data.has_groups else None
    expect(
        all(column.values.shape == rows.shape for column in features + targets),
        "its columns differ in length",
    )
    expect(groups is None or groups.shape == rows.shape, "its groups do not fit its rows")
    expect((data.image_side or 0) ** 2 in (0, len(features)), "its pictures have the wrong size")
    problem = Problem(
        data.name, features, targets, rows, data.dropped, data.notes, data.image_side, groups, data.test
    )
    codes = (each.number or each.category for each in data.features)
    inputs = InputCode(tuple(code for code in codes if code), data.extras)
    outputs = data.classes or ValueCode(
        tuple(each.number for each in data.targets if each.number), data.is_log
    )
    expect((len(inputs.names), len(outputs.names)) == (sizes[0], sizes[-1]), "its layers do not fit its data")
    train, test, validation = (
        encode(
            problem, inputs, outputs, np.searchsorted(rows, array(f"split/{name}")), saved.design.precision
        )
        for name in PARTS
    )
    expect(len(train), "it has no training rows")
    return Dataset(problem, inputs, outputs, train, test, validation)


def _edits(saved: SavedRun, setup: Setup) -> list[Edit]:
    edits: list[Edit] = []
    values = saved.settings
    for edit in saved.edits:
        settings = None
        if edit.settings is not None:
            values = values | edit.settings
            settings = back_on_auto(setup, values, edit.automatic)
        if edit.parameter:
            expect(0 <= edit.parameter[0] < len(setup.start.parameters), "an edit is of no parameter")
        expect(edit.update >= (edits[-1].update if edits else 0), "the edits are out of order")
        edits.append(Edit(edit.update, settings, edit.parameter, edit.carries_on, edit.overrules))
    return edits


def _states(saved: SavedRun, setup: Setup, edits: list[Edit], array: ReadArray) -> list[Learner]:
    states = []
    for i, described in enumerate(saved.states):
        state = Learner.at_start(setup)
        for edit in edits[: described.edits_made]:
            state = state.edited(edit)
        values = array(f"states/{i}").astype(setup.design.precision)
        shape = (1 + len(state.memory), len(setup.start.parameters))
        expect(values.shape == shape and np.isfinite(values).all(), "weights are missing")
        counts = (*described.progress, described.rule_steps)
        expect(min(counts) >= 0 and described.progress.position < state.rows, "a count is wrong")
        states.append(
            state.in_state(State(described.progress, described.rule_steps, values[0], tuple(values[1:])))
        )
    return states
