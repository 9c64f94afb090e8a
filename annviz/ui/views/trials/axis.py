"""The stretch of scores that the picture of the trials shows."""

from dataclasses import dataclass

from annviz.analysis.trials.evidence import Evidence
from annviz.ui.widgets.ticks import linear_ticks

NARROWEST = 0.04  # or a difference that means nothing would look large
REACH = 4  # the axis grows to this many times what the leading trials need, to take in the others
BELOW_GUESSING = 0.3  # how much worse than the constant answer is still worth telling apart


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    is_share: bool

    def holds(self, score: float) -> bool:
        return self.low <= score <= self.high

    def share(self, score: float) -> float:
        """How far along a score lies. One that is off the axis lies at its end."""
        return min(max((score - self.low) / (self.high - self.low), 0), 1)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        values = [value for value, _ in linear_ticks(self.low, min(self.high, 1), most)]
        texts = (f"{100 * value:g}%" if self.is_share else f"{value:g}" for value in values)
        return [(value, text.replace("-", "−")) for value, text in zip(values, texts, strict=True)]


def axis_for(evidence: Evidence) -> Axis:
    """Fits the run and the better half of the trials, and whatever else does not squash those."""
    is_share = evidence.measure.is_share
    trials = sorted((each for each in evidence.trials if not each.diverged), key=lambda each: -each.score)
    better = trials[: (len(trials) + 1) // 2]
    ends = [min(each.score + side * each.margin, 1) for each in better for side in (-1, 0, 1)]
    floor = evidence.constant_score - BELOW_GUESSING
    if is_share:
        floor = max(floor, 0)

    leading = [evidence.score, *ends]
    leading = [max(score, evidence.constant_score) if score < floor else score for score in leading]
    high = max(leading)
    reach = REACH * max(high - min(leading), NARROWEST)
    others = [evidence.constant_score, *(each.score for each in trials)]
    near = [score for score in others if max(floor, high - reach) <= score <= min(leading) + reach]

    high = max(leading + near)
    low = min(*leading, *near, high - NARROWEST)
    room = 0.04 * (high - low)
    return Axis(max(low - room, 0) if is_share else low - room, min(high + room, 1), is_share)
