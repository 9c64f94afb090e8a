"""Typeset maths as a small tree, which the window paints and the worksheets write as text or LaTeX."""

import math
from dataclasses import dataclass
from typing import Literal

from annviz.core.arrays import Array
from annviz.experiment.locations import BIAS, Location

Kind = Literal["letters", "word", "operator", "sign", "space"]  # letters are italic, and operators get room


@dataclass(frozen=True)
class Atom:
    text: str
    kind: Kind = "sign"


@dataclass(frozen=True)
class Numeral:
    value: float
    is_result: bool = False  # then it keeps its trailing zeros


@dataclass(frozen=True)
class Scripts:
    base: "Node"
    below: str = ""
    above: str = ""


@dataclass(frozen=True)
class Power:
    base: "Node"
    exponent: "Node"


@dataclass(frozen=True)
class Fraction:
    top: "Node"
    bottom: "Node"


@dataclass(frozen=True)
class Root:
    inside: "Node"


@dataclass(frozen=True)
class Rest:
    """The total of the terms that a long sum leaves out."""

    total: "Node"
    count: int


@dataclass(frozen=True)
class Term:
    """Maths that stands for a place in the network, so that pointing at one can light the other."""

    inside: "Node"
    location: Location | None
    is_backward: bool = False


@dataclass(frozen=True, eq=False)
class Grid:
    """A matrix. `values` may be only its first rows or columns."""

    values: Array
    shape: tuple[int, int]
    name: "Node" = ()
    layer: int | None = None  # whose neurons or weights its cells stand for
    holds: Literal["neurons", "weights", "biases"] = "neurons"
    is_transposed: bool = False

    def location(self, row: int, column: int) -> Location | None:
        """Returns the place in the network that a cell stands for, if any."""
        row, column = (column, row) if self.is_transposed else (row, column)
        if self.layer is None:
            return None
        if self.holds == "neurons":
            return Location(self.layer, column)
        return Location(self.layer, row, column if self.holds == "weights" else BIAS)


Node = Atom | Numeral | Scripts | Power | Fraction | Root | Rest | Term | Grid | tuple["Node", ...]
SPACE = Atom(" ", "space")
EQUALS, BECOMES = Atom("=", "operator"), Atom("←", "operator")


def letters(text: str, below: object = "", above: object = "") -> Node:
    base = Atom(text, "letters")
    return Scripts(base, str(below), str(above)) if (below, above) != ("", "") else base


def bracketed(inside: Node, pair: str = "()") -> Node:
    return (Atom(pair[0]), inside, Atom(pair[1]))


def derivative(of: Node, by: Node) -> Node:
    return (Atom("∂"), of, Atom("/"), Atom("∂"), by)


def digits(value: float, decimals: int, keep_zeros: bool = False) -> str:
    """Writes a number with that many decimals, or more where a small one would have under three digits."""
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    power = math.floor(math.log10(abs(value))) if value else 0
    if -6 < power < 9:
        mantissa, exponent = f"{value + 0.0:.{max(decimals, 2 - power)}f}", ""
    else:
        mantissa, exponent = f"{value:.{max(decimals - 1, 2)}e}".split("e")
        exponent = f"e{int(exponent)}"
    # Zeros that come from rounding stay, to show that the number is rounded.
    is_exact = math.isclose(float(mantissa + exponent), value, rel_tol=1e-14)
    if is_exact and not keep_zeros:
        mantissa = mantissa.rstrip("0").rstrip(".")
    return (mantissa + exponent).replace("-", "−")
