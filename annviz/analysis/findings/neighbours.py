"""What the data allows, as shown by a guess that needs no training: each row's answer is its neighbours'."""

from weakref import WeakKeyDictionary

import numpy as np

from annviz.analysis.findings.gain import Gain, class_gain, number_gain
from annviz.core.arrays import Array, Indices
from annviz.data.dataset import Dataset, Part

MOST_ROWS, MOST_ASKED, NEIGHBOURS = 1_000, 200, 3
_known: WeakKeyDictionary[Part, Gain] = WeakKeyDictionary()


def neighbour_gain(dataset: Dataset) -> Gain:
    """Measures how well training rows are predicted by the nearest other training rows."""
    if dataset.train not in _known:
        _known[dataset.train] = _measure(dataset)
    return _known[dataset.train]


def _measure(dataset: Dataset) -> Gain:
    part, problem = dataset.train.sample(MOST_ROWS), dataset.problem
    asked = np.random.default_rng(0).permutation(len(part))[:MOST_ASKED]
    groups = part.rows if problem.groups is None else problem.groups[problem.positions(part.rows)]
    nearest = _nearest(part.x, asked, groups)
    if not problem.classes:
        return number_gain(part.y[asked], part.y[nearest].mean(axis=0))
    classes = dataset.outputs.decode(part.y).astype(int)
    first, second, third = classes[nearest]
    # The nearest decides, unless the other two outvote it.
    votes = np.asarray(np.where(second == third, second, first))
    return class_gain(classes[asked], votes)


def _nearest(x: Array, asked: Indices, groups: Indices) -> Indices:
    """The positions of each asked row's neighbours, in a column, nearest first. None is of the row's group."""
    x = x.astype(float)
    spread = x.std(axis=0)
    x = (x - x.mean(axis=0)) / np.where(spread > 0, spread, 1)
    # The asked row's own squared length is left out, as it does not change the order.
    distances = (x**2).sum(axis=1) - 2 * x[asked] @ x.T
    distances[groups[asked, None] == groups] = np.inf
    nearest = []
    for _ in range(NEIGHBOURS):
        nearest.append(distances.argmin(axis=1))
        distances[np.arange(len(asked)), nearest[-1]] = np.inf
    return np.array(nearest)
