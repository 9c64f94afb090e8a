"""Starting weights. Biases start at zero."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from annviz.core.arrays import Array


@dataclass(frozen=True)
class Initializer:
    label: str
    draw: Callable[[Generator, int, int], Array]  # takes the layer's number of outputs and of inputs


def xavier(rng: Generator, outputs: int, inputs: int) -> Array:
    """Keeps the spread of both the signals and the gradients about the same from layer to layer."""
    limit = np.sqrt(6 / (inputs + outputs))
    return rng.uniform(-limit, limit, (outputs, inputs))


def he(rng: Generator, outputs: int, inputs: int) -> Array:
    """Twice the variance, since a rectifier silences half of its inputs."""
    return rng.normal(0, np.sqrt(2 / inputs), (outputs, inputs))


INITIALIZERS = {
    "xavier": Initializer("Xavier", xavier),
    "he": Initializer("He", he),
    "normal": Initializer("Normal", lambda rng, *shape: rng.normal(0, 1, shape)),
    "uniform": Initializer("Uniform", lambda rng, *shape: rng.uniform(-0.5, 0.5, shape)),
    # These two fail on purpose: neurons that start the same get the same gradients, and stay the same.
    "zeros": Initializer("Zeros", lambda rng, *shape: np.zeros(shape)),
    "constant": Initializer("Constant", lambda rng, *shape: np.full(shape, 0.5)),
}
