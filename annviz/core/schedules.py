"""What the step size is multiplied by after t epochs, where t counts fractions of an epoch too."""

import math
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    label: str
    factor: Callable[[float, float, int], float]  # takes t, the decay, and the epochs in all
    uses_decay: bool = False


SCHEDULES = {
    "constant": Schedule("Constant", lambda t, decay, epochs: 1.0),
    "inverse-time": Schedule("Inverse time", lambda t, decay, epochs: 1 / (1 + decay * t), uses_decay=True),
    "exponential": Schedule("Exponential", lambda t, decay, epochs: math.exp(-decay * t), uses_decay=True),
    "cosine": Schedule("Cosine", lambda t, decay, epochs: (1 + math.cos(math.pi * t / max(epochs, 1))) / 2),
}
