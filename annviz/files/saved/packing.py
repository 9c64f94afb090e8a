"""Turns runs into the manifest and the arrays of a saved file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray

from annviz.data.encoding import Category, ClassCode, Number, ValueCode
from annviz.data.table import Column
from annviz.experiment.automatic import automatic_keys, worked_out
from annviz.experiment.settings import differences
from annviz.experiment.setup import Setup
from annviz.files.saved.manifest import (
    FORMAT,
    PARTS,
    VERSION,
    Manifest,
    SavedColumn,
    SavedData,
    SavedEdit,
    SavedPin,
    SavedRun,
    SavedState,
)
from annviz.session.pins import Pin
from annviz.training.learner import Learner
from annviz.training.trainer import Trainer

Arrays = dict[str, NDArray[Any]]
REPLAY_SECONDS = 0.25  # between two saved states, so that rewinding a reopened run is quick too


def pack(trainer: Trainer, pins: Sequence[Pin]) -> tuple[Manifest, Arrays]:
    """Returns the manifest of a run and its pins, and their arrays by name."""
    arrays: Arrays = {}
    shown = _pack_run(trainer, arrays, "")
    saved_pins = []
    for i, pin in enumerate(pins):
        runs = [_pack_run(run, arrays, f"pins/{i}/{j}/") for j, run in enumerate(pin.trainers)]
        saved_pins.append(SavedPin(pin.number, pin.name, pin.is_chosen, dict(pin.varied), runs))
    shared = _shared(arrays)
    manifest = Manifest(**asdict(shown), format=FORMAT, version=VERSION, pins=saved_pins, shared=shared)
    return manifest, {name: array for name, array in arrays.items() if name not in shared}


def _shared(arrays: Arrays) -> dict[str, str]:
    """Maps each repeat of an array to its first name. Runs on the same data hold the very same arrays."""
    first_names: dict[int, str] = {}
    shared = {}
    for name, array in arrays.items():
        first = first_names.setdefault(id(array), name)
        if first != name:
            shared[name] = first
    return shared


def _pack_run(trainer: Trainer, arrays: Arrays, folder: str) -> SavedRun:
    """Describes one run, and adds its arrays under that folder."""
    setup, problem, states = trainer.setup, trainer.setup.dataset.problem, _states_to_save(trainer)
    own: Arrays = {"start": setup.start.parameters, "rows": problem.rows}
    if problem.groups is not None:
        own["groups"] = problem.groups
    if len(setup.copies):
        own["copies"] = setup.copies
    own |= {f"features/{i}": column.values for i, column in enumerate(problem.features)}
    own |= {f"targets/{i}": column.values for i, column in enumerate(problem.targets)}
    own |= {f"split/{name}": getattr(setup.dataset, name).rows for name in PARTS}
    own |= {f"history/{name}": curve.points for name, curve in trainer.history.curves.items()}
    for i, state in enumerate(states):
        own[f"states/{i}"] = np.stack([state.network.parameters, *state.memory])
    arrays |= {folder + name: array for name, array in own.items()}
    return SavedRun(
        settings=asdict(worked_out(setup, setup.settings)) | {"threshold": trainer.threshold},
        automatic=automatic_keys(setup.settings),
        design=setup.design,
        data=_saved_data(setup),
        edits=_saved_edits(trainer),
        states=[SavedState(state.progress, state.edits_made, state.rule_steps) for state in states],
        seconds=trainer.seconds,
        furthest=trainer.history.furthest,
        diverged=trainer.diverged,
        best_update=trainer.best_update,
    )


def _states_to_save(trainer: Trainer) -> list[Learner]:
    """Chooses as many checkpoints as the run's length calls for, followed by the present state."""
    wanted = min(int(trainer.history.working_seconds / REPLAY_SECONDS), 200)
    earlier = trainer.checkpoints.spread(wanted)
    if wanted:  # a step back is the likeliest move of all
        earlier.append(trainer.checkpoints.at_or_before(trainer.progress.updates - 1))
    by_update = {state.progress.updates: state for state in earlier if state.progress.updates}
    return [*(by_update[update] for update in sorted(by_update)), trainer.learner]


def _saved_data(setup: Setup) -> SavedData:
    problem, inputs, outputs = setup.dataset.problem, setup.dataset.inputs, setup.dataset.outputs
    target_codes = outputs.targets if isinstance(outputs, ValueCode) else [None]
    return SavedData(
        name=problem.name,
        features=list(map(_saved_column, problem.features, inputs.features)),
        targets=list(map(_saved_column, problem.targets, target_codes)),
        extras=inputs.extras,
        classes=outputs if isinstance(outputs, ClassCode) else None,
        scale=setup.scale,
        dropped=problem.dropped,
        notes=problem.notes,
        image_side=problem.image_side,
        columns=setup.columns,
        has_groups=problem.groups is not None,
        has_copies=bool(len(setup.copies)),
        is_log=isinstance(outputs, ValueCode) and outputs.is_log,
        test=problem.test,
    )


def _saved_column(column: Column, code: Number | Category | None) -> SavedColumn:
    if isinstance(code, Category):
        return SavedColumn(column.name, column.levels, category=code)
    return SavedColumn(column.name, column.levels, number=code)


def _saved_edits(trainer: Trainer) -> list[SavedEdit]:
    setup, settings = trainer.setup, trainer.setup.settings
    saved = []
    for edit in trainer.edits:
        changes = None
        if edit.settings:
            changes = differences(worked_out(setup, settings), worked_out(setup, edit.settings))
            settings = edit.settings
        saved.append(
            SavedEdit(
                edit.update,
                changes,
                automatic_keys(settings),
                edit.parameter,
                edit.carries_on,
                edit.overrules,
            )
        )
    return saved
