"""Broken set-ups on generated tables, for the tests and the benchmark of findings."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config

from annviz.analysis.findings import findings
from annviz.training.sweep import Sweep
from tests.helpers import start


def frame(x, y):
    x = np.reshape(x, (len(y), -1))
    return pd.DataFrame(x, columns=[f"x{i}" for i in range(x.shape[1])]).assign(target=y)


def random_labels(rng):
    return frame(rng.normal(size=(240, 5)), rng.permutation(240) % 2)


def rare_class(rng):
    y = np.arange(400) < 32
    return frame(rng.normal(size=(400, 3)) + 0.3 * y[:, None], y)


def sine(rng):
    x = rng.uniform(0, 12 * np.pi, 240)
    return frame(x, np.sin(x))


def parabola(rng):
    x = rng.uniform(-3, 3, 200)
    return frame(x, x**2)


def prices(rng):
    x = rng.normal(size=(200, 3))
    return frame(x, 300_000 + x @ [50_000, 30_000, 20_000] + rng.normal(0, 10_000, 200))


def short(rng):
    x = rng.normal(size=(24, 2))
    return frame(x, x.sum(axis=1) > 0)


def ages(rng):
    age, other = rng.integers(18, 66, 200), rng.normal(size=200)
    y = age / 20 + other + rng.normal(0, 0.3, 200)
    return frame(np.c_[np.where(np.arange(200) < 8, 99, age), other], y)


def two_groups(rng):
    y = np.arange(300) >= 150
    return frame(rng.normal(size=(300, 4)) + y[:, None], y)


def sorted_classes(rng):
    y = np.arange(1_500) // 500
    return frame(rng.normal(size=(1_500, 2)) + y[:, None], np.array(["a", "b", "c"])[y])


def raw_columns(rng):
    x = rng.normal(size=(300, 3))
    return frame(x * [1, 200, 5_000] + [0, 1_000, 40_000], x.sum(axis=1) > 0)


def small_amounts(rng):
    x = rng.normal(size=(200, 3))
    return frame(x, 1e-4 * (x.sum(axis=1) + rng.normal(0, 0.2, 200)))


def scores(rng):
    x = rng.normal(size=(200, 3))
    return frame(x, 5 + x.sum(axis=1) + rng.normal(0, 0.3, 200))


class Case(NamedTuple):
    kind: str
    data: object  # a built-in set's name, or a function that makes a table
    settings: dict
    words: str = ""  # that name the cause, where the kind alone does not


CLASSICS = [
    Case("no-better-than-guessing", random_labels, {"epochs": 20}),
    Case("ignores-a-class", rare_class, {"epochs": 20}),
    Case("too-few-rows", short, {"epochs": 20}),
    Case("no-nonlinearity", parabola, {"activation": "linear", "epochs": 25}),
    Case("unscaled-target", prices, {"scale": "none", "optimizer": "adam", "epochs": 20}),
    Case("tiny-weights", "xor", {"init_scale": 0.01, "epochs": 15}),
    Case("underfitting", sine, {"epochs": 20}),
    Case("missing-code", ages, {"epochs": 20}),
]


def run_of(case, seed):
    data = case.data(np.random.default_rng(seed)) if callable(case.data) else case.data
    return start(data, seed=seed, **case.settings)


def trained_on_seeds(case, seeds=20):
    trainers = [run_of(case, seed) for seed in range(seeds)]
    with parallel_config(n_jobs=1), Sweep(trainers) as sweep:
        sweep.advance()
    return trainers


def is_named_first(case, trainer):
    found = findings(trainer)
    return bool(found) and case.kind in ("", found[0].kind) and case.words in found[0].message
