"""Which column of a table each input of an ONNX model stands for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from annviz.core.arrays import Array
from annviz.data import numerals
from annviz.data.encoding import Category, InputCode, Number, fit_category, fit_number
from annviz.data.kinds import as_categories, column_kinds, find
from annviz.data.table import Column, Problem, Table, folded, quoted
from annviz.errors import InputError, count, nearest
from annviz.experiment.matching import label_positions, match_names
from annviz.experiment.settings import Settings

if TYPE_CHECKING:
    from annviz.files.models.onnx_export import Description
    from annviz.files.models.onnx_model import ImportedModel

PANDAS = "pandas"  # as `input_order`, the order of pandas.get_dummies


class ModelInput(NamedTuple):
    """A number column of the table, or one level of a text column."""

    column: str
    level: str | None = None
    fill: float | str | None = None  # what the model takes a missing value to be, if it says
    missing: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return self.column if self.level is None else f"{self.column} = {self.level}"


def stated_names(order: str | Sequence[object]) -> list[str]:
    """Returns the names in an `input_order` or a `class_order`."""
    return [str(name).strip() for name in (order.split(",") if isinstance(order, str) else order)]


def library_order(labels: Sequence[str]) -> list[str]:
    """Sorts labels as NumPy, pandas and scikit-learn do: numbers by value, and text letter by letter."""
    values = {label: numerals.number(label, ".") for label in labels}
    if None in values.values():
        return sorted(labels)
    return sorted(labels, key=lambda label: values[label] or 0.0)


def find_inputs(model: ImportedModel, settings: Settings, table: Table) -> tuple[list[ModelInput], list[str]]:
    """Lists the model's inputs in its own order, with notes on what was assumed."""
    kinds = column_kinds(
        table, settings.target, settings.ignore, settings.numbers, settings.categories, (), settings.group
    )
    ignored = find(table, settings.ignore, "ignore")
    offered, usable = [], []
    for column, kind in zip(table.columns, kinds, strict=True):
        if kind.kind == "target" or column in ignored:
            continue
        offered.append(as_categories(column) if kind.kind == "category" else column)
        # A model takes a constant column too, which annviz would leave out of a network of its own.
        if kind.kind in ("number", "category") or kind.reason == "constant":
            if kind.kind == "number" and column.fault:
                offered[-1] = replace(column, levels=None)  # so that its fault is told, and not its levels
            usable.append(offered[-1])

    stated = stated_names(settings.input_order or ())
    if stated == [PANDAS] and PANDAS not in [column.name for column in offered]:
        inputs, source = _as_pandas(usable), f"pandas.get_dummies of {table.name}"
    elif stated:
        inputs, source = _as_stated(stated, offered, table.name), "input_order"
    elif model.description:
        inputs, notes = _as_described(model.name, model.description, offered, usable, table.name)
        check_count(model, [each.name for each in inputs], "its metadata")
        return inputs, notes
    else:
        inputs = _as_pandas(usable)
        check_count(model, [each.name for each in inputs], table.name)
        _check_order_is_known(model, usable, inputs, table.name)
        names = quoted([each.name for each in inputs], most=12)
        return inputs, [f"The model's inputs are taken to be {names}, in that order."]
    check_count(model, [each.name for each in inputs], source)
    return inputs, []


def check_count(model: ImportedModel, names: Sequence[str], source: str) -> None:
    """Refuses inputs that are more or fewer than the model takes."""
    width = model.sizes[0] - len(model.extra_inputs)
    if len(names) != width:
        raise InputError(
            f"{model.name} takes {count(width, 'input')}, but {source} gives {len(names):,} "
            f"({quoted(names, most=12)}). List the model's inputs in input_order, or choose the columns with "
            "target, ignore, numbers and categories."
        )


def encode_like(
    model: ImportedModel, inputs: Sequence[ModelInput], problem: Problem
) -> tuple[InputCode, Array, list[str]]:
    """Returns an encoding of the problem's features, the first layer's weights in its order, and notes."""
    rows = np.arange(len(problem.rows))
    features: list[Number | Category] = []
    order: list[int] = []  # each encoded input's place among the model's, or −1 if it has none
    notes = []
    for column in problem.features:
        places = [at for at, each in enumerate(inputs) if each.column == column.name]
        first = inputs[places[0]]
        if column.levels is None:
            fitted = fit_number(column, rows, "none")
            fill = first.fill if isinstance(first.fill, float) else fitted.fill
            features.append(replace(fitted, fill=fill))
            order.append(places[0])
            continue
        known = [inputs[at].level or "" for at in places]
        positions = label_positions(column.levels, known)
        absent = [at for at in range(len(known)) if at not in positions]
        levels = (*column.levels, *(known[at] for at in absent))
        positions += absent
        order += [places[at] if at >= 0 else -1 for at in positions]
        unknown = [level for level, at in zip(levels, positions, strict=True) if at < 0]
        if unknown and not _is_boolean(column):
            notes.append(f"The model has no input for {quoted(unknown)} in '{column.name}'.")
        if first.fill in known:
            filler = levels[positions.index(known.index(str(first.fill)))]
        elif model.description:
            filler = fit_category(column, rows).fill
        else:
            filler = ""  # pandas.get_dummies sets no input for a missing cell
        features.append(Category(column.name, levels, filler))

    order += range(len(inputs), model.sizes[0])
    padded = np.pad(model.layers[0].weights, ((0, 0), (0, 1)))  # place −1 reads a weight of 0
    return InputCode(tuple(features), tuple(model.extra_inputs)), padded[:, order], notes


def _is_boolean(column: Column) -> bool:
    return bool(column.levels) and {folded(level) for level in column.levels or ()} <= {"true", "false"}


def _is_text(column: Column) -> bool:
    return column.levels is not None and not _is_boolean(column)


def _whole_column(column: Column) -> list[ModelInput]:
    """Lists the inputs that pandas.get_dummies makes of a column."""
    if column.levels is None:
        return [ModelInput(column.name)]
    if _is_boolean(column):  # it stays one column, of 0 and 1
        return [ModelInput(column.name, "True")]
    return [ModelInput(column.name, level) for level in library_order(column.levels)]


def _as_pandas(columns: Sequence[Column]) -> list[ModelInput]:
    """Lists the inputs as pandas.get_dummies does, with the text columns after all others."""
    return [each for column in sorted(columns, key=_is_text) for each in _whole_column(column)]


def _check_order_is_known(
    model: ImportedModel, columns: Sequence[Column], inputs: Sequence[ModelInput], table_name: str
) -> None:
    """Refuses to guess where one-hot inputs stand among the others, since libraries differ in that."""
    one_hot = {
        column.name: [at for at, each in enumerate(inputs) if each.column == column.name]
        for column in columns
        if _is_text(column)
    }
    if len(one_hot) in (0, len(columns)):
        return
    if all(_is_scaled_as_one_hot(model, places) for places in one_hot.values()):
        return
    raise InputError(
        f"{model.name} does not say where the one-hot inputs for {quoted(list(one_hot))} stand among its "
        f"{len(inputs):,}. If pandas.get_dummies made them, set input_order to {PANDAS}. Otherwise list the "
        f"columns of {table_name} in input_order, in the order that the model takes them."
    )


def _is_scaled_as_one_hot(model: ImportedModel, places: list[int]) -> bool:
    """Tells whether the file's own scaling shows these inputs to be the levels of one column.

    Their means are then shares p that add up to 1, and their standard deviations are √(p(1 − p)).
    """
    factor, offset = (each[places] for each in model.input_scaling)
    with np.errstate(all="ignore"):
        shares, deviations = -offset / factor, 1 / factor
        return bool(
            abs(shares.sum() - 1) < 1e-4 and np.allclose(deviations**2, shares * (1 - shares), rtol=0.05)
        )


def _as_stated(names: list[str], columns: Sequence[Column], table_name: str) -> list[ModelInput]:
    """Reads `input_order`, whose entries are columns, or levels such as colour_red and colour=red."""
    column_names = [column.name for column in columns]
    inputs = []
    for name in names:
        (at,) = match_names([name], column_names)
        if at >= 0:
            inputs += _whole_column(columns[at])
        elif level := _one_level(name, columns):
            inputs.append(level)
        else:
            raise InputError(
                f"input_order names '{name}', which is no input column of {table_name}. "
                f"{nearest(name, column_names)}"
            )
    numbers = {each.column for each in inputs if each.level is None}
    for at, each in enumerate(inputs):
        if each in inputs[:at] or (each.level is not None and each.column in numbers):
            raise InputError(f"input_order names '{each.column}' twice. Give each input once.")
    return inputs


def _one_level(name: str, columns: Sequence[Column]) -> ModelInput | None:
    column_names = [column.name for column in columns]
    for cut in reversed(range(len(name))):  # so that the longest name of a column wins
        if name[cut] in "_=":
            (at,) = match_names([name[:cut]], column_names)
            level = name[cut + 1 :].strip()
            if at >= 0 and (columns[at].levels is not None or numerals.kind(level) == "number"):
                return ModelInput(column_names[at], level)
    return None


def _as_described(
    model_name: str, about: Description, offered: Sequence[Column], usable: Sequence[Column], table_name: str
) -> tuple[list[ModelInput], list[str]]:
    """Finds the features of annviz's own export by name or, with no name in common, by their order."""
    names = [column.name for column in offered]
    positions = match_names(about.features, names)
    shared = [name for name, at in zip(about.features, positions, strict=True) if at >= 0]
    notes = []
    if min(positions, default=0) >= 0:
        names = [names[at] for at in positions]
    elif all(name.isdecimal() for name in shared) and len(usable) == len(about.features):
        names = [column.name for column in usable]
        notes.append(f"The model's inputs are taken to be {quoted(names, most=12)}, in that order.")
    else:
        missing = [name for name in about.features if name not in shared]
        raise InputError(
            f"{table_name} has no input column {quoted(missing)}, which {model_name} needs. If it has other "
            "names for them, list the model's inputs in input_order."
        )

    inputs, waiting = [], list(about.inputs)
    for feature, column in zip(about.features, names, strict=True):
        fill, prefix = about.fills.get(feature), f"{feature} = "
        if waiting[:1] == [feature]:
            waiting.pop(0)
            inputs.append(ModelInput(column, None, fill, tuple(about.missing.get(feature, ()))))
            continue
        while waiting and waiting[0].startswith(prefix) and waiting[0] not in about.features:
            inputs.append(ModelInput(column, waiting.pop(0).removeprefix(prefix), fill))
    return inputs, notes
