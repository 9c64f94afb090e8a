"""The window while it trains, for 3 seconds each. A frame counts if the graph was painted with new weights."""

import math
from time import perf_counter

import numpy as np

from annviz.files.opening import open_run
from annviz.session.session import Session
from tests.benchmarks.driving import open_window, until_shown, wait
from tests.benchmarks.problems import pictures


def watch(data, settings, speed):
    trainer = open_run(data, settings | {"epochs": 10**6})
    alone = trainer.copy()
    alone.advance(deadline=perf_counter() + 1.5)
    with open_window(trainer, speed) as (window, frames):
        window.bench.ask(Session.play)
        wait(0.3)
        frames.clear()
        wait(3)
    (began, first), (ended, last) = frames[0], frames[-1]
    rate = (len({progress for _, progress in frames}) - 1) / (ended - began)
    samples = (last.samples - first.samples) / (ended - began)
    share = f"{samples / (alone.progress.samples / alone.seconds):.0%}" if speed else ""
    shape = trainer.setup.design.shape
    return [shape, "flat out" if speed else "default", f"{rate:.0f}", f"{samples:,.0f}", share]


def watch_a_sweep(values, seeds, speed):
    """Here a frame counts once the window has painted a new snapshot, since the graph's own run stands still."""
    with open_window(open_run("circle", {"hidden": [8, 8]}), speed) as (window, _):
        frames = []
        window.bench.changed.connect(lambda: frames.append(perf_counter()))
        window.bench.ask(
            lambda session: session.compare({"step_size": np.geomspace(0.003, 0.2, values).tolist()}, seeds)
        )
        until_shown(window)
        frames.clear()
        while window.bench.snapshot.is_comparing:
            wait(0.05)
    seconds = frames[-1] - frames[0]
    name = f"{values} × {seeds} runs of 2-8-8-1"
    return [
        name,
        "flat out" if speed else "default",
        f"{len(frames) / seconds:.0f}",
        f"{64 * 30_000 / seconds:,.0f}",
        "",
    ]


def rows():
    yield ["Network", "Speed", "Frames a second", "Samples a second", "Of the speed without a window"]
    for data, settings in (
        ("circle", {"hidden": [8, 8]}),
        ("circle", {"hidden": [8] * 6}),
        ("circle", {"hidden": [32, 32]}),
        ("digits", {"hidden": [32, 16], "batch_size": 32}),
        (
            pictures(16_000),
            {"hidden": [128, 64], "activation": "relu", "batch_size": 64, "optimizer": "adam"},
        ),
    ):
        for speed in (None, math.inf):
            yield watch(data, settings, speed)
    for values, seeds in ((8, 8), (64, 1)):
        for speed in (None, math.inf):
            yield watch_a_sweep(values, seeds, speed)
