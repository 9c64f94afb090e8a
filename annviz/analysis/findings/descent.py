"""Faults in the size of the steps."""

from typing import Any

import numpy as np

from annviz.analysis.findings.cures import fresh_weights
from annviz.analysis.findings.finding import Finding
from annviz.analysis.findings.symptoms import Symptoms, latter_half
from annviz.core.rules import RULES
from annviz.experiment.descent import choose_descent
from annviz.experiment.source import is_generated, is_typed
from annviz.training.history import EPOCHS, LOSS, UPDATES


def diverged(run: Symptoms) -> Finding | None:
    """The causes are tried from the most particular to the most common."""
    trainer, settings = run.trainer, run.trainer.diverged_with
    if settings is None:
        return None
    descent = choose_descent(settings, trainer.learner.rows)
    step_size = descent.step_size
    smaller = float(f"{min(step_size / 10, RULES[descent.optimizer].step_size):.2g}")
    smaller = min(smaller, trainer.learner.descent.step_size)
    fix: dict[str, Any]
    if settings.scale == "none" and not is_generated(settings) and not is_typed(settings):
        cause, remedy, fix = (
            "The inputs are not scaled, so large ones make huge steps",
            "scaling",
            {"scale": "auto"},
        )
    elif not trainer.history.initial_loss < 1e6 and (settings.init != "auto" or settings.init_scale > 1):
        cause, remedy, fix = (
            "The starting weights are too large for this network",
            "automatic start weights",
            fresh_weights(run),
        )
    elif step_size * settings.l2 > 1 and smaller * settings.l2 > 1:
        cause, remedy, fix = (
            "The L2 penalty pulls each weight far past zero",
            "an L2 penalty of 0.001",
            {"l2": 0.001},
        )
    else:
        cause, remedy = f"Steps of size {step_size:g} overshoot further each time", f"step size {smaller:g}"
        fix = {"step_size": smaller}
    message = (
        f"Training diverged at update {trainer.progress.updates + 1:,}, where the loss exploded; the last finite "
        f"weights are kept. {cause}. Try {remedy}."
    )
    evidence = (
        f"The training loss began at {trainer.history.initial_loss:.3g} and was last measured at {run.loss:.3g}; "
        f"the largest weight or bias is {np.abs(run.network.parameters).max():.3g}."
    )
    return Finding("diverged", message, f"Restart with {remedy}", fix, evidence)


def has_large_steps(run: Symptoms) -> bool:
    return run.step_size > 3 * run.usual_step_size


def step_too_large(run: Symptoms) -> Finding | None:
    if not has_large_steps(run) or len(run.stint) < 10:
        return None
    losses = latter_half(run.stint)[:, LOSS]
    if len(losses) < 5:
        return None
    typical, rises = np.median(losses) / run.guessing_loss, np.diff(losses).clip(0) / run.guessing_loss
    is_wild = typical > 3 and (rises.any() or losses[-1] > 2 * run.stint[0, LOSS])
    # Bold steps often bounce for a while and then find their way, so anything less is given time.
    has_had_time = run.stint[-1, EPOCHS] - run.stint[0, EPOCHS] >= min(40, run.trainer.epochs / 2)
    bounces = typical > 0.25 and rises.mean() > 0.1
    is_thrown = typical > 1.2 and rises.any()
    has_settled = losses[-3:].max() < 0.25 * run.guessing_loss
    if has_settled or not (is_wild or (has_had_time and (bounces or is_thrown))):
        return None
    return Finding(
        "step-too-large",
        f"Steps of size {run.step_size:g} jump over the low ground, so the loss cannot settle: "
        f"try step size {run.usual_step_size:g}.",
        f"Restart with step size {run.usual_step_size:g}",
        {"step_size": run.usual_step_size},
        f"The last {len(losses):,} measurements of the training loss lie between {losses.min():.3g} and "
        f"{losses.max():.3g}, where guessing gives {run.guessing_loss:.3g}.",
    )


def step_too_small(run: Symptoms) -> Finding | None:
    if run.step_size * 10 >= run.usual_step_size or len(run.stint) < 3:
        return None
    first, middle, last = run.stint[0], latter_half(run.stint)[0], run.stint[-1]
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
    return Finding(
        "step-too-small",
        f"Steps of size {run.step_size:g} are so short that the network has barely moved: "
        f"try step size {run.usual_step_size:g}.",
        f"Restart with step size {run.usual_step_size:g}",
        {"step_size": run.usual_step_size},
        f"In {updates:,.0f} updates the training loss went from {first[LOSS]:.4g} to {last[LOSS]:.4g}, where "
        f"guessing gives {run.guessing_loss:.3g}. The weights are {moved:.2%} from their start.",
    )


def _bears_usual_step(run: Symptoms) -> bool:
    """Where the loss is steep, as on unscaled inputs, a tiny step is the right one."""
    gradient = run.now.gradient / len(run.now.part.x)
    stepped = run.network.holding(run.network.parameters - RULES["plain"].step_size * gradient)
    return bool(run.through(stepped).losses.sum() < run.now.losses.sum())
