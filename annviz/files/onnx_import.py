"""A run that starts from the layers and weights of an ONNX model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from annviz.data.kinds import column_kinds
from annviz.data.table import Problem, Table, quoted
from annviz.errors import InputError, count
from annviz.files.matching import label_positions, match_names
from annviz.run.changes import REPLACES, changed
from annviz.run.settings import DEFAULTS, Settings
from annviz.run.setup import Setup, prepare
from annviz.run.source import load_problem, load_table
from annviz.run.trainer import Trainer

if TYPE_CHECKING:
    from annviz.files.onnx_layers import Model


def open_model(path: Path, changes: Mapping[str, Any], table: Table | None = None) -> Trainer:
    """The changes come on top of the model's own settings. `table` is their data, if it is read already."""
    from annviz.files.onnx_layers import read_model  # onnx is slow to import

    model = read_model(path.expanduser())
    if table is not None:
        changes = {"data": table.name, **changes}
    if not {"data", "inputs"} & changes.keys():
        return Trainer(prepare(changed(_without_data(model), changes)))

    settings = changed(DEFAULTS, {"scale": "none", "extra_inputs": model.extra_inputs, **changes})
    if settings.inputs is not None:
        settings = changed(settings, {"scale": changes.get("scale")})  # typed rows are never scaled
    table = table or load_table(settings)
    if table and model.targets:
        settings = _by_names(model, settings, table)
    settings = _with_task(model, settings, table)
    trial = _fit_inputs(model, settings, table, path.name)
    problem = trial.dataset.problem
    _check_outputs(model, problem, path.name)
    notes = _order_classes(model, problem)
    if table and not model.inputs:
        notes.append(
            f"The model's inputs are taken to be {quoted(trial.dataset.inputs.names)}, in that order."
        )

    columns = {key: getattr(trial.settings, key) for key in ("numbers", "categories")}
    overruled = {*changes, *(key for given in changes for key in REPLACES.get(given, ()))}
    own = {
        key: value for key, value in _network(model, bool(problem.classes)).items() if key not in overruled
    }
    table = table and replace(table, notes=(*table.notes, *notes))
    return Trainer(prepare(changed(settings, columns | own), table))


def _network(model: Model, has_classes: bool) -> dict[str, Any]:
    *hidden, last = model.layers
    output = last.activation
    if has_classes and output == "linear" and not model.targets:  # bare logits
        output = "softmax" if len(last.biases) > 1 else "sigmoid"
    activations = [layer.activation for layer in hidden]
    return {
        "hidden": model.sizes[1:-1],
        "activation": activations if len(set(activations)) > 1 else activations[:1] or None,
        "output": output,
        "loss": model.loss,
        "weights": [layer.weights for layer in model.layers],
        "biases": [layer.biases for layer in model.layers],
        "precision": "float64" if model.is_shifted else "auto",
    }


def _without_data(model: Model) -> Settings:
    """One row of zeros, which is enough to look at the network and to step through it."""
    output = model.layers[-1].activation
    gives_shares = output == "softmax" or (output == "sigmoid" and model.sizes[-1] == 1)
    has_classes = bool(model.classes) if model.targets else gives_shares or bool(model.classes)
    rows = {
        "inputs": np.zeros((1, model.sizes[0] - len(model.extra_inputs))),
        "targets": np.eye(1, model.sizes[-1]) * has_classes,
        "task": "classification" if has_classes else "regression",
        "extra_inputs": model.extra_inputs,
    }
    return changed(DEFAULTS, rows | _network(model, has_classes))


def _by_names(model: Model, settings: Settings, table: Table) -> Settings:
    """Where the table has the columns that the model names, those are used, and no others."""
    names = [column.name for column in table.columns]
    targets, features = match_names(model.targets, names), match_names(model.features, names)
    if not settings.target and min(targets) >= 0:
        settings = changed(settings, {"target": [names[at] for at in targets]})
    kinds = column_kinds(table, settings.target)
    if any(at < 0 or kinds[at].kind == "target" for at in features):
        return settings
    used = {at for at, kind in enumerate(kinds) if kind.kind == "target"} | set(features)
    declared: dict[str, list[str]] = {"numbers": [], "categories": []}
    for feature, at in zip(model.features, features, strict=True):
        is_number = feature in model.inputs
        if kinds[at].kind != ("number" if is_number else "category"):
            declared["numbers" if is_number else "categories"].append(names[at])
    declared["ignore"] = [name for at, name in enumerate(names) if at not in used]
    return changed(settings, {key: [*getattr(settings, key), *more] for key, more in declared.items()})


def _with_task(model: Model, settings: Settings, table: Table | None) -> Settings:
    """Whole numbers can be classes or amounts, and the model's last layer tells which."""
    if settings.task != "auto":
        return settings
    problem, outputs = load_problem(settings, table), model.sizes[-1]
    if model.classes or (outputs > 1 and len(problem.targets) == 1 and not model.targets):
        task = "classification" if len(problem.targets) == 1 else "auto"
    else:
        labels = problem.classes or ()
        are_numbers = all(label.lstrip("+-").isdecimal() for label in labels)
        task = (
            "regression" if are_numbers and (model.targets or (outputs == 1 and len(labels) > 2)) else "auto"
        )
    return changed(settings, {"task": task})


def _fit_inputs(model: Model, settings: Settings, table: Table | None, name: str) -> Setup:
    """A setup without a network, whose inputs are the model's. Puts the first layer's weights in their order."""
    bare = {"hidden": "none", **dict.fromkeys(("activation", "output", "loss", "weights", "biases"))}
    trials = (prepare(changed(each, bare), table) for each in _column_choices(settings, table))
    first, width = next(trials), model.sizes[0]
    fitting = next((trial for trial in chain([first], trials) if trial.design.sizes[0] == width), None)
    if fitting is None:
        names = first.dataset.inputs.names
        wanted = f" ({quoted(model.inputs, most=12)})" if model.inputs else ""
        raise InputError(
            f"{name} takes {count(width, 'input')}{wanted}, but {first.dataset.problem.name} gives "
            f"{len(names):,} ({quoted(names, most=12)}). Choose the columns with target, ignore, numbers and "
            "categories."
        )
    if model.inputs:
        names = fitting.dataset.inputs.names
        order = match_names(names, model.inputs + model.extra_inputs)
        if min(order) >= 0:
            model.layers[0].weights = model.layers[0].weights[:, order]
        elif any(at >= 0 and not each.isdecimal() for each, at in zip(names, order, strict=True)):
            strangers = [each for each, at in zip(names, order, strict=True) if at < 0]
            raise InputError(
                f"{name} has no input {quoted(strangers)}. It takes {quoted(model.inputs, most=12)}."
            )
        else:  # no name in common, so only their order is left to go by
            model.inputs = []
    return fitting


def _column_choices(settings: Settings, table: Table | None) -> Iterator[Settings]:
    """annviz's own choice of columns, then with the constant ones that it leaves out, then with all numbers."""
    yield settings
    if table:
        kinds = column_kinds(table, settings.target, settings.ignore, settings.numbers, settings.categories)
        left_out = {
            column.name: kind.reason
            for column, kind in zip(table.columns, kinds, strict=True)
            if kind.kind == "ignored" and kind.reason and column.levels is None
        }
        constant = [name for name, reason in left_out.items() if reason in ("constant", "empty")]
        for names in dict.fromkeys((tuple(constant), tuple(left_out))):
            if names:
                yield changed(settings, {"numbers": settings.numbers + names})


def _check_outputs(model: Model, problem: Problem, name: str) -> None:
    outputs, classes = model.sizes[-1], problem.classes
    if classes and len(classes) != max(2, outputs):
        told = f"{len(classes):,} classes ({quoted(classes)})"
        raise InputError(f"{name} has {count(outputs, 'output')}, but {problem.name} has {told}.")
    if not classes and len(problem.targets) != outputs:
        raise InputError(
            f"{name} has {count(outputs, 'output')}, but {problem.name} has "
            f"{count(len(problem.targets), 'target')}. Name them in target."
        )
    if classes and outputs == 2 and model.layers[-1].activation in ("sigmoid", "tanh"):
        raise InputError(f"{name} has 2 separate outputs, where two classes take one, or a softmax over 2.")


def _order_classes(model: Model, problem: Problem) -> list[str]:
    """Puts the last layer's neurons in the order of the data's classes or targets, or says what is assumed."""
    last, classes = model.layers[-1], problem.classes
    if classes:
        order = label_positions(classes, model.classes)
    else:
        order = match_names([target.name for target in problem.targets], model.targets)
    if sorted(order) != list(range(len(order))):
        if classes and model.classes not in ([], [str(number) for number in range(len(classes))]):
            raise InputError(
                f"The model's classes are {quoted(model.classes)}, but those of {problem.name} are "
                f"{quoted(classes)}. Write the classes as the model does."
            )
        return [f"The model's classes are taken to be {quoted(classes)}, in that order."] if classes else []
    if len(last.biases) == len(order):
        last.weights, last.biases = last.weights[order], last.biases[order]
    elif order == [1, 0]:  # the one output now stands for the other class
        is_plain = last.activation == "linear" and bool(model.targets)
        last.weights, last.biases = -last.weights, is_plain - last.biases
    return []
