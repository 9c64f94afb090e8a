"""What went wrong in a run, and what to try."""

from dataclasses import dataclass
from typing import Any

from annviz.core.rules import RULES
from annviz.run.source import is_generated, is_typed
from annviz.run.trainer import Trainer


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    remedy: str  # says what `fix` does
    fix: dict[str, Any]  # settings to restart with


def findings(trainer: Trainer) -> list[Finding]:
    return [_diverged(trainer)] if trainer.diverged else []


def _diverged(trainer: Trainer) -> Finding:
    settings, step_size = trainer.settings, trainer.learner.descent.step_size
    what = (
        f"Training diverged at update {trainer.progress.updates + 1:,}: each step overshot further than the "
        "last, until the loss exploded. The last finite weights are kept."
    )
    if settings.scale == "none" and not is_generated(settings) and not is_typed(settings):
        return Finding(
            "diverged", f"{what} Try scaling the inputs.", "Restart with scaling", {"scale": "auto"}
        )
    smaller = float(f"{min(step_size / 10, RULES[settings.optimizer].step_size):.2g}")
    message = f"{what} Try a step size of {smaller:g} instead of {step_size:g}."
    return Finding("diverged", message, f"Restart with step size {smaller:g}", {"step_size": smaller})
