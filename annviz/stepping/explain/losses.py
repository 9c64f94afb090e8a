"""The loss of a row and of a batch, as formulas."""

from collections.abc import Mapping

from annviz.core.arrays import Array
from annviz.core.losses import LossFormula
from annviz.stepping.explain.equation import Equation, Names, Quantity
from annviz.stepping.explain.maths import letters
from annviz.stepping.explain.symbols import LOSS, TraceSymbols

WEIGHTED = ", times the weight w of the row's class"


def loss_formula(symbols: TraceSymbols, h: Array) -> LossFormula:
    """Picks the way to write the loss in which those outputs lose no digits."""
    loss = symbols.objective.loss
    is_saturated = h.min() < 1e-30 or (symbols.setup.design.output == "sigmoid" and h.max() > 0.999)
    return loss.written_from_sums if is_saturated and loss.written_from_sums else loss.written


def batch_loss(symbols: TraceSymbols, common_mistakes: Mapping[str, float] | None = None) -> Equation:
    """How the rows' losses make the batch's."""
    loss = symbols.trace.loss
    total = symbols.sum_over_rows(lambda r: letters("Q", r), symbols.batch.losses, loss)
    names: Names = {"m": symbols.m, "S": total}
    return Equation(Quantity(LOSS, loss), symbols.reduced("S"), names, common_mistakes=common_mistakes)
