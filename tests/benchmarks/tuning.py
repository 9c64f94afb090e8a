"""annviz's search against the best of three scikit-learn models, on the CSV tables in the folder $TABLES.

The target is the last column, unless $TARGETS names it, as in planets=orbital_period. An error is 1 minus the
test accuracy or R², averaged over $SEEDS seeds.
"""

import os
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
from sklearn import ensemble, linear_model
from sklearn.model_selection import KFold, cross_val_score

import annviz
from annviz.data.readers.reading import read_table
from annviz.training.evaluation import measure
from tests.helpers import start

CLASSIFIERS = {
    "linear": lambda: linear_model.LogisticRegression(max_iter=1000),
    "forest": lambda: ensemble.RandomForestClassifier(random_state=0),
    "boosted": lambda: ensemble.HistGradientBoostingClassifier(random_state=0),
}
REGRESSORS = {
    "linear": linear_model.Ridge,
    "forest": lambda: ensemble.RandomForestRegressor(random_state=0),
    "boosted": lambda: ensemble.HistGradientBoostingRegressor(random_state=0),
}


def their_error(path, settings):
    """On annviz's own split and encoding, by the model that does best in four-fold cross-validation."""
    run = start(path, **settings)
    dataset = run.setup.dataset
    train, test = (measure(run.setup, run.learner.network, part) for part in (dataset.train, dataset.test))
    models = CLASSIFIERS if dataset.problem.classes else REGRESSORS
    x, y, folds = train.part.x, train.true.ravel(), KFold(4, shuffle=True, random_state=0)
    best = max(models, key=lambda name: cross_val_score(models[name](), x, y, cv=folds).mean())
    return 1 - models[best]().fit(x, y).score(test.part.x, test.true.ravel())


def our_error(path, settings):
    summary = annviz.tune(path, **settings).summary
    return 1 - summary["test_accuracy" if summary["classes"] else "test_r2"]


def tables():
    targets = dict(pair.split("=") for pair in os.environ.get("TARGETS", "").split())
    for path in sorted(Path(os.environ["TABLES"]).glob("*.csv")):
        yield path, targets.get(path.stem) or read_table(path).columns[-1].name


def rows():
    yield ["Table", "annviz's error", "scikit-learn's", "Ratio", "Seconds to tune"]
    if "TABLES" not in os.environ:
        return
    warnings.simplefilter("ignore")
    ratios = []
    for path, target in tables():
        runs = [{"target": target, "seed": seed} for seed in range(int(os.environ.get("SEEDS", 3)))]
        began = perf_counter()
        ours = np.mean([our_error(path, settings) for settings in runs])
        seconds = (perf_counter() - began) / len(runs)
        theirs = np.mean([their_error(path, settings) for settings in runs])
        ratios.append(ours / theirs)
        yield [path.stem, f"{ours:.3f}", f"{theirs:.3f}", f"{ratios[-1]:.2f}", f"{seconds:.0f}"]
    yield ["Geometric mean", "", "", f"{np.exp(np.mean(np.log(ratios))):.2f}", ""]
