"""A comparison laid out along the one or two settings that it varies, for a curve or a map."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath
from typing import Any, Generic

from annviz.analysis.comparison import R, compared_keys, value_rank
from annviz.analysis.wording import value_words
from annviz.experiment.settings import ABOUT

LEAST_RANGE = 0.05  # of the scores' scale, so that a row or two more does not look like a large gain
LOWEST = -1e6  # the scale's limits need go no further
LOG_RATIO = 8  # values that span less than this are never put on a log axis
# Settings that come to other values by themselves when a varied one changes.
FOLLOWERS = {"batch_size", "shuffle", "step_size", "schedule", "decay", "epochs", "hidden", "optimizer"}


@dataclass(frozen=True)
class Axis:
    key: str
    values: tuple[Any, ...]

    @classmethod
    def of(cls, key: str, values: Sequence[Any]) -> "Axis":
        """Numbers and layers go from small to large, and other values stay as they were given."""
        distinct = list(dict.fromkeys(values))
        if key == "hidden" or any(map(_is_number, distinct)):
            distinct.sort(key=lambda value: value_rank(key, value))
        return cls(key, tuple(distinct))

    @property
    def title(self) -> str:
        label = ABOUT[self.key].label
        return label if label[1].isdigit() else label.lower()

    @property
    def labels(self) -> list[str]:
        if self.key == "data":
            return [PurePath(value).name for value in self.values]
        return [value_words(self.key, value) for value in self.values]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether there is anything between two values. A seed is a number, but only as a name."""
        return self.key != "seed" and all(map(_is_number, self.values))

    @cached_property
    def is_log(self) -> bool:
        """Whether the values lie more evenly on a log axis."""
        positive = [value for value in self.values if value > 0] if self.is_numeric else []
        if len(positive) < 2 or len(self.values) < 3 or positive[-1] < LOG_RATIO * positive[0]:
            return False
        return _widest_gap(self._log_places()) < _widest_gap(_as_shares(self.values))

    @property
    def places(self) -> list[float]:
        """Where each value stands along a curve's axis, from 0 to 1."""
        if not self.is_numeric:
            return _as_shares(range(len(self.values)))
        return self._log_places() if self.is_log else _as_shares(self.values)

    def _log_places(self) -> list[float]:
        logs = [math.log10(value) for value in self.values if value > 0]
        if self.values[0] == 0:  # as in 'no penalty', which stands one step before the others
            logs.insert(0, logs[0] - (logs[-1] - logs[0]) / (len(logs) - 1))
        return _as_shares(logs)


@dataclass(frozen=True)
class Grid(Generic[R]):
    across: Axis
    up: Axis | None  # for a curve there is none, and every cell is at 0 on it
    cells: dict[tuple[int, int], R]  # by their positions on the two axes; a run that was removed leaves a gap

    @property
    def best(self) -> R | None:
        scored = [row for row in self.cells.values() if math.isfinite(row.held_out.mean)]
        return max(scored, key=lambda row: row.held_out.mean, default=None)

    def falls_below(self, score: float) -> bool:
        return any(row.held_out.mean < score - 1e-9 for row in self.cells.values())

    def score_range(self, of_seeds: bool = False) -> tuple[float, float]:
        """Returns round limits for the means, or for every seed's score too.

        R² has no lower bound, so a run far worse than guessing is left below them and flattens no others.
        """
        scores = [row.held_out for row in self.cells.values() if row.held_out.has_begun]
        values = [value for each in scores for value in (each.values if of_seeds else [each.mean])]
        values = [max(value, LOWEST) for value in values if math.isfinite(value)] or [0.0, 1.0]
        high = max(values)
        floor = 0 if high > 0.2 else high - max(1, abs(high))
        low = max(min(values), floor)
        step = next((step for step in (0.01, 0.05, 0.1) if high - low <= 10 * step), None)
        step = step or 10.0 ** math.floor(math.log10(high - low) - 0.3)
        high = min(step * math.ceil(high / step - 1e-9), 1)
        low = min(step * math.floor(low / step + 1e-9), high - LEAST_RANGE * max(1, -high))
        return (0, LEAST_RANGE) if low < 0 <= min(values) else (low, high)


def grid_of(rows: Sequence[R]) -> Grid[R] | None:
    """Lays out the latest comparison, unless it varies no setting or more than two."""
    keys = compared_keys(rows)
    compared = [row for row in rows if keys and tuple(row.varied) == keys]
    if unnamed := [row for row in compared if not row.name]:
        compared = [row for row in compared if not row.name or _is_alike(row, unnamed[0])]
    axes = [Axis.of(key, [row.varied[key] for row in compared]) for key in keys]
    # The longer axis goes across, where there is more room.
    axes = sorted((axis for axis in axes if len(axis.values) > 1), key=lambda axis: -len(axis.values))
    if len(axes) not in (1, 2):
        return None
    across, up = axes[0], axes[1] if len(axes) == 2 else None
    cells = {
        (across.values.index(row.varied[across.key]), up.values.index(row.varied[up.key]) if up else 0): row
        for row in compared
    }
    return Grid(across, up, cells)


def _is_alike(named: R, other: R) -> bool:
    """Whether a named run belongs with another, or is left over from a comparison on other data or settings."""
    varied = named.varied.keys()
    free = varied | FOLLOWERS if varied & {"method", "optimizer", "data", "samples", "test_share"} else varied
    return all(value == other.in_effect[key] for key, value in named.in_effect.items() if key not in free)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _as_shares(rising: Sequence[float]) -> list[float]:
    return [(value - rising[0]) / (rising[-1] - rising[0] or 1) for value in rising]


def _widest_gap(places: Sequence[float]) -> float:
    return max(b - a for a, b in pairwise(places))
