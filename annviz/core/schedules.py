"""What the step size is multiplied by after t epochs, where t counts fractions of an epoch too."""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    label: str
    factor: Callable[[float, float, int], float]  # takes t, the decay, and the epochs in all
    formula: str

    @property
    def uses_decay(self) -> bool:
        return "decay" in self.formula


SCHEDULES = {
    "constant": Schedule("Constant", lambda t, decay, epochs: 1.0, "eta"),
    "inverse-time": Schedule(
        "Inverse time", lambda t, decay, epochs: 1 / (1 + decay * t), "eta / (1 + decay * t)"
    ),
    "exponential": Schedule(
        "Exponential", lambda t, decay, epochs: math.exp(-decay * t), "eta * exp(-decay * t)"
    ),
    "cosine": Schedule(
        "Cosine",
        lambda t, decay, epochs: (1 + math.cos(math.pi * t / max(epochs, 1))) / 2,
        "eta * (1 + cos(pi * t / epochs)) / 2",
    ),
}
