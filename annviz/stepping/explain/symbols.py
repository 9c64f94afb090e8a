"""The quantities of a trace under their textbook symbols, and which of them are to be worked out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from annviz.core.arrays import Array
from annviz.core.network import Network
from annviz.core.objective import Objective
from annviz.experiment.locations import BIAS, Location
from annviz.experiment.setup import Setup
from annviz.stepping.explain.equation import Quantity, Total
from annviz.stepping.explain.maths import Atom, Grid, Node, Scripts, bracketed, derivative, letters
from annviz.stepping.stages import Stage
from annviz.stepping.trace import Flow, TableRow, Trace

Index = int | str  # a neuron from 0, or the letter that a sum runs over
LOSS = Atom("Loss", "word")


class Notation(StrEnum):
    SAMPLE = "sample"
    BATCH = "batch"


@dataclass(frozen=True)
class TraceSymbols:
    """Gives each number of a trace with its symbol, for the batch and for the one row that is followed."""

    trace: Trace
    batch: Flow
    row: Flow
    notation: Notation = Notation.SAMPLE
    focus: Location | None = None  # what to work out, where a stage leaves a choice
    pointed: Location | None = None  # its term is never left out of a sum
    is_exhaustive: bool = False  # works out everything, as a worksheet does
    most_terms: int = 3

    @property
    def setup(self) -> Setup:
        return self.trace.before.setup

    @property
    def objective(self) -> Objective:
        return self.setup.objective

    @property
    def has_biases(self) -> bool:
        return self.trace.network.has_biases

    @property
    def is_weighted(self) -> bool:
        return self.objective.class_weights is not None

    @property
    def reduction(self) -> str:
        """The word for how the rows' losses make the batch's: mean or sum."""
        return self.setup.settings.reduction

    def reduced(self, total: str, divided_by: str = "//") -> str:
        """The formula for a batch, from that for a sum over its rows."""
        return total if self.objective.is_summed else f"({total}) {divided_by} m"

    def wrong_reduction(self, value: float) -> dict[str, float]:
        """What a batch's value would be for a student who mixes up its mean and its sum."""
        if self.objective.is_summed:
            return {"That is the mean over the batch, but here the rows are summed.": value / self.rows}
        return {"That is the sum over the batch: it lacks the 1/m.": value * self.rows}

    def weighted(self, formula: str) -> str:
        return f"w * ({formula})" if self.is_weighted else formula

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.trace.network.sizes

    @property
    def last(self) -> int:
        return len(self.sizes) - 1

    @property
    def rows(self) -> int:
        return len(self.trace.batch)

    @property
    def outsider(self) -> str:
        """What to add where the batch's mean is shown beside a row that has no part in it."""
        if self.trace.has_row(self.row.part):
            return ""
        return f" The batch's {self.reduction} does not include row {self.row_label}."

    @property
    def row_label(self) -> str:
        """The followed row's number, and its table if that is not the run's own."""
        row = self.row.part
        return f"{int(row.rows[0]):,}" + (f" of {row.table}" if isinstance(row, TableRow) else "")

    def layer_name(self, layer: int) -> str:
        return "the output layer" if layer == self.last else f"hidden layer {layer}"

    def neurons(self, stage: Stage) -> Sequence[int]:
        if self.is_exhaustive:
            return range(self.sizes[stage.layer])
        if stage.neuron is not None:
            return [stage.neuron]
        return [self.focus.neuron if self.focus and self.focus.layer == stage.layer else 0]

    def sources(self, layer: int, neuron: int) -> Sequence[int]:
        """The weights of a neuron whose gradients to work out. One from a silent input would teach nothing."""
        if self.is_exhaustive:
            return range(self.sizes[layer - 1])
        if self.focus and self.focus[:2] == (layer, neuron) and self.focus.source not in (None, BIAS):
            return [self.focus.source or 0]
        return [int((self.row.h[layer - 1][0] != 0).argmax())]

    def total(
        self, index: str, formula: str, names: Callable[[Index], Mapping[str, Quantity]], values: Array
    ) -> Total:
        """A sum whose terms have those values. A long one shows its largest terms."""
        shown = set(range(len(values)))
        if len(values) > self.most_terms + 2:
            shown = set(np.argsort(-np.abs(values), kind="stable")[: self.most_terms].tolist())
            marked = [location for location in (self.focus, self.pointed) if location is not None]
            for location in marked:
                for i in (location.neuron, location.source or 0):
                    if 0 <= i < len(values) and any(each.location == location for each in names(i).values()):
                        shown.add(i)
        rest = float(np.delete(values, list(shown)).sum(dtype=float))
        return Total(
            index, formula, names(index), [names(i) for i in sorted(shown)], rest, len(values) - len(shown)
        )

    def sum_over_rows(self, symbol: Callable[[str], Node], shown_values: Array, result: float) -> Total:
        """The sum behind a batch's loss or gradient, of which only the first rows may be at hand."""

        def names(r: Index) -> dict[str, Quantity]:
            return {"q": Quantity(symbol(_label(r)), _pick(shown_values, r))}

        total = self.total("r", "q", names, shown_values)
        if unseen := self.rows - len(shown_values):
            rest = total.rest + result / self.trace.share - float(shown_values.sum(dtype=float))
            return Total("r", "q", total.general, total.terms, rest, total.left_out + unseen)
        return total

    @property
    def m(self) -> Quantity:
        return Quantity(letters("m"), self.rows)

    @property
    def n(self) -> Quantity:
        return Quantity(letters("n"), self.sizes[-1])

    @property
    def w(self) -> Quantity:
        return Quantity(letters("w"), float(self.row.weights[0]))

    def mask(self, layer: int, j: int) -> Quantity | None:
        """What dropout multiplies a neuron's output by for this row, if it acts on the layer."""
        masks = self.row.masks[layer]
        if masks is None:
            return None
        return Quantity(letters("d", _label(j), f"({layer})"), float(masks[0, j]), Location(layer, j))

    def activated(self, layer: int, j: Index) -> Quantity:
        """A neuron's activation σ(z), which is its h unless dropout comes between."""
        return self.h(layer, j) if self.row.masks[layer] is None else _of_neuron("a", self.row.a, layer, j)

    def z(self, layer: int, j: Index) -> Quantity:
        return _of_neuron("z", self.row.z, layer, j)

    def h(self, layer: int, j: Index) -> Quantity:
        return _of_neuron("h", self.row.h, layer, j)

    def delta(self, layer: int, j: Index) -> Quantity:
        return _of_neuron("δ", self.row.delta, layer, j)

    def y(self, j: Index) -> Quantity:
        return Quantity(letters("y", _label(j)), _pick(self.row.part.y[0], j), _location(self.last, j))

    def slope(self, layer: int, j: int) -> Quantity:
        z = self.z(layer, j)
        slopes = self.trace.network.activations[layer - 1].slope(self.row.z[layer][0], self.row.a[layer][0])
        return Quantity((letters("σ′"), bracketed(z.symbol)), float(slopes[j]), z.location)

    def parameter(self, layer: int, j: Index, i: Index, network: Network | None = None) -> Quantity:
        """The weight into neuron j of that layer from neuron i, or its bias; from before the update by default."""
        if i == BIAS:
            symbol = letters("b", _label(j), f"({layer - 1})")
        else:
            comma = "," if max(self.sizes[layer - 1 : layer + 1]) > 9 else ""
            symbol = letters("W", _label(j) + comma + _label(i), f"({layer - 1})")
        if isinstance(j, str) or isinstance(i, str):
            return Quantity(symbol)
        return Quantity(
            symbol, float((network or self.trace.network).matrices[layer - 1][j, i]), Location(layer, j, i)
        )

    def gradient(self, location: Location) -> Quantity:
        """A parameter's gradient of the batch's loss."""
        own = self.parameter(location.layer, location.neuron, location.source or 0, self.trace.gradient)
        return Quantity(derivative(LOSS, own.symbol), own.value, location, is_backward=True)

    def of_rows(self, symbol: Node, values: Array, layer: int | None, is_backward: bool = False) -> Quantity:
        """A matrix with a row for each of the batch's."""
        return Quantity(symbol, Grid(values, (self.rows, values.shape[1]), symbol, layer), None, is_backward)

    def of_layer(
        self, symbol: Node, network: Network, layer: int, is_bias: bool, is_backward: bool = False
    ) -> Quantity:
        """A matrix in the shape of the weights or the biases that lead into a layer."""
        values = network.biases[layer - 1][:, None] if is_bias else network.weights[layer - 1]
        grid = Grid(
            values, (values.shape[0], values.shape[1]), symbol, layer, "biases" if is_bias else "weights"
        )
        return Quantity(symbol, grid, None, is_backward)


def transposed(quantity: Quantity) -> Quantity:
    """Returns a matrix with its rows and columns swapped, and a T on its symbol."""
    grid, old = quantity.value, quantity.symbol
    assert isinstance(grid, Grid)
    assert isinstance(old, Scripts)
    symbol = Scripts(old.base, old.below, "T")
    flipped = Grid(grid.values.T, grid.shape[::-1], symbol, grid.layer, grid.holds, is_transposed=True)
    return Quantity(symbol, flipped, None, quantity.is_backward)


def _label(index: Index) -> str:
    return index if isinstance(index, str) else str(index + 1)


def _pick(values: Array, index: Index) -> float:
    return np.nan if isinstance(index, str) else float(values[index])


def _location(layer: int, index: Index) -> Location | None:
    return None if isinstance(index, str) else Location(layer, index)


def _of_neuron(letter: str, arrays: list[Array], layer: int, j: Index) -> Quantity:
    symbol = letters(letter, _label(j), f"({layer})")
    return Quantity(symbol, _pick(arrays[layer][0], j), _location(layer, j), is_backward=letter == "δ")
