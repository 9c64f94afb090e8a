"""How far a score could be from what endless rows of the same kind would give: 95% intervals."""

import math
from functools import lru_cache

import numpy as np

from annviz.core.arrays import Array, Indices

Z = 1.959964  # standard deviations that hold 95% of a normal distribution
RESAMPLES = 400
MOST_BUNDLES = 400


def share_interval(right: int, rows: int) -> tuple[float, float]:
    """Gives Wilson's interval for a share, which stays wide even when all of a few rows are right."""
    centre = (right + Z**2 / 2) / (rows + Z**2)
    reach = Z * math.sqrt(right * (rows - right) / rows + Z**2 / 4) / (rows + Z**2)
    return centre - reach if right else 0.0, centre + reach if right < rows else 1.0


def mean_share_interval(right: Indices, rows: Indices) -> tuple[float, float]:
    """Gives the interval for the mean of independent shares, whose margins add as squares."""
    shares = right / rows
    lows, highs = np.array(list(map(share_interval, right.tolist(), rows.tolist()))).T
    below, above = math.hypot(*(shares - lows)), math.hypot(*(highs - shares))
    return float(shares.mean() - below / len(shares)), float(shares.mean() + above / len(shares))


def r2_interval(true: Array, predicted: Array) -> tuple[float, float]:
    """Gives a bootstrap interval for R², which is the same on every call. Under five rows it is NaN.

    Many rows are summed into random bundles first, and those are resampled, which costs far less.
    """
    if len(true) < 5 or not np.ptp(true, axis=0).all():
        return math.nan, math.nan
    bundles = min(len(true), MOST_BUNDLES)
    order = np.random.default_rng(0).permutation(len(true))
    starts = np.arange(bundles) * len(true) // bundles

    def resampled_sums(values: Array) -> Array:
        return np.einsum("rb,bt->rt", _draws(bundles), np.add.reduceat(values[order], starts))

    centred = true - true.mean(axis=0)
    rows = resampled_sums(np.ones_like(true))
    variation = resampled_sums(centred**2) - resampled_sums(centred) ** 2 / rows
    errors = resampled_sums((predicted - true) ** 2)
    scores = 1 - (errors / np.maximum(variation, 0)).mean(axis=1)
    low, high = np.quantile(np.nan_to_num(scores, nan=-np.inf), [0.025, 0.975], method="nearest")
    return float(low), float(high)


@lru_cache(maxsize=4)
def _draws(bundles: int) -> Array:
    """How often each resample draws each bundle."""
    return (
        np.random.default_rng(0).multinomial(bundles, np.full(bundles, 1 / bundles), RESAMPLES).astype(float)
    )
