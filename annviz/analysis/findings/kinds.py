"""Every kind of finding, and which of them a run is told."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from annviz.analysis.findings import descent, layers
from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.leak import leak
from annviz.analysis.findings.overfitting import overfitting
from annviz.analysis.findings.symptoms import Symptoms
from annviz.training.blas import one_thread
from annviz.training.trainer import Trainer


class Kind(NamedTuple):
    check: Callable[[Symptoms], Finding | None]
    of_data: bool = False  # then it holds however training goes


# A fault of training brings on the symptoms of those below it, so only the first that fires is told.
KINDS = {
    "diverged": Kind(descent.diverged),
    "symmetry": Kind(layers.symmetry),
    "dead-neurons": Kind(layers.dead_neurons),
    "saturation": Kind(layers.saturation),
    "step-too-large": Kind(descent.step_too_large),
    "vanishing-gradients": Kind(layers.vanishing_gradients),
    "step-too-small": Kind(descent.step_too_small),
    "overfitting": Kind(overfitting),
    "leak": Kind(leak, of_data=True),
}


@one_thread
def findings(trainer: Trainer) -> list[Finding]:
    """The root cause of what is wrong with the training, if anything is, and then the faults of the data."""
    symptoms = Symptoms(trainer)
    found: list[Finding] = []
    with np.errstate(all="ignore"):
        for kind in KINDS.values():
            if (kind.of_data or not found) and (finding := kind.check(symptoms)):
                found.append(finding)
    return found
