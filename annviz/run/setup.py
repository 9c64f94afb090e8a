"""Everything that is fixed for the length of a run: the data, the shape, and the starting weights."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from annviz.core.losses import LOSSES, Loss
from annviz.core.network import Network
from annviz.data.dataset import Dataset, encode
from annviz.data.encoding import (
    Category,
    ClassCode,
    InputCode,
    Number,
    ValueCode,
    fit_category,
    fit_number,
    fit_pixels,
    fit_target,
)
from annviz.data.split import Rows, split
from annviz.data.table import MAX_CELLS, Problem, Table
from annviz.errors import InputError
from annviz.run.design import Design, choose_design, starting_network
from annviz.run.settings import ABOUT, DEFAULTS, Settings, differences
from annviz.run.source import (
    BUILT_IN,
    SELECTION_KEYS,
    TABLE_KEYS,
    is_generated,
    is_typed,
    load_problem,
    load_table,
    unused,
)
from annviz.run.streams import Stream

VALIDATION_SHARE = 0.15
NETWORK_KEYS = {"hidden", "activation", "init", "weights", "biases", "loss"}


@dataclass(frozen=True, eq=False)
class Setup:
    settings: Settings  # as they stood when the run began
    table: Table | None
    dataset: Dataset
    design: Design
    scale: str
    start: Network
    columns: tuple[str, ...] = ()  # of the source, those that are left out too

    @property
    def loss(self) -> Loss:
        return LOSSES[self.design.loss][self.design.output]

    @property
    def notes(self) -> list[str]:
        """What was done to the data, or left undone, that the user did not ask for."""
        problem = self.dataset.problem
        notes = list(problem.notes)
        given = differences(DEFAULTS, self.settings).keys()
        if "decay" in given and self.settings.method != "stochastic" and self.settings.schedule == "auto":
            notes.append("decay has no effect until schedule is inverse-time or exponential.")
        if idle := sorted(unused(self.settings) & given):
            notes.append(f"Not used with this data: {', '.join(idle)}.")
        missing = sum(
            int((column.values < 0 if column.levels else np.isnan(column.values)).sum())
            for column in problem.features
        )
        if missing:
            notes.append(f"Missing inputs ({missing:,}) take the training rows' mean or commonest value.")
        return notes


def prepare(settings: Settings, table: Table | None = None, problem: Problem | None = None) -> Setup:
    """Reads the data, unless its table or its problem is given, and builds the network."""
    if problem is None:
        if table is None and (table := load_table(settings)) and settings.data not in BUILT_IN:
            # In full, so that the run still names its file from another folder.
            settings = replace(settings, data=str(Path(settings.data).expanduser().resolve()))
        problem = load_problem(settings, table)
    if not is_typed(settings) and len(problem.classes or ()) == len(problem.rows) > 20:
        raise InputError(
            f"Every row has its own '{problem.targets[0].name}', so there are no classes to learn."
        )
    train, test = split(
        problem, 0 if is_typed(settings) else settings.test_share, Stream.SPLIT.rng(settings.seed)
    )
    train, validation = _hold_back(settings, problem, train)
    scale = _scale(settings, problem)
    inputs = _fit_inputs(settings, problem, train, scale)
    design = choose_design(settings, problem, len(inputs.names))
    cells = len(problem.rows) * (design.sizes[0] + design.sizes[-1])
    if cells > MAX_CELLS:
        raise InputError(f"Encoded, this data has {cells:,} cells, past the limit of {MAX_CELLS:,}.")
    start = starting_network(settings, design)

    span = start.activations[-1].span
    outputs: ClassCode | ValueCode
    if problem.classes:
        off = span[0] if span and not is_typed(settings) else 0
        outputs = ClassCode(problem.classes, single=design.sizes[-1] == 1, off=off)
    else:
        # Unreachable targets teach nothing, so even generated ones are brought into a bounded output's span.
        target_scale = "standard" if span and settings.scale == "auto" and not is_typed(settings) else scale
        outputs = ValueCode(
            tuple(fit_target(column, train, target_scale, span) for column in problem.targets)
        )
    with np.errstate(over="ignore"):
        parts = [
            encode(problem, inputs, outputs, rows, design.precision) for rows in (train, test, validation)
        ]
    names = tuple(column.name for column in (table.columns if table else problem.features + problem.targets))
    return Setup(settings, table, Dataset(problem, inputs, outputs, *parts), design, scale, start, names)


def prepare_after(old: Setup, settings: Settings) -> Setup:
    """The setup for changed settings. It keeps what it can of the data, whose file may be gone."""
    keys = {key for key in differences(old.settings, settings) if not ABOUT[key].live}
    if keys <= NETWORK_KEYS:
        design = choose_design(settings, old.dataset.problem, old.design.sizes[0])
        if (design.output, design.precision) == (old.design.output, old.design.precision):
            return dataclasses.replace(
                old, settings=settings, design=design, start=starting_network(settings, design)
            )
    if not keys.isdisjoint(TABLE_KEYS) or is_generated(settings) or is_typed(settings):
        return prepare(settings)
    if not keys.isdisjoint(SELECTION_KEYS):
        return prepare(settings, old.table)
    return dataclasses.replace(prepare(settings, old.table, old.dataset.problem), columns=old.columns)


def _hold_back(settings: Settings, problem: Problem, train: Rows) -> tuple[Rows, Rows]:
    if not settings.patience:
        return train, train[:0]
    kept, held = split(problem, VALIDATION_SHARE, Stream.SPLIT.rng(settings.seed, 1), among=train)
    if not len(held):
        raise InputError(f"patience needs rows to hold back, and {len(train)} training rows are too few.")
    return kept, held


def _scale(settings: Settings, problem: Problem) -> str:
    if is_typed(settings):
        return "none"
    if settings.scale != "auto":
        return settings.scale
    return "none" if is_generated(settings) else "pixels" if problem.image_side else "standard"


def _fit_inputs(settings: Settings, problem: Problem, train: Rows, scale: str) -> InputCode:
    features: tuple[Number | Category, ...]
    if scale == "pixels":
        features = tuple(fit_pixels(problem.features, train))
    else:
        features = tuple(
            fit_category(column, train) if column.levels else fit_number(column, train, scale)
            for column in problem.features
        )
    inputs = InputCode(features, tuple(dict.fromkeys(settings.extra_inputs)))
    if inputs.extras and not (inputs.is_drawable and len(features) == 2):
        raise InputError(
            f"extra_inputs needs data with exactly two number columns, which {problem.name} is not."
        )
    return inputs
