"""Marking a student's answer."""

import math
from decimal import Decimal
from typing import NamedTuple

from annviz.experiment.changes import read_number
from annviz.stepping.explain.equation import Equation


class Verdict(NamedTuple):
    is_right: bool
    message: str


def mark(equation: Equation, typed: str) -> Verdict:
    """An answer may be rounded, and may be 1% off from rounding along the way."""
    try:
        answer = read_number(typed)
    except ValueError:
        answer = math.nan
    if not math.isfinite(answer):
        return Verdict(False, "Type a number, such as 0.25 or −1e-3.")
    right = equation.result.value
    assert isinstance(right, float)
    size = abs(right if equation.change is None else equation.change)
    last_digit = int(
        Decimal(typed.strip().rstrip("%").replace(",", ".").replace("−", "-")).as_tuple().exponent
    )
    rounding = 0.5001 * 10.0 ** min(last_digit, 0)
    error, slack = abs(answer - right), 0.01 * size + 1e-12
    if error > rounding:
        near = {
            mistake: abs(answer - value)
            for mistake, value in (equation.common_mistakes or {}).items()
            if abs(answer - value)
            <= (rounding if error <= slack else max(rounding, 0.01 * min(size, abs(value))))
        }
        if near:
            return Verdict(False, min(near, key=near.__getitem__))
        if error > slack + (rounding if last_digit < -1 else 0):
            return Verdict(False, "Not yet. Try again, or show the working.")
    if error > 5 * slack:
        return Verdict(False, "That could be it. Give more decimals.")
    return Verdict(True, "Right.")
