"""What each stage of an update computes, in words, formulas, numbers and NumPy.

This one description feeds the window and the worksheets. It computes no result itself: every value shown is
read from the trace.
"""

from annviz.stepping.explain import batch, sample, update
from annviz.stepping.explain.equation import Explanation
from annviz.stepping.explain.symbols import Notation, TraceSymbols
from annviz.stepping.stages import Phase, Stage

__all__ = ["Explanation", "Notation", "TraceSymbols", "explain"]


def explain(symbols: TraceSymbols, stage: Stage) -> Explanation:
    if stage.phase is Phase.UPDATE:
        return update.explain(symbols)
    return (batch if symbols.notation is Notation.BATCH else sample).STAGES[stage.phase](symbols, stage)
