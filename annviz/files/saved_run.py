"""A whole run in one file: a zip of one JSON manifest and some arrays. docs/saved-runs.md describes it.

What was derived, such as the split and the scaling, is stored and not derived again, so that a later version
with other defaults still opens the same run.
"""

import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from annviz.core.network import count_parameters
from annviz.data.dataset import Dataset, encode
from annviz.data.encoding import Category, ClassCode, InputCode, Number, ValueCode
from annviz.data.table import Column, Problem, check_size
from annviz.errors import InputError
from annviz.files.manifest import (
    FORMAT,
    VERSION,
    Heading,
    Manifest,
    SavedColumn,
    SavedData,
    SavedEdit,
    SavedState,
)
from annviz.files.writing import check_writable, replacing
from annviz.run.changes import changed
from annviz.run.design import check_limits, network_of
from annviz.run.learner import Edit, Learner
from annviz.run.settings import DEFAULTS, differences
from annviz.run.setup import Setup
from annviz.run.source import BUILT_IN, is_typed
from annviz.run.trainer import Trainer

CHECKPOINT_BYTES = 4 * 2**20  # of earlier states, so that rewinding a reopened run is quick too
MOST_BYTES = 4 * 2**30  # unpacked: more than the limits on tables and networks can come to
PARTS = ("train", "test", "validation")
Arrays = dict[str, NDArray[Any]]


def check_run_name(path: Path) -> None:
    if path.suffix.lower() != ".annviz":
        raise InputError(f"A saved run's name must end in .annviz, which {path.name} does not.")
    check_writable(path)


def save_run(trainer: Trainer, path: Path) -> None:
    setup, problem = trainer.setup, trainer.setup.dataset.problem
    room = CHECKPOINT_BYTES // (3 * setup.start.parameters.nbytes)
    states = [*(trainer.checkpoints.sample(min(room, 200)) if room > 16 else ()), trainer.learner]
    arrays: Arrays = {"start": setup.start.parameters, "rows": problem.rows}
    for name, columns in (("features", problem.features), ("targets", problem.targets)):
        arrays |= {f"{name}/{i}": column.values for i, column in enumerate(columns)}
    arrays |= {f"split/{name}": getattr(setup.dataset, name).rows for name in PARTS}
    arrays |= {f"history/{name}": curve.points for name, curve in trainer.curves.items()}
    arrays |= {
        f"states/{i}": np.stack([s.network.parameters, *s.optimizer.memory]) for i, s in enumerate(states)
    }
    manifest = Manifest(
        FORMAT,
        VERSION,
        msgspec.structs.asdict(setup.settings),
        setup.design,
        _saved_data(setup),
        _saved_edits(trainer),
        [SavedState(state.progress, state.edits_made, state.optimizer.steps) for state in states],
        trainer.seconds,
        trainer.furthest,
        trainer.diverged,
        trainer.best_update,
    )
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("run.json", msgspec.json.format(msgspec.json.encode(manifest), indent=1))
        for name, array in arrays.items():
            # The digits of weights look random, so packing them would only take time.
            archive.compression = (
                zipfile.ZIP_STORED if name.startswith(("start", "states")) else zipfile.ZIP_DEFLATED
            )
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def saving_note(trainer: Trainer, path: Path) -> str:
    if is_typed(trainer.settings) or trainer.settings.data in BUILT_IN:
        return f"Saved {path.name}."
    problem = trainer.setup.dataset.problem
    rows = f"{len(problem.rows):,} rows of {problem.name}"
    return f"Saved {path.name}. It holds {rows}, so share it only as you would them."


def load_run(path: Path) -> Trainer:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise InputError(f"It unpacks to more than the limit of {MOST_BYTES:,} bytes.")
            text = archive.read("run.json")
            heading = msgspec.json.decode(text, type=Heading)
            if heading.format == FORMAT and heading.version > VERSION:
                raise InputError(
                    f"A newer annviz saved it, in format {heading.version}; this one reads up to {VERSION}. "
                    "Update annviz to open it."
                )
            _expect((heading.format, heading.version) == (FORMAT, VERSION), "it is of another format")

            def array(name: str) -> NDArray[Any]:
                with archive.open(f"{name}.npy") as member:
                    values = np.lib.format.read_array(member, allow_pickle=False)
                    _expect(
                        values.dtype.kind in "biuf" and not member.read(1),
                        f"{name} is not an array of numbers",
                    )
                    return values

            return _restore(msgspec.json.decode(text, type=Manifest), array)
    except InputError as error:
        raise InputError(f"{path.name} cannot be opened. {error}") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
        ArithmeticError,
        MemoryError,
        RuntimeError,
        TypeError,
    ) as error:
        raise InputError(
            f"{path.name} is damaged, or is not a saved run: {str(error).strip('.')}."
        ) from error


def _saved_data(setup: Setup) -> SavedData:
    problem, inputs, outputs = setup.dataset.problem, setup.dataset.inputs, setup.dataset.outputs

    def saved(column: Column, code: Number | Category | None) -> SavedColumn:
        number, category = (
            (code if isinstance(code, Number) else None),
            (code if isinstance(code, Category) else None),
        )
        return SavedColumn(column.name, column.levels, number, category)

    target_codes = outputs.targets if isinstance(outputs, ValueCode) else [None]
    return SavedData(
        problem.name,
        list(map(saved, problem.features, inputs.features)),
        list(map(saved, problem.targets, target_codes)),
        inputs.extras,
        outputs if isinstance(outputs, ClassCode) else None,
        setup.scale,
        problem.dropped,
        problem.notes,
        problem.image_side,
        setup.columns,
    )


def _saved_edits(trainer: Trainer) -> list[SavedEdit]:
    saved, settings = [], trainer.setup.settings
    for edit in trainer.edits:
        changes = differences(settings, edit.settings) if edit.settings else None
        saved.append(SavedEdit(edit.update, changes, edit.parameter, edit.carries_on, edit.overrules))
        settings = edit.settings or settings
    return saved


def _restore(manifest: Manifest, array: Callable[[str], NDArray[Any]]) -> Trainer:
    setup = _restore_setup(manifest, array)
    edits, settings = [], setup.settings
    for edit in manifest.edits:
        settings = changed(settings, edit.settings or {})
        edits.append(
            Edit(
                edit.update,
                None if edit.settings is None else settings,
                edit.parameter,
                edit.carries_on,
                edit.overrules,
            )
        )
        _expect(0 <= (edit.parameter or [0])[0] < len(setup.start.parameters), "an edit is of no parameter")
    _expect(
        [edit.update for edit in edits] == sorted(abs(edit.update) for edit in edits),
        "the edits are out of order",
    )

    states = []
    for i, saved in enumerate(manifest.states):
        state = Learner(setup)
        for made in edits[: saved.edits_made]:
            state.apply(made)
        values = array(f"states/{i}")
        _expect(
            np.isfinite(values).all() and values.shape[1:] == setup.start.parameters.shape,
            "weights are missing",
        )
        for vector, stored in zip((state.network.parameters, *state.optimizer.memory), values, strict=True):
            vector[:] = stored
        _expect(
            min(*saved.progress, saved.rule_steps) >= 0 and saved.progress.position < state.rows,
            "a count is wrong",
        )
        state.progress, state.optimizer.steps = saved.progress, saved.rule_steps
        states.append(state)
    trainer = Trainer(setup, edits)
    curves = {name: array(f"history/{name}").astype(float) for name in trainer.curves}
    _expect(
        all(curves[name].shape[1:] == curve.points.shape[1:] for name, curve in trainer.curves.items()),
        "the history has the wrong shape",
    )
    _expect(manifest.furthest >= states[-1].progress.updates, "the history is too short")
    trainer.resume(states, curves, manifest.seconds, manifest.furthest, manifest.diverged)
    trainer.best_update = manifest.best_update
    return trainer


def _restore_setup(manifest: Manifest, array: Callable[[str], NDArray[Any]]) -> Setup:
    data, design, rows = manifest.data, manifest.design, array("rows")
    check_limits(design.sizes)
    check_size("Its data", len(rows) * (design.sizes[0] + design.sizes[-1]))
    features, targets = (
        tuple(Column(saved.name, array(f"{name}/{i}"), saved.levels) for i, saved in enumerate(columns))
        for name, columns in (("features", data.features), ("targets", data.targets))
    )
    _expect(
        all(column.values.shape == rows.shape for column in features + targets),
        "its columns differ in length",
    )
    problem = Problem(data.name, features, targets, rows, data.dropped, data.notes, data.image_side)
    inputs = InputCode(
        tuple(filter(None, (each.number or each.category for each in data.features))), data.extras
    )
    outputs = data.classes or ValueCode(tuple(each.number for each in data.targets if each.number))
    _expect(
        (len(inputs.names), len(outputs.names)) == (design.sizes[0], design.sizes[-1]),
        "its layers do not fit its data",
    )
    _expect(
        design.precision in ("float32", "float64") and (data.image_side or 0) ** 2 in (0, len(features)),
        "a size is wrong",
    )
    parts = [
        encode(problem, inputs, outputs, np.searchsorted(rows, array(f"split/{name}")), design.precision)
        for name in PARTS
    ]
    start = array("start")
    _expect(
        start.shape == (count_parameters(design.sizes),) and len(parts[0]) > 0,
        "its weights do not fit its layers",
    )
    network = replace(network_of(design), parameters=start.astype(design.precision))
    return Setup(
        changed(DEFAULTS, manifest.settings),
        None,
        Dataset(problem, inputs, outputs, *parts),
        design,
        data.scale,
        network,
        data.columns,
    )


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
