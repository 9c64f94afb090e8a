"""Data drawn by hand is typed rows. Each stroke starts a run that takes over the weights of the last."""

import numpy as np

from annviz.core.arrays import Array, Indices
from annviz.experiment.changes import adapted, changed
from annviz.experiment.setup import Setup, prepare
from annviz.experiment.source import DRAWN
from annviz.training.trainer import Trainer

EPOCHS = 5_000  # an epoch of a few points is over in a moment


def redrawn(old: Trainer, points: Array, labels: Indices) -> Setup:
    classes = int(labels.max()) + 1
    rows = {"inputs": points.round(3), "targets": np.eye(classes)[labels] if classes > 2 else labels}
    changes = {
        "data": DRAWN,
        **rows,
        "weights": None,
        "biases": None,
        "epochs": max(old.chosen.epochs or 0, EPOCHS),
    }
    is_continued = old.settings.data == DRAWN
    fresh = prepare(
        adapted(old.chosen, changes | ({"hidden": old.setup.design.hidden} if is_continued else {}))
    )
    if not is_continued or old.diverged:
        return fresh
    # A new class needs a new output layer, but the hidden ones keep what they have learnt.
    pairs = zip(old.learner.network.matrices, fresh.start.matrices, strict=True)
    matrices = [learnt if learnt.shape == new.shape else new for learnt, new in pairs]
    learnt = {
        "weights": [matrix[:, :-1] for matrix in matrices],
        "biases": [matrix[:, -1] for matrix in matrices],
    }
    return prepare(changed(fresh.settings, learnt))
