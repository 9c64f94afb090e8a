"""What chance decides in training. It depends only on the seed and the moment, so any moment can be replayed."""

from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from annviz.core.arrays import Array, Indices
from annviz.core.layers import dropout_mask
from annviz.core.methods import METHODS
from annviz.core.network import Network
from annviz.experiment.streams import Stream
from annviz.training.learner import Learner


class Order(NamedTuple):
    """What decides the order of the rows, where they are shuffled."""

    method: str
    seed: int


def order_of(learner: Learner) -> Order | None:
    descent = learner.descent
    is_shuffled = descent.shuffle and descent.batch_size < learner.rows
    return Order(descent.method, learner.settings.seed) if is_shuffled else None


@lru_cache(maxsize=4)
def epoch_order(order: Order | None, rows: int, epoch: int) -> Indices:
    """The positions of the training rows, in the order in which an epoch takes them."""
    if order is None:
        return np.arange(rows)
    return METHODS[order.method].order(Stream.ORDER.rng(order.seed, epoch), rows)


def draw_masks(network: Network, p: float, seed: int, epoch: int, first: int, count: int) -> Array:
    """The dropout masks of `count` samples, from the epoch's `first` on.

    There is a row for each sample, with the neurons of all hidden layers side by side.
    """
    neurons, rng = sum(network.sizes[1:-1]), Stream.DROPOUT.rng(seed, epoch)
    assert isinstance(rng.bit_generator, np.random.PCG64)
    rng.bit_generator.advance(first * neurons)  # past the numbers of the earlier samples
    return dropout_mask(rng.random((count, neurons)), p, network.parameters.dtype)


def by_layer(masks: Array, network: Network) -> list[Array]:
    """Splits masks into one for each hidden layer, with a column for each sample."""
    edges = [0, *accumulate(network.sizes[1:-1])]
    return [np.ascontiguousarray(masks[..., start:end].mT) for start, end in pairwise(edges)]
