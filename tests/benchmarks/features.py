"""Seconds for each feature from Python, on shapes out to the limits. A command adds the start of Python."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import numpy as np
import pandas as pd

import annviz
from tests.benchmarks.problems import pictures


def mixed(rows):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 12))).add_prefix("n")
    return table.assign(
        town="town " + rng.integers(30, size=rows).astype(str).astype(object), y=table["n0"] * table["n1"]
    )


def shapes():
    yield "Iris", "iris", {}, np.zeros((100, 4))
    yield "200,000 mixed rows", mixed(200_000), {}, mixed(50_000)
    yield "Pictures", pictures(20_000), {}, pictures(5_000)[0]
    yield "1,000 classes", "blobs", {"classes": 1000, "samples": 50_000}, np.zeros((1000, 2))
    yield "64 layers of 30", "moons", {"hidden": [30] * 64}, np.zeros((1000, 2))
    yield "17 million parameters", "moons", {"hidden": [4096, 4096], "batch_size": 100}, np.zeros((1000, 2))


def rows():
    yield ["Run", "First epoch", "Trace", "Predict", "Save", "Load", "ONNX", "PNG", "`annviz export` ONNX"]
    for name, data, settings, new in shapes():
        with TemporaryDirectory() as folder:
            yield [name, *time_features(data, settings, new, Path(folder))]


def time_features(data, settings, new, folder):
    saved, model, made = folder / "run.annviz", folder / "model.onnx", []
    actions = (
        lambda: made.append(annviz.train(data, epochs=1, **settings)),
        lambda: made[0].trace(format="text"),
        lambda: made[0].predict(new),
        lambda: made[0].save(saved),
        lambda: annviz.load(saved),
        lambda: made[0].export(model),
        lambda: made[0].export(Path(folder, "picture.png")),
        lambda: subprocess.run([sys.executable, "-m", "annviz", "export", saved, model], check=True),
    )
    return [f"{timeit(action, number=1):.2f}" for action in actions]
