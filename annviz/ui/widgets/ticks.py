"""Where the ticks of an axis stand, and what they say."""

import math

from annviz.ui.style.text import short


def linear_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    least = (high - low) / max(most, 2)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= least)
    values = (i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1))
    return [(value, short(value)) for value in values]


def log_ticks(low: float, high: float, most: int) -> list[tuple[float, str]]:
    """Returns ticks for an axis of logarithms, as finely as there is room for."""
    powers = range(math.floor(low), math.ceil(high) + 1)
    for digits in (range(1, 10), (1, 2, 5), (1, 3), (1,)):
        ticks = [
            (power + math.log10(digit), short(float(f"{digit}e{power}")))
            for power in powers
            for digit in digits
        ]
        ticks = [tick for tick in ticks if low <= tick[0] <= high]
        room = most - 3 if len(digits) == 9 else most  # the ticks at 7, 8 and 9 stand close together
        if len(ticks) <= room:
            if len(ticks) > 1:
                return ticks
            return [(math.log10(value), text) for value, text in linear_ticks(10**low, 10**high, most)]
    return ticks[:: math.ceil(len(ticks) / most)]
