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
    """Judges a typed answer. It may be rounded, and may be 1% off from rounding along the way."""
    try:
        answer = read_number(typed)
    except ValueError:
        answer = math.nan
    if not math.isfinite(answer):
        return Verdict(False, "Type a number, such as 0.25 or −1e-3.")
    right = equation.result.value
    assert isinstance(right, float)
    size = abs(right if equation.change is None else equation.change)
    last_digit = _last_digit(typed)
    rounding = 0.5001 * 10.0 ** min(last_digit, 0)  # how far rounding to the typed digits can move a number
    slack = 0.01 * size + 1e-12  # how far rounding along the way may have moved it
    error = abs(answer - right)
    if error > rounding:
        near = {}
        for mistake, value in (equation.common_mistakes or {}).items():
            # An answer that is nearly right is blamed on a mistake only if it has that mistake's very digits.
            reach = rounding if error <= slack else max(rounding, 0.01 * min(size, abs(value)))
            if abs(answer - value) <= reach:
                near[mistake] = abs(answer - value)
        if near:
            return Verdict(False, min(near, key=near.__getitem__))
        if error > slack + (rounding if last_digit < -1 else 0):
            return Verdict(False, "Not yet. Try again, or show the working.")
    if error > 5 * slack:
        return Verdict(False, "That could be it. Give more decimals.")
    return Verdict(True, "Right.")


def _last_digit(typed: str) -> int:
    """Returns the power of ten of a typed number's last digit: −2 for 0.25."""
    number = typed.strip().rstrip("%").replace(",", ".").replace("−", "-")
    return int(Decimal(number).as_tuple().exponent)
