"""What became of a run, as the JSON that the command line prints."""

import math
from typing import Any

from annviz.analysis.findings import findings
from annviz.training.history import SECONDS
from annviz.training.trainer import Trainer


def status(trainer: Trainer) -> str:
    if trainer.stopped_early:
        return "stopped-early"
    return "diverged" if trainer.diverged else "finished" if trainer.finished else "interrupted"


def summarize(trainer: Trainer) -> dict[str, Any]:
    dataset, progress = trainer.setup.dataset, trainer.progress
    problem = dataset.problem
    held = {"validation": len(dataset.validation)} if len(dataset.validation) else {}
    train, test = trainer.fits(whole=True)
    return {
        "status": status(trainer),
        "task": "classification" if problem.classes else "regression",
        "targets": [column.name for column in problem.targets],
        "classes": list(problem.classes) if problem.classes else None,
        "features": [column.name for column in problem.features],
        "rows": {"train": len(dataset.train), "test": len(dataset.test), "dropped": problem.dropped} | held,
        "layers": list(trainer.setup.design.sizes),
        "epochs": progress.epoch,
        "updates": progress.updates,
        "samples": progress.samples,
        "seconds": float(trainer.history["validation"].points[-1, SECONDS])
        if trainer.stopped_early
        else trainer.seconds,
        "train_loss": finite(train.loss),
        "test_loss": finite(test.loss),
        "train_accuracy": finite(train.score) if problem.classes else None,
        "train_r2": None if problem.classes else finite(train.score),
        "test_accuracy": finite(test.score) if problem.classes else None,
        "test_r2": None if problem.classes else finite(test.score),
        "findings": [
            {
                "kind": finding.kind,
                "message": finding.message,
                "evidence": finding.evidence,
                "fix": finding.fix,
            }
            for finding in findings(trainer)
        ],
    }


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
