"""The three methods of gradient descent differ only in which rows make up an update."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.random import Generator

from annviz.core.arrays import Indices


@dataclass(frozen=True)
class Method:
    label: str
    batch_size: Callable[[int, int], int]  # takes the number of rows and the batch size asked for
    order: Callable[[Generator, int], Indices]  # an epoch's rows, to be cut into batches


METHODS = {
    "batch": Method("Batch", lambda rows, asked: rows, Generator.permutation),
    "stochastic": Method(
        "Stochastic", lambda rows, asked: 1, lambda rng, rows: rng.integers(rows, size=rows)
    ),
    "minibatch": Method("Mini-batch", min, Generator.permutation),
}
