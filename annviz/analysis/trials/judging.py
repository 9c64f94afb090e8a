"""Tells a gain from noise."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from annviz.analysis.trials.folds import Folds
from annviz.analysis.trials.measures import Measure
from annviz.analysis.trials.testing import Outcome
from annviz.experiment.changes import Changes

RISK = 0.025  # of calling any one of a set of useless changes a help
LEAST_GAIN = 0.002  # that is worth a word, however sure it is


@dataclass(frozen=True)
class Trial:
    """A variant's result. Scores are on held-back training rows."""

    label: str
    fix: Changes
    score: float
    gain: float  # over the run as it is
    margin: float  # how far the gain may be off by chance, allowing for how many variants were tried
    helps: bool  # it beats both the run and a constant answer by more than their margins
    diverged: bool
    cause: str
    is_recipe: bool

    @property
    def hurts(self) -> bool:
        return self.gain < -max(self.margin, LEAST_GAIN)

    def as_json(self) -> dict[str, object]:
        figures = {"score": self.score, "gain": self.gain, "margin": self.margin, "helps": self.helps}
        return {"label": self.label, "fix": dict(self.fix), **figures}


@dataclass(frozen=True, eq=False)
class Judge:
    folds: Folds
    measure: Measure
    run: Outcome
    constant: Outcome
    tried: int

    def trial(self, outcome: Outcome) -> Trial:
        gain, margin = self.gain(outcome, self.run)
        if self.run.score < self.constant.score:
            # However erratic such a run is, what surely beats the constant answer also beats the run.
            margin = min(margin, self.gain(outcome, self.constant)[1])
        helps = gain > max(margin, LEAST_GAIN) and self.beats_guessing(outcome) and not outcome.diverged
        label, fix, cause, is_recipe = outcome.variant
        # Unlike its own mean, this can be compared between variants that were not tried on the same splits.
        score = self.run.score + gain
        return Trial(label, fix, score, gain, margin, helps, outcome.diverged, cause, is_recipe)

    def beats_guessing(self, outcome: Outcome) -> bool:
        if self.constant.score >= 1:  # a single row, which a constant answer cannot get wrong
            return True
        gain, margin = self.gain(outcome, self.constant)
        return gain > max(margin, LEAST_GAIN)

    def gain(self, outcome: Outcome, other: Outcome) -> tuple[float, float]:
        """How much better one did than the other on the same rows, and the margin of that.

        Chance enters through which rows there are and through how each training went. The larger of the two counts.
        """
        differences = outcome.credit - other.credit
        differences = differences[~np.isnan(differences).all(axis=1)]
        by_split = np.nanmean(differences, axis=1)
        error = by_split.std(ddof=1) / math.sqrt(len(by_split)) if len(by_split) > 1 else 0.0
        if self.folds.holds_back:
            error = max(error, self._error_by_rows(differences))
        return float(np.nanmean(differences)), NormalDist().inv_cdf(1 - RISK / self.tried) * float(error)

    def _error_by_rows(self, differences: np.ndarray) -> float:
        """The standard error of the mean difference. The rows of a group go right or wrong together."""
        is_scored = ~np.isnan(differences).all(axis=0)
        by_row = np.nanmean(differences[:, is_scored], axis=0)
        groups = self.folds.problem.groups
        spread = by_row - by_row.mean()
        if groups is not None:
            spread = np.bincount(groups[is_scored], spread)
        return math.sqrt((spread**2).sum() * len(spread) / max(len(spread) - 1, 1)) / len(by_row)
