"""A run's encoding: fitted to its training rows, or inherited along with its starting weights."""

from annviz.core.activations import OUTPUTS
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
    logarithms,
)
from annviz.data.split import Rows
from annviz.data.table import Problem
from annviz.errors import InputError
from annviz.experiment.design import Design
from annviz.experiment.inheritance import Inheritance
from annviz.experiment.settings import Settings
from annviz.experiment.source import is_generated, is_typed


def _choose_scale(settings: Settings, problem: Problem) -> str:
    """Works out what the setting `scale` comes to."""
    if is_typed(settings):
        return "none"
    if settings.scale != "auto":
        return settings.scale
    if is_generated(settings):
        return "none"
    return "pixels" if problem.image_side else "standard"


def input_code(
    settings: Settings, problem: Problem, train: Rows, inherited: Inheritance | None
) -> tuple[str, InputCode]:
    """Returns the kind of scaling, and how the features become the network's inputs."""
    if inherited and inherited.scale:
        return inherited.scale, inherited.inputs
    scale = _choose_scale(settings, problem)
    inputs = _fit_inputs(settings, problem, train, scale)
    if inherited:
        inputs = _with_levels_of(inherited.inputs, inputs)
    return scale, inputs


def output_code(
    settings: Settings, problem: Problem, train: Rows, scale: str, design: Design
) -> ClassCode | ValueCode:
    """Returns how the targets become values that the network's output layer can give."""
    span = OUTPUTS[design.output].target_span
    is_adjustable = not is_typed(settings)  # typed targets are used as they are
    if settings.log_target:
        _check_has_amounts(settings, problem)
    if problem.classes:
        off = span[0] if span and is_adjustable else 0
        return ClassCode(problem.classes, single=design.sizes[-1] == 1, off=off)
    if span and is_adjustable and settings.scale == "auto":
        # Unreachable targets teach nothing, so even generated ones are brought into a bounded output's span.
        scale = "standard"
    columns = map(logarithms, problem.targets) if settings.log_target else problem.targets
    return ValueCode(tuple(fit_target(column, train, scale, span) for column in columns), settings.log_target)


def _check_has_amounts(settings: Settings, problem: Problem) -> None:
    if is_typed(settings):
        raise InputError("log_target is for tables. Typed rows are used as they are, so type the logarithms.")
    if problem.classes:
        raise InputError(
            f"log_target is for amounts, but '{problem.targets[0].name}' is read as classes. "
            "If it holds amounts, set task to regression."
        )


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


def _with_levels_of(old: InputCode, fitted: InputCode) -> InputCode:
    """Takes the categories from the old code, and the numbers' scaling from the fitted one."""
    pairs = zip(old.features, fitted.features, strict=True)
    return InputCode(tuple(kept if isinstance(kept, Category) else new for kept, new in pairs), fitted.extras)
