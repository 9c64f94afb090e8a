"""What each stage of an update computes, in words, formulas, numbers and NumPy.

This one description feeds the window and the worksheets. It computes no result itself: every value shown is
read from the trace.
"""

from annviz.run.explain import batch, sample, update
from annviz.run.explain.equation import Explanation
from annviz.run.explain.reader import Notation, Reader
from annviz.run.stages import Phase, Stage

__all__ = ["Explanation", "Notation", "Reader", "explain"]


def explain(reader: Reader, stage: Stage) -> Explanation:
    if stage.phase is Phase.UPDATE:
        return update.explain(reader)
    return (batch if reader.notation is Notation.BATCH else sample).STAGES[stage.phase](reader, stage)
