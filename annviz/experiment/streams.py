"""One seed feeds separate streams of random numbers, so that using more of one never shifts another."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """One use of chance, with random numbers of its own."""

    DATA = 0
    SPLIT = 1
    WEIGHTS = 2
    ORDER = 3
    DROPOUT = 4
    TRIALS = 5

    def rng(self, seed: int, part: int = 0) -> np.random.Generator:
        return np.random.default_rng([int(self), part, seed])
