"""The dense layers that an ONNX graph amounts to. Scaling is folded into their weights."""

import json
from dataclasses import dataclass, field
from math import isclose, prod
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from onnx import TensorProto, checker, defs, helper

from annviz.core.activations import ACTIVATIONS, OUTPUTS
from annviz.core.arrays import Array
from annviz.core.network import count_parameters
from annviz.errors import InputError
from annviz.files import onnx_export
from annviz.files.onnx_graph import Graph, Step, unsupported
from annviz.run.settings import MAX_LAYERS, MAX_NEURONS, MAX_PARAMETERS

NAMES = {each.onnx: name for name, each in (ACTIVATIONS | OUTPUTS).items()} | {"LogSoftmax": "softmax"}
DENSE = {"Gemm", "MatMul"}
SCALING = {"Add", "Sub", "Mul", "Div", "Scaler", "BatchNormalization"}
# These change no number in a row, or are part of a detour that the chain has checked.
PASSING = {
    "Identity",
    "Dropout",
    "Cast",
    "Flatten",
    "Reshape",
    "Squeeze",
    "Unsqueeze",
    "Where",
    "IsNaN",
    "Greater",
}
LABELLING = {"Concat", "ArgMax", "ZipMap", "ArrayFeatureExtractor"}  # what follows a classifier's last layer
DAMAGE = (
    DecodeError,
    checker.ValidationError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
)


@dataclass
class Layer:
    weights: Array  # a row for each neuron
    biases: Array
    activation: str = "linear"


@dataclass
class Model:
    """Layers, and whatever the file says of their meaning."""

    layers: list[Layer] = field(default_factory=list)
    is_shifted: bool = False  # a centre is folded into the biases, where float32 would lose it
    classes: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # the features, with categories one-hot
    extra_inputs: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    loss: str = "auto"

    @property
    def sizes(self) -> list[int]:
        return [self.layers[0].weights.shape[1], *(len(layer.biases) for layer in self.layers)]


def read_model(path: Path) -> Model:
    try:
        with np.errstate(all="ignore"):
            return _read(Graph(path))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error
    except DAMAGE as error:
        raise InputError(f"{path.name} is damaged, or is not an ONNX model. Export it again.") from error


def _read(graph: Graph) -> Model:
    model = _described(graph)
    if len(graph.inputs) > 1:
        raise InputError(
            f"It has {len(graph.inputs)} input tensors. Export it with one, for all the columns."
        )
    start, ends = graph.inputs[0].name, [each.name for each in graph.model.graph.output]
    shape = [dim.dim_value for dim in graph.inputs[0].type.tensor_type.shape.dim]
    if model.classes:
        ends = [onnx_export.OUTPUTS]
    if model.extra_inputs:
        if "Div" in graph.operators(start, [onnx_export.ENCODED]):
            raise InputError("Its extra inputs are computed from scaled ones, which no layer can stand for.")
        start, shape = onnx_export.ENCODED, []
    if unknown := graph.operators(start, ends) - NAMES.keys() - DENSE - SCALING - PASSING - LABELLING:
        raise unsupported(unknown)

    chains = [_arithmetic(graph.chain(start, end), model) for end in ends]
    steps = max(chains, key=len)
    if not all(_is_same(*pair) for chain in chains for pair in zip(chain, steps, strict=False)):
        raise InputError("Its outputs come from different layers, but annviz has one output layer.")
    _fold(steps, model, rank=len(shape) or 2)
    sizes = model.sizes
    if len(shape) > 1 and prod(shape[1:]) not in (0, sizes[0]):
        raise InputError(f"Its first layer takes {sizes[0]} of the {prod(shape[1:])} inputs at a time.")
    if len(sizes) - 2 > MAX_LAYERS:
        raise InputError(f"It is past the limit of {MAX_LAYERS} hidden layers.")
    if not all(
        (abs(values) <= 1e30).all() for each in model.layers for values in (each.weights, each.biases)
    ):
        raise InputError("Some of its weights are infinite or not numbers.")
    return model


def _described(graph: Graph) -> Model:
    """annviz's own exports name their columns and classes."""
    about = {entry.key: entry.value for entry in graph.model.metadata_props}
    if graph.model.producer_name != "annviz":
        return Model()
    keys = ("classes", "features", "inputs", "extra_inputs", "targets")
    names: dict[str, Any] = {key: list(map(str, json.loads(about.get(key, "[]")))) for key in keys}
    return Model(**names, loss=json.loads(about.get("loss", '"auto"')))


def _arithmetic(chain: list[Step], model: Model) -> list[Step]:
    """The steps that compute, without those that reshape the rows or name their classes."""
    steps, has_ended = [], False
    for step in chain:
        if step.operator in LABELLING:
            has_ended = True
            listed = step.operands[0] if step.operator == "ArrayFeatureExtractor" else None
            if step.operator == "ArrayFeatureExtractor" and listed is None:
                raise unsupported({"ArrayFeatureExtractor to choose columns"})
            stated = [] if listed is None else listed.ravel().tolist()
            if step.operator == "ZipMap":
                (stated,) = step.attributes.values()
            model.classes = [n.decode() if isinstance(n, bytes) else str(n) for n in stated] or model.classes
        elif step.operator == "Cast" and not has_ended:
            if step.attributes["to"] not in (TensorProto.FLOAT, TensorProto.DOUBLE):
                raise unsupported({f"Cast to {TensorProto.DataType.Name(step.attributes['to']).lower()}"})
        elif step.operator not in PASSING:
            if has_ended:
                raise unsupported({f"{step.operator} after choosing a class"})
            steps.append(step)
    return steps


def _is_same(one: Step, other: Step) -> bool:
    pairs: Any = zip(one.operands, other.operands, strict=False)
    return one.operator == other.operator and all(np.array_equal(*pair) for pair in pairs)


def _fold(steps: list[Step], model: Model, rank: int) -> None:
    layers = model.layers
    scale, shift = np.ones(1), np.zeros(1)  # what has been done to the rows since the last activation

    def add(weights: Array, biases: Array) -> None:
        nonlocal scale, shift
        sizes = model.sizes if layers else [weights.shape[1]]
        if weights.shape[1] != sizes[-1]:
            raise InputError(f"A layer of {sizes[-1]:,} neurons feeds one that takes {weights.shape[1]:,}.")
        if max(weights.shape) > MAX_NEURONS:
            raise InputError(f"It is past the limit of {MAX_NEURONS:,} neurons a layer.")
        if count_parameters([*sizes, len(weights)]) > MAX_PARAMETERS:
            raise InputError(f"It is past the limit of {MAX_PARAMETERS:,} parameters.")
        model.is_shifted |= bool(shift.any())
        layers.append(Layer(weights * scale, biases + weights @ np.broadcast_to(shift, weights.shape[1])))
        scale, shift = np.ones(1), np.zeros(1)

    def pass_on() -> None:
        """A layer that only scales, for what comes after an activation and before no other layer."""
        add(np.eye(model.sizes[-1]), np.zeros(model.sizes[-1]))

    for step in steps:
        if layers and layers[-1].activation == "softmax":
            raise unsupported({f"{step.operator} after Softmax"})
        if step.operator in DENSE:
            add(*_dense(step))
        elif step.operator in SCALING:
            factor, offset = _scaling(step)
            if layers and layers[-1].activation == "linear":
                last = layers[-1]
                factor, offset = (np.broadcast_to(each, last.biases.shape) for each in (factor, offset))
                last.weights, last.biases = last.weights * factor[:, None], last.biases * factor + offset
            else:
                scale, shift = scale * factor, shift * factor + offset
        elif not layers:
            raise unsupported({f"{step.operator} before the first layer"})
        else:
            if layers[-1].activation != "linear":
                pass_on()
            layers[-1].activation = _activation(step, rank)
    if not layers:
        raise InputError("It has no dense layer (Gemm or MatMul).")
    if layers[-1].activation not in OUTPUTS or shift.any() or (scale != 1).any():
        pass_on()


def _dense(step: Step) -> tuple[Array, Array]:
    matrix, biases = (*step.operands, None)[1:3]
    if step.position or step.attributes.get("transA") or matrix is None or matrix.ndim > 2:
        raise unsupported({f"{step.operator} other than as rows times a matrix"})
    weights = np.atleast_2d(matrix if step.attributes.get("transB") else matrix.T)
    shift = 0.0 if biases is None else step.attributes.get("beta", 1.0) * biases.astype(float).ravel()
    return step.attributes.get("alpha", 1.0) * weights.astype(float), np.broadcast_to(shift, len(weights))


def _scaling(step: Step) -> tuple[Array, Array]:
    """The step as x × factor + offset."""
    values = [each.astype(float).ravel() for each in step.operands if each is not None]
    one, zero = np.ones(1), np.zeros(1)
    match step.operator, step.position:
        case "Add", _:
            return one, values[0]
        case "Mul", _:
            return values[0], zero
        case "Sub", _:
            return (-one, values[0]) if step.position else (one, -values[0])
        case "Div", 0:
            return 1 / values[0], zero
        case "Scaler", _:
            factor = np.array(step.attributes.get("scale", one))
            return factor, -factor * step.attributes.get("offset", zero)
        case "BatchNormalization", 0 if not step.attributes.get("training_mode"):
            gain, bias, mean, variance = values
            factor = gain / np.sqrt(variance + step.attributes.get("epsilon", 1e-5))
            return factor, bias - mean * factor
    raise unsupported({f"{step.operator} other than as a fixed scaling"})


def _activation(step: Step, rank: int) -> str:
    usual = defs.get_schema(step.operator).attributes
    for key, value in step.attributes.items():
        if key == "axis":
            is_usual = value in (-1, min(1, rank - 1))
        else:
            is_usual = isclose(value, helper.get_attribute_value(usual[key].default_value), rel_tol=1e-6)
        if not is_usual:
            raise unsupported({f"{step.operator} with {key} = {value:.6g}"})
    return NAMES[step.operator]
