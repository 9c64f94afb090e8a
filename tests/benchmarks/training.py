"""Training beside scikit-learn's MLPClassifier: thousands of samples a second, best of 3, one BLAS thread."""

import warnings
from time import perf_counter

from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from annviz.files.opening import open_run
from tests.benchmarks.problems import pictures


def seconds(action):
    began = perf_counter()
    action()
    return perf_counter() - began


def compare(data, settings, optimizer):
    """annviz's time includes recording every batch's loss, and the training and test loss of every epoch."""
    trainer = open_run(data, settings | {"optimizer": optimizer})
    train, epochs = trainer.setup.dataset.train, settings["epochs"]
    labels = trainer.setup.dataset.outputs.decode(train.y)
    peer = MLPClassifier(
        settings["hidden"],
        settings["activation"],
        solver="sgd" if optimizer == "plain" else "adam",
        batch_size=settings["batch_size"],
        learning_rate_init=trainer.learner.descent.step_size,
        momentum=0,
        max_iter=epochs,
        n_iter_no_change=epochs,
    )
    x64, x32 = train.x.astype("float64"), train.x.astype("float32")
    runs = (
        lambda: trainer.copy().advance(epoch=epochs),
        lambda: peer.fit(x64, labels),
        lambda: peer.fit(x32, labels),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        times = [[seconds(run) for run in runs] for _ in range(3)]
    ours, double, single = (epochs * len(train) / min(each) / 1000 for each in zip(*times, strict=True))
    shape = trainer.setup.design.shape
    speeds = [f"{ours:.0f}", f"{double:.1f}", f"{ours / double:.1f}×", f"{ours / single:.1f}×"]
    return [shape, str(settings["batch_size"]), optimizer, *speeds]


def rows():
    yield ["Network", "Batch", "Rule", "annviz", "scikit-learn", "Ratio", "Ratio to its float32"]
    for data, hidden, activation, batch_size, epochs in (
        ("circle", [8, 8], "tanh", 1, 10),
        ("circle", [8, 8], "tanh", 10, 100),
        ("digits", [32, 16], "relu", 32, 40),
        (pictures(16_000), [128, 64], "relu", 64, 2),
    ):
        settings = {"hidden": hidden, "activation": activation, "batch_size": batch_size, "epochs": epochs}
        for optimizer in ("plain", "adam"):
            yield compare(data, settings, optimizer)
