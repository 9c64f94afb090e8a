"""The update rules, with the definitions and constants of torch.optim.

Each moves the parameters θ in place, given their gradient g, the step size η, the number t of this update
(from 1) and what the rule remembers of earlier ones.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from annviz.core.arrays import Array


@dataclass(frozen=True)
class Rule:
    """One way to turn a gradient into a step."""

    label: str
    step_size: float  # one that suits it
    update: Callable[..., None]
    moves: str  # completes "each parameter moves ..."
    formulas: tuple[str, ...]  # the same update as a textbook has it
    decoupled: bool = False  # whether l2 shrinks the weights directly instead of entering the gradient

    @property
    def memory(self) -> list[str]:
        """What it keeps for each parameter, all starting at 0."""
        assigned = (formula.split()[0] for formula in self.formulas)
        return [name for name in assigned if name != "theta"]


def plain(theta: Array, g: Array, eta: float, t: int) -> None:
    theta -= eta * g


def momentum(theta: Array, g: Array, eta: float, t: int, v: Array) -> None:
    v *= 0.9
    v += g
    theta -= eta * v


def nesterov(theta: Array, g: Array, eta: float, t: int, v: Array) -> None:
    v *= 0.9
    v += g
    theta -= eta * (g + 0.9 * v)


def adagrad(theta: Array, g: Array, eta: float, t: int, s: Array) -> None:
    s += g * g
    theta -= eta * g / (np.sqrt(s) + 1e-10)


def rmsprop(theta: Array, g: Array, eta: float, t: int, s: Array) -> None:
    s += 0.01 * (g * g - s)
    theta -= eta * g / (np.sqrt(s) + 1e-8)


def adadelta(theta: Array, g: Array, eta: float, t: int, s: Array, u: Array) -> None:
    s += 0.1 * (g * g - s)
    d = np.sqrt((u + 1e-6) / (s + 1e-6)) * g
    u += 0.1 * (d * d - u)
    theta -= eta * d


def adam(theta: Array, g: Array, eta: float, t: int, m: Array, v: Array) -> None:
    m += 0.1 * (g - m)
    v += 0.001 * (g * g - v)
    # Both averages start at 0, so early on they are too small by 1 − 0.9ᵗ and 1 − 0.999ᵗ.
    root = (1 - 0.999**t) ** 0.5
    theta -= m / (np.sqrt(v) + 1e-8 * root) * (eta * root / (1 - 0.9**t))


ADAM = (
    "m = 0.9 * m + 0.1 * g",
    "v = 0.999 * v + 0.001 * g**2",
    "theta = theta - eta * (m / (1 - 0.9**t) / (sqrt(v / (1 - 0.999**t)) + 1e-8))",
)

RULES = {
    "plain": Rule("Plain", 0.05, plain, "against its gradient", ("theta = theta - eta * g",)),
    "momentum": Rule(
        "Momentum",
        0.01,
        momentum,
        "against its velocity v, a fading sum of its gradients",
        ("v = 0.9 * v + g", "theta = theta - eta * v"),
    ),
    "nesterov": Rule(
        "Nesterov",
        0.01,
        nesterov,
        "against its gradient and the velocity v that it is about to have",
        ("v = 0.9 * v + g", "theta = theta - eta * (g + 0.9 * v)"),
    ),
    "adagrad": Rule(
        "AdaGrad",
        0.1,
        adagrad,
        "against its gradient, slowed by s, the sum of its squared gradients so far",
        ("s = s + g**2", "theta = theta - eta * (g / (sqrt(s) + 1e-10))"),
    ),
    "rmsprop": Rule(
        "RMSProp",
        0.003,
        rmsprop,
        "against its gradient, scaled by s, the recent mean of its squared gradients",
        ("s = 0.99 * s + 0.01 * g**2", "theta = theta - eta * (g / (sqrt(s) + 1e-8))"),
    ),
    "adadelta": Rule(
        "AdaDelta",
        1.0,
        adadelta,
        "against its gradient, scaled by its recent squared steps u over its recent squared gradients s",
        (
            "s = 0.9 * s + 0.1 * g**2",
            "theta = theta - eta * (sqrt(u + 1e-6) / sqrt(s + 1e-6)) * g",
            "u = 0.9 * u + 0.1 * ((u + 1e-6) / (s + 1e-6)) * g**2",
        ),
    ),
    "adam": Rule(
        "Adam", 0.003, adam, "against its recent mean gradient m, scaled by the mean square v", ADAM
    ),
    "adamw": Rule("AdamW", 0.003, adam, "towards 0, and then as in Adam", ADAM, decoupled=True),
}
