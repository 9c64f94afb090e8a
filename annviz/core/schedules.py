"""What the step size is multiplied by after t epochs, where t counts fractions of an epoch too."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annviz.core.arrays import Array


@dataclass(frozen=True)
class Schedule:
    label: str
    factor: Callable[[Array, float, int], Array]  # takes the times t, the decay, and the epochs in all
    formula: str
    uses_decay: bool = False


SCHEDULES = {
    "constant": Schedule("Constant", lambda t, decay, epochs: np.ones_like(t), "eta"),
    "inverse-time": Schedule(
        "Inverse time", lambda t, decay, epochs: 1 / (1 + decay * t), "eta / (1 + decay * t)", uses_decay=True
    ),
    "exponential": Schedule(
        "Exponential", lambda t, decay, epochs: np.exp(-decay * t), "eta * exp(-decay * t)", uses_decay=True
    ),
    "cosine": Schedule(
        "Cosine",
        lambda t, decay, epochs: (1 + np.cos(np.pi * t / max(epochs, 1))) / 2,
        "eta * (1 + cos(pi * t / epochs)) / 2",
    ),
}
