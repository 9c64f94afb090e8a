"""The losses as formulas."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from annviz.core.arrays import Array
from annviz.experiment.design import Design
from annviz.stepping.explain.equation import Equation, Quantity
from annviz.stepping.explain.maths import letters
from annviz.stepping.explain.symbols import LOSS, TraceSymbols


class LossFormula(NamedTuple):
    words: str
    formula: str
    sums: Mapping[str, tuple[str, Callable[[Array, Array, Array], Array]]]  # each one's term, and its values
    code: str  # adds up over all the rows that it is given


SQUARED = LossFormula(
    "half the squared distance from the output to the target",
    "1 / 2 * S",
    {"S": ("(h - y)**2", lambda z, h, y: (h - y) ** 2)},
    "np.sum(({h} - {y}) ** 2) / 2",
)
SURPRISE = "how surprised the network is by the target: minus the log of the probability that it gave it"
CROSS_ENTROPY = {
    "softmax": LossFormula(
        SURPRISE, "-S", {"S": ("y * log(h)", lambda z, h, y: y * np.log(h))}, "-np.sum({y} * np.log({h}))"
    ),
    "sigmoid": LossFormula(
        SURPRISE,
        "-S",
        {"S": ("y * log(h) + (1 - y) * log(1 - h)", lambda z, h, y: y * np.log(h) + (1 - y) * np.log(1 - h))},
        "-np.sum({y} * np.log({h}) + (1 - {y}) * np.log(1 - {h}))",
    ),
}
FROM_SUMS = "the cross-entropy, here computed from z because h is too near 0 or 1 to take its log"
SATURATED = {
    "softmax": LossFormula(
        FROM_SUMS,
        "log(P) - S",
        {"P": ("exp(z)", lambda z, h, y: np.exp(z)), "S": ("y * z", lambda z, h, y: y * z)},
        "np.sum(np.logaddexp.reduce({z}, axis=-1)) - np.sum({y} * {z})",
    ),
    "sigmoid": LossFormula(
        FROM_SUMS,
        "S",
        {"S": ("log(1 + exp(z)) - y * z", lambda z, h, y: np.logaddexp(0, z) - y * z)},
        "np.sum(np.logaddexp(0, {z}) - {y} * {z})",
    ),
}


def loss_formula(design: Design, h: Array) -> LossFormula:
    if design.loss == "squared":
        return SQUARED
    is_saturated = h.min() < 1e-30 or (design.output == "sigmoid" and h.max() > 0.999)
    return (SATURATED if is_saturated else CROSS_ENTROPY)[design.output]


def mean_loss(symbols: TraceSymbols, common_mistakes: Mapping[str, float] | None = None) -> Equation:
    total = symbols.mean_over_rows(lambda r: letters("Q", r), symbols.batch.losses, symbols.trace.loss)
    return Equation(
        Quantity(LOSS, symbols.trace.loss),
        "S // m",
        {"m": symbols.m, "S": total},
        common_mistakes=common_mistakes,
    )
