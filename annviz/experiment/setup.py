"""Everything that is fixed for the length of a run: the data, the shape, and the starting weights."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from annviz.core.losses import LOSSES
from annviz.core.network import Network
from annviz.core.objective import Objective, balanced_weights
from annviz.core.rules import RULES
from annviz.data.dataset import Dataset, Part, encode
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
from annviz.experiment.descent import choose_descent
from annviz.experiment.design import Design, choose_design, starting_network
from annviz.experiment.inheritance import Inheritance, aligned, find_copies, noting_copies
from annviz.experiment.settings import ABOUT, COLUMN_LISTS, DEFAULTS, Settings, differences
from annviz.experiment.source import (
    BUILT_IN,
    SELECTION_KEYS,
    TABLE_KEYS,
    is_generated,
    is_typed,
    load_problem,
    load_table,
    unused,
)
from annviz.experiment.streams import Stream

VALIDATION_SHARE = 0.15
NETWORK_KEYS = {
    "hidden",
    "activation",
    "init",
    "weights",
    "biases",
    "loss",
    "init_scale",
    "use_bias",
    "reduction",
    "class_weights",
}
# After a change of one of these, the starting weights no longer go with the encoding that they had.
ENCODING_KEYS = {"weights", "data", "extra_inputs", "output", "task", "classes", *COLUMN_LISTS}
ORDER_KEYS = {"input_order", "class_order"}  # opening an ONNX model uses them up


@dataclass(frozen=True, eq=False)
class Setup:
    settings: Settings  # as they stood when the run began
    table: Table | None
    dataset: Dataset
    design: Design
    scale: str
    start: Network
    columns: tuple[str, ...]  # of the source, those that are left out too
    copies: Rows  # the problem's rows that the starting weights have learnt

    @cached_property
    def objective(self) -> Objective:
        design, weights = self.design, None
        if self.settings.class_weights == "balanced":
            classes = self.dataset.outputs.decode(self.dataset.train.y).astype(int)
            counts = np.bincount(classes, minlength=len(self.dataset.problem.classes or ()))
            weights = balanced_weights(counts).astype(design.precision)[:, None]
        loss = LOSSES[design.loss][design.output]
        return Objective(
            self.start.activations[-1], loss, weights, is_summed=self.settings.reduction == "sum"
        )

    @property
    def notes(self) -> list[str]:
        """What was done to the data, or left undone, that the user did not ask for."""
        problem = self.dataset.problem
        notes = [*problem.notes, *self._idle_settings()]
        if self.settings.weights and not self.settings.test_share and not is_typed(self.settings):
            notes.append(
                "There are no test rows, since the starting weights may have been trained on any of these "
                "rows. If the rows are new to them, set test_share."
            )
        missing = sum(
            int((column.values < 0 if column.levels else np.isnan(column.values)).sum())
            for column, code in zip(problem.features, self.dataset.inputs.features, strict=True)
            if isinstance(code, Number) or code.fill in code.levels
        )
        if missing:
            notes.append(f"Missing inputs ({missing:,}) take the training rows' mean or commonest value.")
        return notes

    def _idle_settings(self) -> list[str]:
        """A sentence for each setting that was given and has no effect."""
        given, notes = differences(DEFAULTS, self.settings).keys(), []
        descent = choose_descent(self.settings, len(self.dataset.train))
        if "decay" in given and self.settings.schedule == "auto" and descent.schedule == "constant":
            notes.append("decay has no effect until schedule is inverse-time or exponential.")
        if "momentum" in given and not RULES[descent.optimizer].has_momentum:
            notes.append("momentum has no effect until optimizer is momentum, nesterov, adam or adamw.")
        if "dropout" in given and not self.design.hidden:
            notes.append("dropout has no effect without a hidden layer.")
        if "init_scale" in given and self.settings.weights:
            notes.append("init_scale has no effect on weights that are given.")
        if idle := sorted(unused(self.settings) & given):
            notes.append(f"Not used with this data: {', '.join(idle)}.")
        if idle := sorted(ORDER_KEYS & given):
            notes.append(f"Used only in opening an ONNX model on a table: {', '.join(idle)}.")
        return notes


def prepare(
    settings: Settings,
    table: Table | None = None,
    problem: Problem | None = None,
    inherited: Inheritance | None = None,
) -> Setup:
    """Reads the data, unless its table or its problem is given, and builds the network.

    The encoding is fitted to the training rows, unless it is inherited along with the starting weights.
    """
    if problem is None:
        if table is None and (table := load_table(settings)):
            settings = with_full_path(settings)
        problem = load_problem(settings, table)
    copies = np.arange(0)
    if inherited:
        problem = aligned(problem, inherited)
        copies = find_copies(problem, inherited)
    elif not is_typed(settings) and len(problem.classes or ()) == len(problem.rows) > 20:
        raise InputError(
            f"Every row has its own '{problem.targets[0].name}', so there are no classes to learn."
        )
    problem = noting_copies(problem, copies)
    train, test = _split(settings, problem, copies)
    train, validation = _hold_back(settings, problem, train)
    if inherited and inherited.scale:
        scale, inputs = inherited.scale, inherited.inputs
    else:
        scale = _scale(settings, problem)
        inputs = _fit_inputs(settings, problem, train, scale)
        if inherited:
            inputs = _with_levels_of(inherited.inputs, inputs)
    design = choose_design(settings, problem, len(inputs.names))
    cells = len(problem.rows) * (design.sizes[0] + design.sizes[-1])
    if cells > MAX_CELLS:
        raise InputError(f"Encoded, this data has {cells:,} cells, past the limit of {MAX_CELLS:,}.")
    start = starting_network(settings, design)

    span = start.activations[-1].target_span
    outputs: ClassCode | ValueCode
    if inherited and inherited.scale and inherited.outputs:
        outputs = inherited.outputs
    elif problem.classes:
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
    dataset = Dataset(problem, inputs, outputs, *parts)
    return Setup(settings, table, dataset, design, scale, start, names, copies=copies)


def prepare_after(old: Setup, settings: Settings) -> Setup:
    """Makes the setup for changed settings. It keeps what it can of the data, whose file may be gone.

    Starting weights that were given keep their encoding for as long as they stay.
    """
    keys = {key for key in differences(old.settings, settings) if not ABOUT[key].live}
    drops_weights = old.settings.weights is not None and settings.weights is None
    if keys <= NETWORK_KEYS and not drops_weights:
        design = choose_design(settings, old.dataset.problem, old.design.sizes[0])
        if (design.output, design.precision) == (old.design.output, old.design.precision):
            return dataclasses.replace(
                old, settings=settings, design=design, start=starting_network(settings, design)
            )
    inherited = None
    if settings.weights and keys.isdisjoint(ENCODING_KEYS) and not is_typed(settings):
        scale = None if "scale" in keys else old.scale
        inherited = Inheritance(old.dataset.inputs, old.dataset.outputs, scale, _learnt_before(old))
    if not keys.isdisjoint(TABLE_KEYS) or is_generated(settings) or is_typed(settings):
        return prepare(settings, inherited=inherited)
    if not keys.isdisjoint(SELECTION_KEYS):
        return prepare(settings, old.table, inherited=inherited)
    setup = prepare(settings, old.table, old.dataset.problem, inherited)
    return dataclasses.replace(setup, columns=old.columns)


def with_full_path(settings: Settings) -> Settings:
    """Names the data's file in full, so that the run still finds it from another folder."""
    if settings.data in BUILT_IN:
        return settings
    return replace(settings, data=str(Path(settings.data).expanduser().resolve()))


def _learnt_before(setup: Setup) -> list[Part]:
    """Returns the rows that the starting weights had learnt before this run began."""
    dataset = setup.dataset
    copies = dataset.problem.rows[setup.copies]
    return [
        part.take(np.flatnonzero(np.isin(part.rows, copies))) for part in (dataset.train, dataset.validation)
    ]


def _split(settings: Settings, problem: Problem, copies: Rows) -> tuple[Rows, Rows]:
    """Chooses the training and the test rows. The test takes its share from the rows that are not copies."""
    share = 0 if is_typed(settings) else settings.test_share
    rng = Stream.SPLIT.rng(settings.seed)
    if not len(copies):
        return split(problem, share, rng)
    rows = np.arange(len(problem.rows))
    groups = rows if problem.groups is None else problem.groups
    new = rows[~np.isin(groups, groups[copies])]  # a group stays on one side
    wanted = round(share * len(rows))
    test = new if wanted >= len(new) else split(problem, wanted / len(new), rng, among=new)[1]
    return np.setdiff1d(rows, test), test


def _with_levels_of(old: InputCode, fitted: InputCode) -> InputCode:
    pairs = zip(old.features, fitted.features, strict=True)
    return InputCode(tuple(kept if isinstance(kept, Category) else new for kept, new in pairs), fitted.extras)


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
