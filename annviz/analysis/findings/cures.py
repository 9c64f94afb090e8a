"""The parts that fixes for the hidden layers are made of."""

from typing import Any

import numpy as np

from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.symptoms import Symptoms
from annviz.experiment.locations import Location
from annviz.experiment.source import is_typed

Cure = tuple[str, dict[str, Any]]  # completes "try ...", and the settings that do it


def finding_with(
    kind: str, fault: str, cure: Cure, evidence: str, locations: tuple[Location, ...]
) -> Finding:
    words, fix = cure
    return Finding(kind, f"{fault}: try {words}.", f"Restart with {words}", fix, evidence, locations)


def fresh_weights(run: Symptoms) -> dict[str, Any]:
    """This withdraws typed weights, which may be all that gave the layers their sizes."""
    is_typed_in = run.settings.weights or run.settings.biases
    fix: dict[str, Any] = {"init": "auto"}
    if is_typed_in:
        fix["hidden"] = run.setup.design.hidden
    if run.settings.init_scale != 1:
        fix["init_scale"] = 1.0
    return fix


def swapped(run: Symptoms, old: str, new: str) -> tuple[str, ...]:
    return tuple(new if name == old else name for name in run.settings.activation)


def has_raw_inputs(run: Symptoms) -> bool:
    return run.setup.scale == "none" and not is_typed(run.settings) and np.abs(run.now.part.x).max() > 10
