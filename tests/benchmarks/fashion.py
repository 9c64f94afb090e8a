"""Fashion-MNIST's 60,000 training pictures from Debian's dataset-fashion-mnist: 784-128-64-10, Adam, 6 epochs."""

import json
import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter

IMAGES = Path(
    os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"), "train-images-idx3-ubyte.gz"
)
COMMAND = """
import sys
from annviz.cli import main
main(sys.argv[1:])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))"""


def rows():
    yield ["Settings", "Test accuracy", "Whole command", "Training", "Peak memory"]
    for words in (
        ["--optimizer", "adam"],
        ["--optimizer", "adam", "--lr", "0.001", "--batch-size", "64", "--activation", "relu"],
    ):
        if not IMAGES.exists():
            yield ["not installed", "", "", "", ""]
            return
        began = perf_counter()
        given = [sys.executable, "-c", COMMAND, "train", IMAGES, "--epochs", "6", "--json", *words]
        text, peak = subprocess.run(given, capture_output=True, text=True, check=True).stdout.splitlines()
        summary, times = json.loads(text), f"{perf_counter() - began:.1f} s"
        figures = [
            f"{summary['test_accuracy']:.1%}",
            times,
            f"{summary['seconds']:.1f} s",
            f"{int(peak) / 1024:.0f} MB",
        ]
        yield [f"`{' '.join(words)}`", *figures]
