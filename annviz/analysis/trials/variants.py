"""The changes that are worth trying on a run."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from annviz.analysis.scores import has_rare_class
from annviz.analysis.trials.folds import Folds
from annviz.analysis.trials.judging import Trial
from annviz.analysis.trials.testing import Variant, seconds_per_update
from annviz.core.rules import RULES
from annviz.experiment.changes import Changes
from annviz.experiment.descent import keeping_the_rule
from annviz.experiment.settings import DEFAULTS
from annviz.experiment.source import is_typed
from annviz.training.trainer import Trainer

NO_HIDDEN_LAYER = "No hidden layer"
MOST_COMBINATIONS = 4
LONG = 20_000  # updates, beyond which more epochs are too slow to try
# Settings that users seldom mean to change, with the words for going back to their defaults.
RESETS = {
    "l1": ("No L1 penalty", "The L1 penalty holds the weights back."),
    "l2": ("No L2 penalty", "The L2 penalty holds the weights back."),
    "dropout": ("No dropout", "Dropout takes away more than this network can spare."),
    "use_bias": ("Biases", "Without biases, the neurons cannot shift their boundaries."),
    "reduction": ("The mean over each batch", "Summing over a batch makes the steps too large."),
    "momentum": ("Momentum 0.9", "The momentum does not suit this run."),
    "shuffle": ("Shuffled rows", "The order of the rows misleads the descent."),
    "patience": ("No early stop", "The run stops before it has learnt."),
    "class_weights": ("No class weights", "The class weights cost more than they bring."),
}


def first_variants(run: Trainer, folds: Folds) -> list[Variant]:
    """Changes of one thing at a time, and then a few whole recipes, for cures that need several at once."""
    variants = [*_resets(run), *_of_the_data(run, folds), *_of_the_descent(run), *_of_the_network(run)]
    if run.settings.epochs != run.chosen.epochs:  # it was trained on, which a restart would forget
        variants = [each._replace(fix={"epochs": run.settings.epochs, **each.fix}) for each in variants]
    return [*variants, *_recipes(run, folds)]


def combined_variants(trials: Sequence[Trial]) -> list[Variant]:
    """Puts together the changes that helped, or nearly did, where they do not contradict each other."""
    single = [each for each in trials if not each.is_recipe and "seed" not in each.fix]
    promising = [each for each in single if each.gain > each.margin / 2][:5]
    together: list[Trial] = []
    for trial in promising:
        if all(other.fix.get(key, value) == value for other in together for key, value in trial.fix.items()):
            together.append(trial)
    groups = [*combinations(together[:3], 2), *([tuple(together)] if len(together) > 2 else [])]
    return [_combination(group) for group in groups[-MOST_COMBINATIONS:]]


def _combination(trials: Sequence[Trial]) -> Variant:
    fix = {key: value for trial in trials for key, value in trial.fix.items()}
    first, *others = (trial.label for trial in trials)
    return Variant(" + ".join([first, *map(in_a_sentence, others)]), fix, trials[0].cause, is_recipe=True)


def in_a_sentence(label: str) -> str:
    """A label without its capital, unless it begins with a name."""
    return label if label.startswith(("Adam", "ReLU", "L2")) else label[0].lower() + label[1:]


def _resets(run: Trainer) -> Iterator[Variant]:
    settings = run.settings
    for key, (label, cause) in RESETS.items():
        if getattr(settings, key) != getattr(DEFAULTS, key):
            yield Variant(label, {key: _default(key)}, cause)
    if settings.weights or settings.biases or settings.init != "auto" or settings.init_scale != 1:
        fix = {"init": "auto", "init_scale": 1.0, "hidden": list(run.setup.design.hidden)}
        yield Variant("Automatic start weights", fix, "The starting weights do not suit this network.")


def _of_the_descent(run: Trainer) -> Iterator[Variant]:
    descent, settings = run.learner.descent, run.settings
    usual = RULES[descent.optimizer].step_size
    is_automatic_adam = settings.optimizer == "auto" and descent.optimizer != "plain"
    rule = keeping_the_rule(descent, {}) if is_automatic_adam else {}
    sizes = [descent.step_size * 5, descent.step_size / 5]
    if not usual / 8 < descent.step_size < usual * 8:
        sizes.insert(0, usual)
    for size in (float(f"{each:.2g}") for each in sizes):
        cause = "The steps are too small." if size > descent.step_size else "The steps are too large."
        yield Variant(f"Step size {size:g}", {"step_size": size, **rule}, cause)
    if descent.optimizer in ("adam", "adamw"):
        yield Variant(
            "Momentum", {"optimizer": "momentum", "step_size": 0.01}, "Adam does not suit this run."
        )
    else:
        yield Variant(
            "Adam", {"optimizer": "adam", "step_size": 0.005}, "The update rule does not suit this run."
        )
    if descent.schedule == "constant":
        yield Variant("A falling step", {"schedule": "cosine"}, "A constant step is too noisy to settle.")
    else:
        yield Variant("A constant step", {"schedule": "constant"}, "The step size falls too soon.")
    if descent.epochs * run.learner.updates_per_epoch <= LONG:
        epochs = max(4 * descent.epochs, 50)
        yield Variant(
            f"{epochs:,} epochs", {"epochs": epochs}, "The run ends before it has learnt all that it can."
        )
    if descent.method != "minibatch" or settings.batch_size is not None:
        fix = {"method": "minibatch", "batch_size": "auto"}
        yield Variant("Automatic mini-batches", fix, "The size of the batches does not suit this run.")
    if not descent.l2:
        l2 = 0.3 if run.learner.rule.is_decoupled else 0.01
        yield Variant(f"L2 penalty {l2:g}", {"l2": l2}, "The network learns its training rows by heart.")
    if not descent.dropout and min(run.setup.design.hidden, default=0) >= 8:
        yield Variant("Dropout 0.2", {"dropout": 0.2}, "The network learns its training rows by heart.")


def _of_the_network(run: Trainer) -> Iterator[Variant]:
    design, settings = run.setup.design, run.settings
    hidden, activation = design.hidden, design.activation
    fresh: Changes = {"init": "auto"} if settings.weights or settings.biases else {}
    one_activation: Changes = {"activation": activation[0]} if len(settings.activation) > 1 else {}
    if not hidden:
        yield Variant(
            "A hidden layer of 16", {"hidden": [16], **fresh}, "A straight line cannot fit this data."
        )
    else:
        wider = [min(max(4 * size, 16), max(size, 128)) for size in hidden]
        if wider != list(hidden) and len(hidden) <= 4:
            yield Variant(
                f"More neurons ({listed(wider)})", {"hidden": wider, **fresh}, "The network is too narrow."
            )
        if len(hidden) <= 2:
            deeper = [*hidden, hidden[-1]]
            fix = {"hidden": deeper, **fresh, **one_activation}
            yield Variant(f"One more layer ({listed(deeper)})", fix, "The network is too shallow.")
        else:
            fix = {"hidden": list(hidden[:2]), **fresh, **one_activation}
            yield Variant(f"Fewer layers ({listed(hidden[:2])})", fix, "The network is too deep to train.")
        for name, label in (("relu", "ReLU"), ("tanh", "tanh")):
            if set(activation) != {name}:
                yield Variant(label, {"activation": name}, "The activation holds the learning back.")
        fix = {"hidden": [], **fresh, **one_activation}
        yield Variant(NO_HIDDEN_LAYER, fix, "A straight line does better on this data than the network.")
    if not fresh:
        yield Variant("Another seed", {"seed": settings.seed + 1}, "This run had an unlucky start.")
    if (settings.output, settings.loss) != ("auto", "auto") and not fresh:
        fix = {"output": "auto", "loss": "auto"}
        yield Variant("Automatic output and loss", fix, "The output or the loss does not suit the target.")


def _of_the_data(run: Trainer, folds: Folds) -> Iterator[Variant]:
    settings, problem = run.settings, folds.problem
    if has_rare_class(run.setup.dataset) and settings.class_weights == "none":
        yield Variant("Class weights", {"class_weights": "balanced"}, "The rare class counts for too little.")
    if is_typed(settings):
        return
    if run.setup.scale in ("none", "minmax"):
        yield Variant("Scaling", {"scale": "standard"}, "The columns need scaling.")
    if not problem.classes and not settings.log_target and is_skewed(folds):
        yield Variant("The target's logarithm", {"log_target": True}, "A few huge targets drown the others.")


def is_skewed(folds: Folds) -> bool:
    """Whether every target is positive, with a long tail of large values."""
    targets = [column.values.astype(float) for column in folds.problem.targets]
    return all(values.min() > 0 and values.mean() > 1.15 * np.median(values) for values in targets)


def _recipes(run: Trainer, folds: Folds) -> Iterator[Variant]:
    """A straight line, a small network and a large one, each trained in a way that suits most data."""
    rows, sizes = run.learner.rows, run.setup.design.sizes
    batch_size = min(max(rows // 16, 16), 64, rows)
    updates_per_epoch = math.ceil(len(folds.splits[0][0]) / batch_size)
    descent = {"optimizer": "adam", "schedule": "cosine", "batch_size": batch_size}
    for hidden, step_size, seconds in (([], 0.05, 0.01), ([32], 0.01, 0.05), ([48, 48, 48], 0.006, 0.45)):
        updates = seconds / seconds_per_update((sizes[0], *hidden, sizes[-1]), batch_size)
        epochs = round_figure(min(max(updates / updates_per_epoch, 20), 2_000))
        network = {"hidden": hidden, "activation": "relu"}
        fix = {**clean_slate(run), **network, **descent, "step_size": step_size, "epochs": epochs}
        layers = f"ReLU {listed(hidden)}" if hidden else NO_HIDDEN_LAYER
        label = f"{layers} + Adam + {epochs:,} epochs"
        yield Variant(label, fix, "No single change is enough.", is_recipe=True)


def clean_slate(run: Trainer) -> dict[str, object]:
    """The changes that take back whatever is unusual about a run."""
    settings = run.settings
    keys = [
        key for key in (*RESETS, "init", "init_scale", "method", "output", "loss") if key != "class_weights"
    ]
    fix = {key: _default(key) for key in keys if getattr(settings, key) != getattr(DEFAULTS, key)}
    if settings.weights or settings.biases:
        fix["init"] = "auto"
    if run.setup.scale in ("none", "minmax") and not is_typed(settings):
        fix["scale"] = "standard"
    return fix


def _default(key: str) -> object:
    value = getattr(DEFAULTS, key)
    return "auto" if value is None else value


def round_figure(number: float) -> int:
    """The nearest number with one significant digit."""
    return int(float(f"{number:.1g}"))


def listed(sizes: Sequence[int]) -> str:
    return "-".join(map(str, sizes))
