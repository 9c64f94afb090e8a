"""The score by which runs are compared, with its spread over their seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annviz.analysis.scores import Scores
from annviz.training.trainer import Trainer

NAMES = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "r2": "R²"}


@dataclass(frozen=True)
class HeldOut:
    """The headline score of one run for each seed."""

    name: str
    is_of_test: bool  # or else there are no test rows, and it is of the training rows
    values: tuple[float, ...]  # of the runs that have not diverged
    diverged: int
    has_begun: bool
    interval: tuple[float, float]  # the first run's 95% interval, which comes of having only so many rows

    @classmethod
    def of(cls, runs: Sequence[Trainer], scores: Sequence[Scores]) -> "HeldOut":
        first = scores[0].headline
        # A class may be rare on one seed's split and not on another's, and a mean needs one kind of score.
        values = [
            each.score if first.name == each.name else each.metrics[first.name].value for each in scores
        ]
        return cls(
            name=first.name,
            is_of_test=bool(len(runs[0].setup.dataset.test)),
            values=tuple(value for run, value in zip(runs, values, strict=True) if not run.diverged),
            diverged=sum(run.diverged for run in runs),
            has_begun=any(run.progress.updates or run.has_ended for run in runs),
            interval=(first.low, first.high),
        )

    @property
    def seeds(self) -> int:
        return len(self.values) + self.diverged

    @cached_property
    def mean(self) -> float:
        """NaN if any run diverged, since the mean of the lucky ones would flatter the setting."""
        return sum(self.values) / self.seeds if self.has_begun and not self.diverged else math.nan

    @cached_property
    def spread(self) -> float:
        """The standard deviation over the seeds, or NaN for one seed."""
        with np.errstate(all="ignore"):
            return float(np.std(self.values, ddof=1)) if len(self.values) > 1 else math.nan

    @property
    def text(self) -> str:
        if self.diverged:
            return f"{self.diverged} of {self.seeds} diverged" if self.values else "diverged"
        if not self.has_begun:
            return "not trained"
        if not (math.isfinite(self.mean) and math.isfinite(self.spread)):
            return self.written(self.mean)
        return f"{self.written(self.mean)} ± {self.written(self.spread).removesuffix('%')}"

    def written(self, value: float, digits: int = 3) -> str:
        """Writes a score of this kind: with three digits, 84.2% or 0.842."""
        if not math.isfinite(value):
            return "–"
        if self.name != "r2":
            return f"{value:.{digits - 2}%}"
        whole = len(f"{abs(value):.0f}")
        text = f"{value:.{max(digits + 1 - whole, 0)}f}" if whole < 5 else f"{value:.0e}".replace("e+0", "e")
        return text.replace("e+", "e").replace("-", "−")


def score_title(scores: Sequence[HeldOut]) -> str:
    """Names some scores together, such as 'Test accuracy'."""
    names, parts = {each.name for each in scores}, {each.is_of_test for each in scores}
    name = NAMES[names.pop()] if len(names) == 1 else "score"
    if len(parts) != 1:
        return name[0].upper() + name[1:]
    return f"{'Test' if parts.pop() else 'Training'} {name}"
