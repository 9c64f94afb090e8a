"""From a CSV file to a run that is ready to train, beside a bare pandas.read_csv: best of 3."""

import tempfile
import tracemalloc
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd

from annviz.files.opening import open_run
from tests.benchmarks.problems import pictures


def wide(rows):
    pixels, labels = pictures(rows)
    return pd.DataFrame(pixels).add_prefix("pixel").assign(label=labels)


def narrow(rows):
    a, b = np.random.default_rng(0).normal(size=(2, rows)).round(4)
    return pd.DataFrame({"a": a, "b": b, "label": (a > b).astype(int)})


def measure(path):
    """annviz's seconds, pandas's, and the most bytes that annviz allocates, in a run of its own."""
    runs = (lambda: open_run(path, {}), lambda: pd.read_csv(path))
    times = [[timeit(run, number=1) for run in runs] for _ in range(3)]
    tracemalloc.start()
    runs[0]()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return *(min(each) for each in zip(*times, strict=True)), peak


def rows():
    yield ["Table", "annviz", "pandas", "Ratio", "Peak memory", "Time and memory beside a tenth of the rows"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for frame in (wide(60_000), narrow(1_000_000)):
            frame[: len(frame) // 10].to_csv(path, index=False)
            tenth, _, tenth_peak = measure(path)
            frame.to_csv(path, index=False)
            ours, bare, peak = measure(path)
            times = [f"{ours:.2f} s", f"{bare:.2f} s", f"{ours / bare:.1f}×"]
            growth = f"{ours / tenth:.1f}× and {peak / tenth_peak:.1f}×"
            yield [f"{len(frame):,} × {frame.shape[1]}", *times, f"{peak / 1e6:.0f} MB", growth]
