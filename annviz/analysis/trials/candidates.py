"""The settings that a search tries, with the likeliest first."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from annviz.analysis.trials.folds import Folds
from annviz.analysis.trials.testing import Variant, seconds_per_update
from annviz.analysis.trials.variants import NO_HIDDEN_LAYER, clean_slate, is_skewed, listed
from annviz.experiment.source import is_typed
from annviz.experiment.streams import Stream
from annviz.training.trainer import Trainer

SECONDS_EACH = 4.2  # for a candidate on all splits, by the estimate; this limits the epochs of large networks
MOST_UPDATES = 4_000


class Recipe(NamedTuple):
    hidden: tuple[int, ...]
    activation: str
    prior: float = 0.0  # Adam's L2 penalty times the number of rows, since more rows need less of it
    decay: float = 0.0  # or else AdamW's
    dropout: float = 0.0
    step_size: float = 0.02
    epochs: int = 150  # at most


# From a straight line to a network that can learn its rows by heart, with light and heavy brakes of each kind.
RECIPES = [
    Recipe((64, 32), "relu", prior=2, step_size=0.01),
    Recipe((), "relu", prior=1, epochs=100),
    Recipe((64, 64, 64), "relu", decay=0.1),
    Recipe((64,), "relu", prior=10, step_size=0.005, epochs=100),
    Recipe((64, 64), "tanh", decay=0.2),
    Recipe((128, 64), "relu", decay=0.05, dropout=0.2, step_size=0.01),
    Recipe((64, 64), "relu", prior=0.3),
    Recipe((64, 64), "silu", decay=0.2),
    Recipe((), "relu", prior=20, epochs=100),
    Recipe((128,), "relu", prior=1, dropout=0.5, step_size=0.005, epochs=40),
    Recipe((32,), "tanh", prior=1, step_size=0.01),
    Recipe((96, 96, 96), "relu", prior=0.3, step_size=0.01),
    Recipe((64, 32), "relu", prior=15, step_size=0.005, epochs=100),
    Recipe((48, 48, 48), "relu", step_size=0.005, epochs=1_000),
    Recipe((128, 128), "relu", prior=3, step_size=0.005),
    Recipe((64,), "silu", decay=1),
]
ACTIVATION_NAMES = {"relu": "ReLU", "silu": "SiLU", "tanh": "tanh"}


def candidates(run: Trainer, folds: Folds, fixed: Collection[str]) -> Iterator[Variant]:
    """Yields the recipes, and then ever more drawn at random. None of them changes a fixed setting."""
    settings, fixed = run.settings, set(fixed)
    if settings.weights or settings.biases:
        fixed |= {"hidden", "init"}
    if "step_size" in fixed:  # which was chosen with a rule in mind
        fixed.add("optimizer")
    if "method" in fixed:
        fixed.add("batch_size")
    if "activation" in fixed and len(settings.activation) > 1:
        fixed.add("hidden")
    can_take_logarithm = not (folds.problem.classes or is_typed(settings) or "log_target" in fixed)
    for i, recipe in enumerate(RECIPES):
        yield _variant(recipe, run, folds, fixed, log_target=False)
        if can_take_logarithm and i < len(RECIPES) / 2 and is_skewed(folds):
            yield _variant(recipe, run, folds, fixed, log_target=True)
    rng = Stream.TRIALS.rng(settings.seed)
    while True:
        yield _variant(_drawn(rng), run, folds, fixed, log_target=False)


def _drawn(rng: np.random.Generator) -> Recipe:
    hidden = (int(rng.choice([16, 32, 64, 128])),) * int(rng.integers(1, 4))
    activation, dropout = str(rng.choice(list(ACTIVATION_NAMES))), float(rng.choice([0, 0, 0.1, 0.3]))
    prior, step_size = 10 ** rng.uniform(-2, 1.5), float(f"{10 ** rng.uniform(-2.7, -1.5):.1g}")
    decay = float(rng.choice([0, 0, 0, 0.03, 0.1, 0.3]))
    return Recipe(hidden, activation, prior, decay, dropout, step_size)


def _variant(recipe: Recipe, run: Trainer, folds: Folds, fixed: Collection[str], log_target: bool) -> Variant:
    rows, sizes = run.learner.rows, run.setup.design.sizes
    hidden = run.setup.design.hidden if "hidden" in fixed else recipe.hidden
    batch_size = min(2 ** round(math.log2(min(max(rows / 24, 16), 256))), rows)
    if "batch_size" in fixed:
        batch_size = run.learner.descent.batch_size
    affordable = (
        SECONDS_EACH / len(folds.splits) / seconds_per_update((sizes[0], *hidden, sizes[-1]), batch_size)
    )
    affordable /= 1.7 if recipe.dropout else 1  # drawing the masks is slow
    most_epochs = min(affordable, MOST_UPDATES) / math.ceil(len(folds.splits[0][0]) / batch_size)
    # The step sizes are Adam's, and the other rules want larger ones.
    is_adaptive = "optimizer" not in fixed or run.learner.rule.is_adaptive
    is_decoupled = bool(recipe.decay) and "l2" not in fixed
    if "optimizer" in fixed:
        is_decoupled = run.learner.rule.is_decoupled
    l2 = recipe.decay if is_decoupled else (recipe.prior or 10 * recipe.decay) / rows
    fix = {
        **clean_slate(run),
        "hidden": list(hidden),
        "activation": recipe.activation,
        "optimizer": "adamw" if is_decoupled else "adam",
        "step_size": recipe.step_size if is_adaptive else 10 * recipe.step_size,
        "schedule": "cosine",
        "batch_size": batch_size,
        "epochs": 10 * round(min(max(most_epochs, 10), recipe.epochs * max(1, 200 / rows)) / 10),
        "l2": float(f"{l2:.1g}"),
        "dropout": recipe.dropout if hidden else 0.0,
    }
    if log_target or run.settings.log_target:
        fix["log_target"] = log_target
    free = {key: value for key, value in fix.items() if key not in fixed}
    return Variant(_label(free), free, is_recipe=True)


def _label(fix: dict[str, object]) -> str:
    hidden, words = fix.get("hidden"), []
    if hidden == []:
        words.append(NO_HIDDEN_LAYER)
    elif isinstance(hidden, list):
        words.append(listed(hidden))
    if hidden != [] and "activation" in fix:
        words.append(ACTIVATION_NAMES[str(fix["activation"])])
    words = [" ".join(words)] if words else []
    names = {
        "l2": "decay" if fix.get("optimizer") == "adamw" else "L2",
        "dropout": "dropout",
        "step_size": "step",
    }
    words += [f"{name} {fix[key]:g}" for key, name in names.items() if fix.get(key)]
    if "epochs" in fix:
        words.append(f"{fix['epochs']:,} epochs")
    if fix.get("log_target"):
        words.append("logarithm")
    return ", ".join(words) or "Adam and a falling step"
