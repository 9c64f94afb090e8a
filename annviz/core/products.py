"""Quicker ways to call a matrix product. They change no number, so this file can be skipped on a first reading.

For a small network, calling NumPy takes longer than the arithmetic. `dot` is twice as quick to call as `@`, and
gives the same bits, but it does not know stacks. So a lone network uses `dot`, and a stack uses `@`.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from annviz.core.arrays import Array


class Matrix(Protocol):
    def __matmul__(self, other: Array, /) -> Array: ...


class _LoneMatrix:
    def __init__(self, values: Array) -> None:
        self._dot = values.dot

    def __matmul__(self, other: Array, /) -> Array:
        return self._dot(other)


def quick(matrix: Array) -> Matrix:
    """The same matrix, or stack of matrices, for use on the left of `@`."""
    return _LoneMatrix(matrix) if matrix.ndim == 2 else matrix


def product_for(matrix: Array) -> Callable[[Array, Array, Array], Array]:
    """A function that writes the product of its first two arguments into its third, for arrays like that one."""
    return np.ndarray.dot if matrix.ndim == 2 else np.matmul
