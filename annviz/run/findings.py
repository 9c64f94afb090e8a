"""What went wrong in a run, and what to try."""

from dataclasses import dataclass
from typing import Any

from annviz.core.rules import RULES
from annviz.run.learner import Descent
from annviz.run.settings import Settings
from annviz.run.source import is_generated, is_typed
from annviz.run.spots import Spot
from annviz.run.trainer import Trainer


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    remedy: str  # says what `fix` does
    fix: dict[str, Any]  # settings to restart with
    evidence: str = ""  # the figures behind the message
    spots: tuple[Spot, ...] = ()  # the neurons to mark on the graph


def findings(trainer: Trainer) -> list[Finding]:
    return [_diverged(trainer, trainer.diverged_with)] if trainer.diverged_with else []


def _diverged(trainer: Trainer, settings: Settings) -> Finding:
    """The causes are tried from the most particular to the most common."""
    step_size = Descent.of(settings, trainer.learner.rows).step_size
    smaller = float(f"{min(step_size / 10, RULES[settings.optimizer].step_size):.2g}")
    smaller = min(smaller, trainer.learner.descent.step_size)
    fix: dict[str, Any]
    if settings.scale == "none" and not is_generated(settings) and not is_typed(settings):
        cause, remedy, fix = (
            "The inputs are not scaled, so large ones make huge steps",
            "scaling",
            {"scale": "auto"},
        )
    elif not trainer.initial_loss < 1e6 and settings.init != "auto":
        cause, remedy, fix = (
            "The starting weights are too large for this network",
            "automatic start weights",
            {"init": "auto"},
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
    return Finding("diverged", message, f"Restart with {remedy}", fix)
