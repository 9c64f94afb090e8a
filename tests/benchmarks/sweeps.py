"""64 runs of 2-8-8-1 (8 step sizes, 8 seeds, 100 epochs), whole command against whole command, best of 3.

JAX is no dependency of annviz. Install it, or set JAX_PYTHON to a Python that has it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from annviz.files.opening import open_run

STEP_SIZES, SEEDS, EPOCHS = [0.003, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2], 8, 100
PEERS = Path(__file__).with_name("peers")


def timed(command, repeats=3):
    """The least seconds, and what the command printed."""
    times = []
    for _ in range(repeats):
        began = perf_counter()
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        times.append(perf_counter() - began)
        if done.returncode:
            return None, done.stderr
    return min(times), done.stdout


def rows():
    yield ["Precision", "Command", "Seconds", "Mean test accuracy", "annviz is as fast, times"]
    dataset = open_run("circle", {}).setup.dataset
    arrays = {"x": dataset.train.x, "y": dataset.train.y, "x_test": dataset.test.x, "y_test": dataset.test.y}
    sweep = ["circle", "--hidden", "8,8", "--seeds", SEEDS, "--epochs", EPOCHS, "--json"]
    sweep += ["--vary", f"step_size={','.join(map(str, STEP_SIZES))}"]
    with TemporaryDirectory() as folder:
        np.savez(
            data := Path(folder, "data.npz"), **arrays, step_sizes=STEP_SIZES, seeds=SEEDS, epochs=EPOCHS
        )
        for precision in ("float64", "float32"):
            ours, text = timed([sys.executable, "-m", "annviz", "compare", *sweep, "--precision", precision])
            accuracy = np.mean([summary["test_accuracy"] for summary in json.loads(text)])
            yield [precision, "`annviz compare`", f"{ours:.2f}", f"{accuracy:.1%}", ""]
            peers = [("JAX `vmap`", os.environ.get("JAX_PYTHON", sys.executable), "jax_sweep.py", 3)]
            if precision == "float64":
                peers.append(("scikit-learn loop", sys.executable, "sklearn_sweep.py", 1))
            for name, python, script, repeats in peers:
                seconds, text = timed([python, PEERS / script, data, precision], repeats)
                if seconds is None:
                    yield [precision, name, "did not run", "", ""]
                else:
                    yield [precision, name, f"{seconds:.2f}", f"{float(text):.1%}", f"{seconds / ours:.2f}"]
