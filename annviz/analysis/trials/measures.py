"""What trials are scored by."""

from enum import StrEnum

from annviz.analysis.scores import has_long_tail, has_rare_class
from annviz.data.dataset import Dataset


class Measure(StrEnum):
    ACCURACY = "accuracy"
    BALANCED_ACCURACY = "balanced accuracy"
    R2 = "R²"
    LOG_R2 = "R² of logarithms"

    @property
    def is_share(self) -> bool:
        return self in (Measure.ACCURACY, Measure.BALANCED_ACCURACY)


def fair_measure(dataset: Dataset) -> Measure:
    """The measure in which neither the commonest class nor a few huge targets decide everything."""
    if dataset.problem.classes:
        return Measure.BALANCED_ACCURACY if has_rare_class(dataset) else Measure.ACCURACY
    return Measure.LOG_R2 if has_long_tail(dataset) else Measure.R2
