"""Faults in the size of the steps."""

import numpy as np

from annviz.analysis.findings.cures import (
    Cure,
    automatic_weights,
    finding_with,
    has_inflated_start,
    has_large_target,
    has_raw_inputs,
    step_size_of,
)
from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.symptoms import Symptoms, latter_half, rounded, usual_step_size
from annviz.core.rules import RULES
from annviz.experiment.descent import choose_descent
from annviz.experiment.settings import Settings
from annviz.experiment.source import is_generated, is_typed
from annviz.training.history import EPOCHS, LOSS, UPDATES


def diverged(run: Symptoms) -> Finding | None:
    """Finds that the loss exploded."""
    trainer = run.trainer
    if trainer.diverged_with is None:
        return None
    cause, cure = _cause_of_divergence(run, trainer.diverged_with)
    message = (
        f"Training diverged at update {trainer.progress.updates + 1:,}, where the loss exploded; the last finite "
        f"weights are kept. {cause}. Try {cure.words}."
    )
    evidence = (
        f"The training loss began at {trainer.history.initial_loss:.3g} and was last measured at {run.loss:.3g}; "
        f"the largest weight or bias is {np.abs(run.network.parameters).max():.3g}."
    )
    return Finding("diverged", message, f"Restart with {cure.words}", cure.fix, evidence)


def _cause_of_divergence(run: Symptoms, settings: Settings) -> tuple[str, Cure]:
    """Names the likeliest cause and its cure. Causes are tried from the most particular to the most common."""
    if settings.scale == "none" and not is_generated(settings) and not is_typed(settings):
        scaling = Cure("scaling", {"scale": "auto"})
        if has_large_target(run) and has_raw_inputs(run):
            return "Neither the target nor the inputs are scaled, so large ones make huge steps", scaling
        if has_large_target(run):
            return "The target is not scaled, so its large errors make huge steps", scaling
        if has_raw_inputs(run) or not has_large_steps(run):
            return "The inputs are not scaled, so large ones make huge steps", scaling
    began_well = run.trainer.history.initial_loss < 1e6
    if has_inflated_start(run) or (not began_well and settings.init != "auto"):
        return "The starting weights are too large for this network", automatic_weights(run)

    descent = choose_descent(settings, run.trainer.learner.rows)
    usual = usual_step_size(descent, run.setup.objective.is_summed)
    smaller = min(rounded(descent.step_size / 10), usual, run.step_size)
    if smaller * settings.l2 > 1:
        return "The L2 penalty pulls each weight far past zero", Cure("an L2 penalty of 0.001", {"l2": 0.001})
    return f"Steps of size {descent.step_size:g} overshoot further each time", step_size_of(smaller)


def has_large_steps(run: Symptoms) -> bool:
    return run.step_size > 3 * run.usual_step_size


def step_too_large(run: Symptoms) -> Finding | None:
    """Finds that large steps keep the loss high or make it bounce."""
    if not has_large_steps(run) or len(run.recent_curve) < 10:
        return None
    losses = latter_half(run.recent_curve)[:, LOSS]
    if len(losses) < 5:
        return None
    typical = np.median(losses) / run.guessing_loss
    rises = np.diff(losses).clip(0) / run.guessing_loss
    is_wild = typical > 3 and (rises.any() or losses[-1] > 2 * run.recent_curve[0, LOSS])
    # Bold steps often bounce for a while and then find their way, so anything less is given time.
    has_had_time = run.recent_curve[-1, EPOCHS] - run.recent_curve[0, EPOCHS] >= min(
        40, run.trainer.epochs / 2
    )
    bounces = typical > 0.25 and rises.mean() > 0.1
    is_thrown = typical > 1.2 and rises.any()
    has_settled = losses[-3:].max() < 0.25 * run.guessing_loss
    if has_settled or not (is_wild or (has_had_time and (bounces or is_thrown))):
        return None
    return finding_with(
        "step-too-large",
        f"Steps of size {run.step_size:g} jump over the low ground, so the loss cannot settle",
        step_size_of(run.usual_step_size),
        f"The last {len(losses):,} measurements of the training loss lie between {losses.min():.3g} and "
        f"{losses.max():.3g}, where guessing gives {run.guessing_loss:.3g}.",
    )


def step_too_small(run: Symptoms) -> Finding | None:
    """Finds that tiny steps will not get the loss down by the end of the run."""
    if run.step_size * 10 >= run.usual_step_size or len(run.recent_curve) < 3:
        return None
    first, middle, last = run.recent_curve[0], latter_half(run.recent_curve)[0], run.recent_curve[-1]
    epochs, updates = (last - first)[[EPOCHS, UPDATES]]
    if updates < 20 or epochs < min(10, run.trainer.epochs / 2):
        return None
    pace = (middle[LOSS] - last[LOSS]) / (last[EPOCHS] - middle[EPOCHS])
    foreseen = last[LOSS] - pace * max(run.trainer.epochs - last[EPOCHS], 0)
    if not (pace >= 0 and foreseen > 0.5 * run.guessing_loss):
        return None
    # Weights that have come a long way may simply have arrived, on data that allows no better.
    start = run.setup.start.parameters
    moved = np.linalg.norm(run.network.parameters - start) / max(float(np.linalg.norm(start)), 1)
    if not (moved < 0.25 and _bears_usual_step(run)):
        return None
    return finding_with(
        "step-too-small",
        f"Steps of size {run.step_size:g} are so short that the network has barely moved",
        step_size_of(run.usual_step_size),
        f"In {updates:,.0f} updates the training loss went from {first[LOSS]:.4g} to {last[LOSS]:.4g}, where "
        f"guessing gives {run.guessing_loss:.3g}. The weights are {moved:.2%} from their start.",
    )


def _bears_usual_step(run: Symptoms) -> bool:
    """Whether a usual step would lower the loss. Where it is steep, as on unscaled inputs, it would not."""
    gradient = run.now.gradient / len(run.now.part.x)
    stepped = run.network.holding(run.network.parameters - RULES["plain"].step_size * gradient)
    return bool(run.through(stepped).losses.sum() < run.now.losses.sum())
