"""An ONNX file as one chain of operators, with their constants."""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from annviz.core.arrays import Array
from annviz.errors import InputError
from annviz.run.settings import MAX_PARAMETERS

MAX_NUMBERS = MAX_PARAMETERS + 1_000_000  # with room for scales and shapes
MAX_BYTES = 9 * MAX_NUMBERS
# Exporters leave these between a constant and its use.
_ON_CONSTANTS = {"Identity", "Cast", "Transpose", "Reshape", "Squeeze", "Unsqueeze"}


@dataclass(frozen=True, eq=False)
class Step:
    """An operator on the way from the input to an output."""

    operator: str
    operands: tuple[Array | None, ...]  # its constants; None where an input is computed or left out
    position: int  # of the input that the rows arrive in
    attributes: dict[str, Any]


class Graph:
    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise _too_large()
        self.folder = path.resolve().parent
        self.model = onnx.load(path, format="protobuf", load_external_data=False)
        graph = self.model.graph
        self.tensors = {tensor.name: tensor for tensor in graph.initializer}
        self.inputs = [each for each in graph.input if each.name not in self.tensors]
        if not (graph.node and graph.output and self.inputs):
            raise ValueError("it holds no graph")
        self.makers = {name: node for node in graph.node for name in node.output}
        self.computed = {each.name for each in self.inputs}
        for node in graph.node:
            if node.op_type == "Constant" and node.attribute[0].name == "value":
                self.tensors[node.output[0]] = node.attribute[0].t
            elif self.computed.intersection(node.input):
                self.computed.update(node.output)
        if sum(abs(prod(tensor.dims)) for tensor in self.tensors.values()) > MAX_NUMBERS:
            raise _too_large()

    def operators(self, start: str, ends: list[str]) -> set[str]:
        """Those that the ends depend on, apart from the ones that only work out a shape."""
        needed, found = set(ends), set()
        for node in reversed(self.model.graph.node):
            if (needed - {start}).intersection(node.output) & self.computed:
                found.add(node.op_type)
                needed.update(node.input[:1] if node.op_type == "Reshape" else node.input)
        return found

    def chain(self, start: str, end: str) -> list[Step]:
        steps: list[Step] = []
        while end != start:
            if len(steps) > len(self.makers):
                raise ValueError("its graph runs in a circle")
            node = self.makers[end]
            position = self._way_in(node)
            operands = (
                self.constant(name) if name and name not in self.computed else None for name in node.input
            )
            steps.append(Step(node.op_type, tuple(operands), position, _attributes(node)))
            end = node.input[position]
        return steps[::-1]

    def constant(self, name: str) -> Array:
        if name in self.tensors:
            return self._load(self.tensors[name])
        node = self.makers[name]
        attributes = _attributes(node)
        if node.op_type == "Constant":
            return np.array(*attributes.values())
        if node.op_type not in _ON_CONSTANTS:
            raise unsupported({node.op_type})
        value = self.constant(node.input[0])
        if node.op_type == "Transpose":
            return value.transpose(attributes.get("perm"))
        if node.op_type == "Cast":
            return value.astype(helper.tensor_dtype_to_np_dtype(attributes["to"]))
        return value.reshape(self.constant(node.input[1]).tolist()) if node.op_type == "Reshape" else value

    def _load(self, tensor: TensorProto) -> Array:
        for entry in tensor.external_data:
            if entry.key == "location":
                side = (self.folder / entry.value).resolve()
                if not side.is_relative_to(self.folder):
                    raise InputError(f"Its weights are in '{entry.value}', outside the model's own folder.")
                if not side.is_file():
                    raise InputError(
                        f"Its weights are in '{entry.value}', which is missing. Put that beside it."
                    )
                if side.stat().st_size > MAX_BYTES:
                    raise _too_large()
        return numpy_helper.to_array(tensor, str(self.folder))

    def _way_in(self, node: NodeProto) -> int:
        """The input that carries the rows. Only a few known detours may give a node several."""
        ways = [position for position, name in enumerate(node.input) if name in self.computed]
        if not ways:
            raise ValueError("an output does not depend on the input")
        first = self.makers.get(node.input[0], NodeProto())
        if node.op_type == "Reshape":
            return 0
        if node.op_type == "Where":
            if first.op_type == "IsNaN" and ways == [0, 2]:  # fills in missing values
                return 2
            other = self.makers.get(node.input[2], NodeProto())
            if (first.op_type, other.op_type) == ("Greater", "Softplus"):
                # PyTorch takes z itself for softplus(z) once the two cannot be told apart.
                is_same = first.input[0] == node.input[1] == other.input[0]
                if is_same and self.constant(first.input[1]).min() >= 15:
                    return 2
        elif node.op_type == "Concat":  # 1 − p beside p
            is_pair = first.op_type == "Sub" and ways == [0, 1] and first.input[1:] == node.input[1:]
            if is_pair and first.input[0] not in self.computed and (self.constant(first.input[0]) == 1).all():
                return 1
        elif len(ways) == 1:
            return ways[0]
        raise InputError(f"Its graph branches at {node.op_type}, but annviz has one layer after another.")


def unsupported(operators: set[str]) -> InputError:
    return InputError(f"It uses {', '.join(sorted(operators))}, which annviz's dense networks do not have.")


def _attributes(node: NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def _too_large() -> InputError:
    return InputError(f"It is past the limit of {MAX_PARAMETERS:,} parameters.")
