"""The nonlinearities, each beside its slope."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annviz.core.arrays import Array


@dataclass(frozen=True)
class Activation:
    """A nonlinearity h = σ(z) and its slope σ′(z): as code for training, and as formulas for explaining."""

    label: str
    apply: Callable[[Array, Array], Array]  # takes z and the array to write h into
    slope: Callable[[Array, Array], Array]  # takes z and h: most slopes are cheaper from h
    formula: str
    slope_formula: str
    onnx: str  # the ONNX operator that computes it, with that operator's default attributes
    span: tuple[float, float] | None = None  # the values that h stays between, if any
    rectifier: bool = False  # one of the ReLU family, which passes on about half of its input
    kinked: bool = False  # its slope jumps at z = 0

    def __call__(self, z: Array) -> Array:
        return self.apply(z, np.empty_like(z))

    def backward(self, z: Array, h: Array, grad_h: Array) -> Array:
        """The chain rule, from ∂Q/∂h to ∂Q/∂z."""
        return grad_h * self.slope(z, h)


class Softmax(Activation):
    """Each output depends on every z of its layer, so its slope alone does not give the chain rule."""

    def backward(self, z: Array, h: Array, grad_h: Array) -> Array:
        return h * (grad_h - (grad_h * h).sum(axis=-2, keepdims=True))


def sigmoid(z: Array, h: Array) -> Array:
    # Far below zero the exponential overflows, and 1/∞ = 0 is still the right answer.
    return np.reciprocal(np.exp(-z) + 1.0, out=h)


def softmax(z: Array, h: Array) -> Array:
    powers = np.exp(z - z.max(axis=-2, keepdims=True))  # the shift cancels, and keeps the powers finite
    return np.divide(powers, powers.sum(axis=-2, keepdims=True), out=h)


ACTIVATIONS = {
    "sigmoid": Activation(
        "sigmoid",
        apply=sigmoid,
        slope=lambda z, h: h * (1.0 - h),
        formula="1 / (1 + exp(-z))",
        slope_formula="h * (1 - h)",
        onnx="Sigmoid",
        span=(0, 1),
    ),
    "tanh": Activation(
        "tanh",
        apply=np.tanh,
        slope=lambda z, h: 1.0 - h * h,
        formula="tanh(z)",
        slope_formula="1 - h**2",
        onnx="Tanh",
        span=(-1, 1),
    ),
    "relu": Activation(
        "ReLU",
        apply=lambda z, h: np.maximum(z, 0.0, out=h),
        slope=lambda z, h: np.sign(h),
        formula="max(0, z)",
        slope_formula="1 if z > 0 else 0",
        onnx="Relu",
        rectifier=True,
        kinked=True,
    ),
    "leaky-relu": Activation(
        "leaky ReLU",
        apply=lambda z, h: np.maximum(z, 0.01 * z, out=h),
        slope=lambda z, h: np.maximum(z > 0.0, 0.01, dtype=z.dtype),
        formula="max(0.01 * z, z)",
        slope_formula="1 if z > 0 else 0.01",
        onnx="LeakyRelu",
        rectifier=True,
        kinked=True,
    ),
    "elu": Activation(
        "ELU",
        apply=lambda z, h: np.maximum(z, np.expm1(np.minimum(z, 0.0)), out=h),
        slope=lambda z, h: np.minimum(h + 1.0, 1.0),
        formula="z if z > 0 else exp(z) - 1",
        slope_formula="1 if z > 0 else exp(z)",
        onnx="Elu",
        rectifier=True,
    ),
    "softplus": Activation(
        "softplus",
        apply=lambda z, h: np.logaddexp(z, 0.0, out=h),
        slope=lambda z, h: -np.expm1(-h),
        formula="log(1 + exp(z))",
        slope_formula="1 / (1 + exp(-z))",
        onnx="Softplus",
        rectifier=True,
    ),
    "linear": Activation(
        "linear",
        apply=np.positive,
        slope=lambda z, h: np.ones_like(z),
        formula="z",
        slope_formula="1",
        onnx="Identity",
    ),
}

OUTPUTS = {
    **{name: ACTIVATIONS[name] for name in ("linear", "sigmoid", "tanh")},
    "softmax": Softmax(
        "softmax",
        apply=softmax,
        slope=lambda z, h: h * (1.0 - h),
        formula="exp(z) / powers",
        slope_formula="h * (1 - h)",
        onnx="Softmax",
        span=(0, 1),
    ),
}
