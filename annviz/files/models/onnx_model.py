"""Reading an ONNX file: its layers, and whatever it says of their meaning."""

from dataclasses import dataclass
from math import prod
from pathlib import Path

import msgspec
import numpy as np
from onnx import TensorProto

from annviz.core.arrays import Array
from annviz.errors import InputError
from annviz.files.models.onnx_constants import RESHAPING, Shape, unsupported
from annviz.files.models.onnx_export import Description
from annviz.files.models.onnx_graph import (
    DENSE,
    FINDING_GAPS,
    LABELLING,
    ModelGraph,
    Operation,
    attributes_of,
)
from annviz.files.models.onnx_layers import ACTIVATION_NAMES, SCALING, DenseLayer, LayerStack, check_width
from annviz.files.models.onnx_tensors import DamagedModelError

# These change no number in a row, or are part of a detour that the graph has checked.
PASSING = {*RESHAPING, "Identity", "Dropout", "Cast", "CastLike", "Where"}
KNOWN = {*ACTIVATION_NAMES, *DENSE, *SCALING, *PASSING, *LABELLING, "IsNaN", "Greater"}
BATCH = 2  # the rows that are followed through the graph; more than one shows an operator that mixes them


@dataclass(frozen=True, eq=False)
class ImportedModel:
    """The dense layers of an ONNX file, and what the file says of their meaning."""

    name: str
    layers: list[DenseLayer]
    is_shifted: bool  # a centre is folded into the biases, where float32 would lose it
    input_scaling: tuple[Array, Array]  # what it does to its inputs first, as x × factor + offset
    classes: list[str]  # as the file states them
    is_regressor: bool  # the file says that its outputs are estimates
    description: Description | None  # in annviz's own exports

    @property
    def sizes(self) -> list[int]:
        return [self.layers[0].weights.shape[1], *(len(layer.biases) for layer in self.layers)]

    @property
    def extra_inputs(self) -> list[str]:
        return self.description.extra_inputs if self.description else []


def read_model(path: Path) -> ImportedModel:
    """Reads a dense network, or raises an InputError that names what is in the way."""
    try:
        with np.errstate(all="ignore"):
            return _read(ModelGraph(path))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error
    except DamagedModelError as error:
        raise InputError(f"{path.name} is damaged, or is not an ONNX model. Export it again.") from error
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = str(error).strip(".")
        raise InputError(f"{path.name}: annviz cannot follow its graph as dense layers ({cause}).") from error


def _read(graph: ModelGraph) -> ImportedModel:
    if len(graph.inputs) != 1:
        raise InputError(
            f"It has {len(graph.inputs)} input tensors. Export it with one, for all the columns."
        )
    description = _description(graph)
    width, chains = _follow_rows(graph, description)
    stack = LayerStack(width, graph.opset)
    for operation in _shared_operations(chains):
        stack.apply(operation)
    stack.finish()

    if description:
        classes, is_regressor = description.classes, not description.classes
    else:
        classes = max(map(_stated_classes, chains), key=len)
        # scikit-learn's classifiers always give labels too.
        is_regressor = graph.model.producer_name == "skl2onnx" and not classes
    return ImportedModel(
        graph.path.name,
        stack.layers,
        stack.is_shifted,
        stack.input_scaling,
        classes,
        is_regressor,
        description,
    )


def _follow_rows(graph: ModelGraph, description: Description | None) -> tuple[int, list[list[Operation]]]:
    """Returns the number of the network's inputs, and the operations that lead to each of the graph's outputs."""
    start, ends = graph.inputs[0].name, [each.name for each in graph.model.graph.output]
    declared = [dim.dim_value for dim in graph.inputs[0].type.tensor_type.shape.dim]
    known = KNOWN
    if description:  # annviz's own export, which has more than layers at either end
        known = KNOWN | FINDING_GAPS
        if description.classes:
            ends = [_end_of_layers(graph)]
        if description.log_target:
            ends = [node.input[0] for node in graph.model.graph.node if node.op_type == "Exp"][-1:] or ends
        if description.extra_inputs:
            start, declared = _start_of_layers(graph), []
    if unknown := graph.operators(start, ends) - known:
        raise unsupported(unknown)
    width = _input_width(graph, start, ends)
    return width, [graph.chain(start, end, _batch_shape(declared, width)) for end in ends]


def _shared_operations(chains: list[list[Operation]]) -> list[Operation]:
    """Returns the longest chain's computing operations, and refuses outputs that branch off from them."""
    computing = [_computing(chain) for chain in chains]
    longest = max(computing, key=len)
    for chain in computing:
        if not all(map(_is_same, chain, longest)):
            raise InputError("Its outputs come from different layers, but annviz has one output layer.")
    return longest


def _description(graph: ModelGraph) -> Description | None:
    """Reads the metadata of annviz's own exports. Tools that rewrite a model may change its producer's name."""
    entries = {entry.key: entry.value for entry in graph.model.metadata_props}
    if not entries.keys() >= {"features", "inputs", "extra_inputs", "targets"}:
        return None
    try:
        values = {
            key: msgspec.json.decode(entries[key]) for key in Description.__struct_fields__ if key in entries
        }
        return msgspec.convert(values, Description)
    except msgspec.DecodeError as error:
        raise DamagedModelError from error


def _start_of_layers(graph: ModelGraph) -> str:
    """Finds the tensor that has the extra inputs too. An optimizer may have renamed it."""
    start = next((node.input[0] for node in graph.model.graph.node if node.op_type in DENSE), "")
    if graph.operators(graph.inputs[0].name, [start]) & {"Sub", "Div"}:
        raise InputError("Its extra inputs are computed from scaled ones, which no layer can stand for.")
    return start


def _end_of_layers(graph: ModelGraph) -> str:
    """Finds the last layer's outputs, before they are made probabilities. An optimizer may have renamed them."""
    end = graph.model.graph.output[0].name
    for node in graph.model.graph.node:
        continues = end in node.input and node.op_type in ("Add", *ACTIVATION_NAMES)
        if node.op_type in DENSE or continues:
            end = node.output[0]
    return end


def _input_width(graph: ModelGraph, start: str, ends: list[str]) -> int:
    """Counts the inputs of the first dense layer."""
    for end in ends:
        for node, position in graph.path_between(start, end):
            if node.op_type not in DENSE:
                continue
            matrix = graph.constant(node.input[1]) if position == 0 else None
            if matrix is None or matrix.ndim > 2:
                raise unsupported({f"{node.op_type} other than as rows times a matrix"})
            width = int(matrix.shape[-1 if attributes_of(node).get("transB") else 0])
            check_width(width)
            return width
    raise InputError("It has no dense layer (Gemm or MatMul).")


def _batch_shape(declared: list[int], width: int) -> Shape:
    """Completes the input's declared shape, in which a size that may vary is 0 or less."""
    if not declared:
        return BATCH, width
    if len(declared) == 1:  # one row, or one number for each row
        return (BATCH if width == 1 and declared[0] <= 0 else max(declared[0], width),)
    rows, *row = declared
    fixed = prod(size for size in row if size > 0)
    if unknown := [axis for axis, size in enumerate(row) if size <= 0]:
        row = [max(size, 1) for size in row]
        row[unknown[0]] = max(1, width // fixed)
    if width not in (prod(row), rows * prod(row)):
        raise InputError(f"Its first layer takes {width:,} of the {prod(row):,} inputs at a time.")
    if rows * prod(row) > 10**8:
        raise InputError(f"It takes a fixed batch of {rows:,} rows. Export it with a batch of any size.")
    return (rows if rows > 0 else BATCH, *row)


def _computing(chain: list[Operation]) -> list[Operation]:
    """Keeps the operations that compute, without those that reshape the rows or name their classes."""
    operations, has_ended = [], False
    for operation in chain:
        operator = operation.operator
        if operator == "ArrayFeatureExtractor" and operation.position == 0:
            raise unsupported({"ArrayFeatureExtractor to choose columns"})
        if operator in ("Greater", *FINDING_GAPS):  # outside the detours, they change the rows
            raise unsupported({operator})
        if operator in LABELLING:
            has_ended = True
        elif operator == "Cast" and not has_ended:
            if operation.attributes["to"] not in (TensorProto.FLOAT, TensorProto.DOUBLE):
                kind = TensorProto.DataType.Name(operation.attributes["to"]).lower()
                raise unsupported({f"Cast to {kind}"})
        elif operator not in PASSING:
            if has_ended:
                raise unsupported({f"{operator} after choosing a class"})
            operations.append(operation)
    return operations


def _stated_classes(chain: list[Operation]) -> list[str]:
    stated = []
    for operation in chain:
        if operation.operator == "ZipMap":
            (stated,) = operation.attributes.values()
        elif operation.operator == "ArrayFeatureExtractor" and operation.operands[0] is not None:
            stated = operation.operands[0].ravel().tolist()
    return [name.decode() if isinstance(name, bytes) else str(name) for name in stated]


def _is_same(one: Operation, other: Operation) -> bool:
    pairs = zip(one.operands, other.operands, strict=False)
    return one.operator == other.operator and all(first is second for first, second in pairs)
