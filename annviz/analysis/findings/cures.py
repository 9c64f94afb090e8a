"""The fixes that several kinds of finding offer."""

from typing import NamedTuple

import numpy as np

from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.symptoms import Symptoms
from annviz.experiment.changes import Changes
from annviz.experiment.locations import Location
from annviz.experiment.source import is_typed


class Cure(NamedTuple):
    """Something to try."""

    words: str  # completes "try ..."
    fix: Changes


def finding_with(
    kind: str, fault: str, cure: Cure, evidence: str, locations: tuple[Location, ...] = ()
) -> Finding:
    """Makes a finding whose message is the fault, followed by the cure."""
    message = f"{fault}: try {cure.words}."
    return Finding(kind, message, f"Restart with {cure.words}", cure.fix, evidence, locations)


def step_size_of(step_size: float) -> Cure:
    return Cure(f"step size {step_size:g}", {"step_size": step_size})


def automatic_weights(run: Symptoms) -> Cure:
    """Returns the cure of drawing the starting weights in the usual way, at the usual scale."""
    fix: dict[str, object] = {"init": "auto"}
    if run.settings.weights or run.settings.biases:
        # The fix withdraws typed weights, which may be all that gave the layers their sizes.
        fix["hidden"] = run.setup.design.hidden
    if run.settings.init_scale != 1:
        fix["init_scale"] = 1.0
    return Cure("automatic start weights", fix)


def swapped(run: Symptoms, old: str, new: str) -> tuple[str, ...]:
    """Returns the run's activations, with one kind replaced by another."""
    return tuple(new if name == old else name for name in run.settings.activation)


def has_inflated_start(run: Symptoms) -> bool:
    """Whether the chosen starting weights made the network start far worse than a guess."""
    is_near_guessing = run.trainer.history.initial_loss <= 10 * run.guessing_loss  # which NaN is not
    is_chosen = run.settings.init_scale > 1 or (run.settings.init != "auto" and not has_raw_inputs(run))
    return is_chosen and not is_near_guessing


def has_raw_inputs(run: Symptoms) -> bool:
    """Whether the inputs are large, and could have been scaled."""
    return run.setup.scale == "none" and not is_typed(run.settings) and np.abs(run.now.part.x).max() > 10


def target_size(run: Symptoms) -> float:
    """The root mean square of the largest target, as the network sees it."""
    y = run.trainer.watched.parts["train"].y.astype(float)
    return float(np.sqrt((y**2).mean(axis=0)).max())


def has_large_target(run: Symptoms) -> bool:
    """Whether the target is large, and more to blame for that than the inputs are."""
    x = run.trainer.watched.parts["train"].x.astype(float)
    return target_size(run) > max(10, np.sqrt((x**2).mean(axis=0)).max())
