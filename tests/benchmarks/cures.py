"""Broken set-ups, each with another cause. The first trial's fix is trained, and judged on the test rows."""

import warnings
from time import perf_counter

import numpy as np

import annviz
from annviz.analysis.trials.diagnosis import diagnose
from tests.helpers import start


def table(rows, columns, target, spread=1.0, seed=0):
    x = np.random.default_rng(seed).normal(0, spread, (rows, columns))
    return x, target(x, np.random.default_rng(seed + 1))


def sine():
    x = np.random.default_rng(0).uniform(0, 12 * np.pi, (400, 1))
    return x, np.sin(x[:, 0])


def sorted_rows():
    x, y = table(300, 2, lambda x, _: (x[:, 0] > -0.4).astype(int) + (x[:, 0] > 0.4))
    return x[np.argsort(y)], np.sort(y)


def rare():
    return table(1000, 4, lambda x, rng: (x[:, 0] + x[:, 1] + rng.normal(0, 1, len(x)) > 2.7).astype(int))


XOR = {"inputs": [[0, 0], [0, 1], [1, 0], [1, 1]], "targets": [0, 1, 1, 0]}
LINE = table(300, 2, lambda x, _: 3e5 + 4e4 * x[:, 0] - 2e4 * x[:, 1])
# The cause, the data, the settings, and the test score that counts as a cure.
CASES = [
    ("Step far too small", "moons", {"step_size": 1e-5}, 0.93),
    ("Step so large that it diverges", "auto-mpg", {"step_size": 5}, 0.8),
    ("Adam at step size 1", "circle", {"optimizer": "adam", "step_size": 1}, 0.95),
    ("Too few epochs", "circle", {"epochs": 2}, 0.95),
    ("Full batches for 100 epochs", "xor", {"method": "batch"}, 0.95),
    ("A schedule that ends the learning", "circle", {"schedule": "exponential", "decay": 2}, 0.95),
    ("Weights that start at zero", "circle", {"init": "zeros"}, 0.95),
    ("Tiny starting weights", "xor", {"activation": "sigmoid", "init_scale": 0.001}, 0.95),
    ("Huge starting weights", "digits", {"init_scale": 100}, 0.92),
    ("No nonlinearity", "circle", {"activation": "linear"}, 0.95),
    ("No hidden layer", "xor", {"hidden": []}, 0.95),
    ("A layer of one neuron", "digits", {"hidden": [1]}, 0.9),
    ("Ten sigmoid layers", "circle", {"hidden": [6] * 10, "activation": "sigmoid"}, 0.95),
    (
        "ReLUs killed by the step",
        "circle",
        {"activation": "relu", "optimizer": "momentum", "step_size": 1},
        0.95,
    ),
    ("Unscaled inputs", "wine", {"scale": "none"}, 0.92),
    ("An unscaled target", LINE, {"scale": "none", "optimizer": "adam"}, 0.95),
    ("A sigmoid output for an unscaled amount", "plane", {"output": "sigmoid", "scale": "none"}, 0.95),
    ("A crushing L2 penalty", "iris", {"l2": 1}, 0.9),
    ("A crushing L1 penalty", "moons", {"l1": 0.1}, 0.93),
    ("Dropout 0.9", "circle", {"dropout": 0.9}, 0.95),
    ("No biases", "circle", {"use_bias": False}, 0.95),
    ("Summed batches at a step for means", "bumps", {"reduction": "sum", "batch_size": 50}, 0.9),
    ("Momentum 0.999", "wave", {"optimizer": "momentum", "momentum": 0.999}, 0.9),
    ("Sorted rows, not shuffled", sorted_rows(), {"shuffle": False, "step_size": 1, "epochs": 10}, 0.9),
    ("A rare class that is ignored", rare(), {}, 0.75),
    ("A target over many magnitudes", table(500, 3, lambda x, _: np.exp(2 * x[:, 0] + x[:, 1])), {}, 0.9),
    ("A three-armed spiral on a tiny network", "spiral", {"classes": 3, "hidden": [3]}, 0.93),
    ("Six periods of a sine", sine(), {}, 0.9),
    ("XOR on two ReLUs", None, {**XOR, "hidden": [2], "activation": "relu", "seed": 1}, 1),
    (
        "Noise learnt by heart",
        table(160, 40, lambda x, rng: x[:, 0] + rng.normal(0, 0.5, len(x))),
        {"hidden": [64], "optimizer": "adam"},
        0.68,
    ),
]


def score(run):
    """On the test rows if there are any, and balanced where a class is rare."""
    summary = run.summary
    if not summary["rows"]["test"]:
        return summary["train_accuracy"]
    if summary["classes"] and summary["baseline"] > 0.8:
        return summary["metrics"]["balanced_accuracy"]
    figure = summary["test_accuracy" if summary["classes"] else "test_r2"]
    return -np.inf if figure is None else figure


def rows(cases=CASES):
    yield ["Cause", "Before", "First trial", "After", "Cured", "Seconds"]
    warnings.simplefilter("ignore", RuntimeWarning)
    for cause, data, settings, enough in cases:
        trainer = start(data, **settings)
        trainer.train()
        began = perf_counter()
        *_, evidence = diagnose(trainer)
        seconds, best = perf_counter() - began, evidence.best
        before = score(annviz.Run(trainer))
        after = score(annviz.train(data, **{**settings, **best.fix})) if best else before
        is_cured = "yes" if after >= enough > before else "not broken" if before >= enough else "no"
        yield [
            cause,
            f"{before:.2g}",
            best.label if best else "none helps",
            f"{after:.2f}",
            is_cured,
            f"{seconds:.1f}",
        ]
    claims = sum(claims_a_cure_for_noise(seed) for seed in range(20))
    yield ["Random labels, on 20 seeds", "", f"a cure is claimed on {claims}", "", "", ""]


def claims_a_cure_for_noise(seed):
    data = table(300, 5, lambda x, rng: rng.integers(2, size=len(x)), seed=seed)
    *_, evidence = diagnose(start(data, seed=seed))
    return bool(evidence.best)
