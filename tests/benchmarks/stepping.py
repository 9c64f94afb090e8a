"""Stepping: milliseconds from a key to the painted stage, over two updates forward and back again."""

from statistics import median
from time import perf_counter

from annviz.files.opening import open_run
from annviz.stepping.explain import Notation
from annviz.stepping.stages import Grain
from tests.benchmarks.driving import open_window, until_shown
from tests.benchmarks.problems import pictures


def walk(data, settings, grain, notation, steps):
    trainer, times = open_run(data, settings), []
    trainer.advance(epoch=2)
    with open_window(trainer) as (window, _):
        window.bench.show_as(grain=grain)
        window.bench.study_as(notation=notation)
        for command in ["step"] * steps + ["back"] * steps:
            began = perf_counter()
            window.commands[command].trigger()
            until_shown(window)
            times.append(1000 * (perf_counter() - began))
    shape = trainer.setup.design.shape
    return [shape, grain.lower(), notation, f"{median(times):.0f}", f"{max(times):.0f}"]


def rows():
    yield ["Network", "By", "Notation", "Median", "Slowest"]
    large = {"hidden": [128, 64], "activation": "relu", "batch_size": 64, "optimizer": "adam"}
    for data, settings, neurons in (("circle", {"hidden": [8, 8]}, 17), (pictures(16_000), large, 202)):
        yield walk(data, settings, Grain.NEURON, Notation.SAMPLE, 2 * (2 * neurons + 3))
        yield walk(data, settings, Grain.LAYER, Notation.BATCH, 18)
