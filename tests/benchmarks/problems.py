"""Data of the shapes that the benchmarks use."""

import numpy as np


def pictures(rows, side=28, classes=10):
    """Noisy pictures of MNIST's size and type: each class has its own pattern, and half the pixels are blank."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=rows)
    patterns = rng.integers(0, 40, (classes, side * side), dtype=np.uint8)
    pixels = patterns[labels] + rng.integers(0, 216, (rows, side * side), dtype=np.uint8)
    return pixels * rng.integers(0, 2, pixels.shape, dtype=np.uint8), labels
