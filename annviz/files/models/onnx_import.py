"""A run that starts from the layers and weights of an ONNX model."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annviz.data.encoding import EVEN_ODDS, InputCode, Number
from annviz.data.kinds import column_kinds
from annviz.data.missing import table_without_given, without_codes
from annviz.data.table import Problem, Table
from annviz.experiment.changes import REPLACES, Changes, changed, known_key
from annviz.experiment.inheritance import Inheritance
from annviz.experiment.matching import label_positions, match_names, target_columns
from annviz.experiment.settings import DEFAULTS, Settings
from annviz.experiment.setup import ORDER_KEYS, prepare, with_full_path
from annviz.experiment.source import is_typed, load_problem, load_table
from annviz.files.models.onnx_inputs import check_count, encode_like, find_inputs, stated_names
from annviz.files.models.onnx_outputs import check_is_logit, match_classes, match_targets, output_of, task_of
from annviz.files.trained_columns import generated_table, problem_as_trained, using_only
from annviz.training.trainer import Trainer

if TYPE_CHECKING:
    from annviz.files.models.onnx_model import ImportedModel


def open_model(
    path: Path, changes: Changes, table: Table | None = None, test_table: Table | None = None
) -> Trainer:
    """Starts a run from a model's weights, with the changes on top of the model's own settings.

    `table` is the data that the changes name, if it is read already, and `test_table` their test set.
    """
    from annviz.files.models.onnx_model import read_model  # onnx is slow to import

    model = read_model(path.expanduser())
    if table is not None:
        changes = {"data": table.name, **changes}
    if not {"data", "inputs"} & changes.keys():
        return Trainer(prepare(changed(_without_data(model), changes)))

    settings = changed(DEFAULTS, {"extra_inputs": model.extra_inputs, **changes})
    if is_typed(settings):
        settings, problem = _with_task(model, settings, None)
        check_count(model, [column.name for column in problem.features], "inputs")
        inputs = InputCode(tuple(Number(column.name) for column in problem.features), settings.extra_inputs)
    else:
        is_log = bool(model.description and model.description.log_target)
        # The model has its own scaling, and may have been trained on any of these rows.
        settings = changed(settings, {"scale": "none", "test_share": 0, "log_target": is_log, **changes})
        if table is None and (table := load_table(settings)):
            settings = with_full_path(settings)
        model, settings, problem, inputs = _on_table(model, settings, table or generated_table(settings))

    output = output_of(model, bool(problem.classes)) if settings.output == "auto" else settings.output
    if problem.classes:
        last, problem = match_classes(model, problem, settings, output)
        is_assumed = settings.output == "auto" and output == "sigmoid" and last.activation != "sigmoid"
        if is_assumed and not is_typed(settings) and settings.scale == "none":
            check_is_logit(model, inputs.encode(problem.features, slice(5_000), float), problem.classes or ())
    else:
        last = match_targets(model, problem)
    model = replace(model, layers=[*model.layers[:-1], last])

    overruled = {*map(known_key, changes), *(key for given in changes for key in REPLACES.get(given, ()))}
    stated = {**_network(model, output), "threshold": _threshold(model, settings, problem)}
    own = {key: value for key, value in stated.items() if key not in overruled}
    settings = changed(settings, own | dict.fromkeys(ORDER_KEYS))
    inherited = None
    if settings.weights and not is_typed(settings):
        inherited = Inheritance(inputs, scale="none" if settings.scale == "none" else None)
    return Trainer(prepare(settings, table, problem, inherited, test_table=test_table))


def _threshold(model: ImportedModel, settings: Settings, problem: Problem) -> float:
    """Returns the threshold that one of annviz's own exports states, for the problem's order of classes."""
    if not model.description or len(problem.classes or ()) != 2:
        return EVEN_ODDS
    names = stated_names(settings.class_order) if settings.class_order else model.classes
    is_swapped = label_positions(problem.classes or (), names) == [1, 0]
    return 1 - model.description.threshold if is_swapped else model.description.threshold


def _on_table(
    model: ImportedModel, settings: Settings, table: Table
) -> tuple[ImportedModel, Settings, Problem, InputCode]:
    """Chooses the table's columns that the model takes, and puts its first layer in their order."""
    settings = _with_target(model, settings, table)
    table = table_without_given(table, settings.missing)
    model_inputs, notes = find_inputs(model, settings, table)
    codes = {each.column: each.missing for each in model_inputs}
    columns = (
        each if each.levels else without_codes(each, codes.get(each.name, ())) for each in table.columns
    )
    table = replace(table, columns=tuple(columns))
    numbers = {each.column for each in model_inputs if each.level is None}
    categories = {each.column for each in model_inputs if each.level is not None}
    settings, problem = _with_task(model, using_only(settings, table, numbers, categories), table)
    inputs, weights, more_notes = encode_like(model, model_inputs, problem)
    model = replace(model, layers=[replace(model.layers[0], weights=weights), *model.layers[1:]])
    return model, settings, replace(problem, notes=(*problem.notes, *notes, *more_notes)), inputs


def _with_target(model: ImportedModel, settings: Settings, table: Table) -> Settings:
    """Names the target: the user's, the one that the model names, or the table's usual one."""
    if settings.target:
        return settings
    names = [column.name for column in table.columns]
    about = model.description
    positions = match_names(target_columns(about.targets, about.classes) if about else [], names)
    if positions and min(positions) >= 0:
        return changed(settings, {"target": [names[at] for at in positions]})
    if not any(kind.kind == "target" for kind in column_kinds(table, ignore=settings.ignore)):
        load_problem(settings, table)  # which asks for a target, and lists the columns
    return settings


def _with_task(model: ImportedModel, settings: Settings, table: Table | None) -> tuple[Settings, Problem]:
    """Settles the task by what the model gives, and loads the problem."""
    if settings.task == "auto":
        is_several = model.is_regressor and len(settings.target) > 1
        task = "regression" if is_several else task_of(model, load_problem(settings, table))
        settings = changed(settings, {"task": task})
    return settings, problem_as_trained(settings, table) if table else load_problem(settings, None)


def _network(model: ImportedModel, output: str) -> Changes:
    """Returns the settings that make the model's network."""
    activations = [layer.activation for layer in model.layers[:-1]]
    if len(set(activations)) == 1:
        activations = activations[:1]
    return {
        "hidden": model.sizes[1:-1],
        "activation": activations or None,
        "output": output,
        "loss": model.description.loss if model.description else "auto",
        "weights": [layer.weights for layer in model.layers],
        "biases": [layer.biases for layer in model.layers],
        "precision": "float64" if model.is_shifted else "auto",
    }


def _without_data(model: ImportedModel) -> Settings:
    """Returns settings with one row of zeros, which is enough to look at the network and to step through it."""
    output, outputs = model.layers[-1].activation, model.sizes[-1]
    gives_shares = output == "softmax" or (output == "sigmoid" and outputs == 1)
    has_classes = bool(model.classes) or (gives_shares and not model.is_regressor)
    rows = {
        "inputs": np.zeros((1, model.sizes[0] - len(model.extra_inputs))),
        "targets": np.eye(1, outputs) if has_classes else np.zeros((1, outputs)),
        "task": "classification" if has_classes else "regression",
        "extra_inputs": model.extra_inputs,
        "threshold": model.description.threshold if model.description else None,
    }
    return changed(DEFAULTS, {**rows, **_network(model, output_of(model, has_classes))})
