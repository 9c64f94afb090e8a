"""What the commands that train have in common."""

import signal
import sys
from argparse import Namespace
from threading import Event
from time import perf_counter

from annviz.files.opening import open_run
from annviz.run.comparison import advance_together
from annviz.run.trainer import Trainer

DONE, DIVERGED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def open_named(options: Namespace) -> Trainer:
    trainer = open_run(options.file, options.settings)
    for note in trainer.setup.notes:
        print(note, file=sys.stderr)
    return trainer


def train_with_progress(trainers: list[Trainer]) -> bool:
    """Returns whether Ctrl-C ended it. That waits for the update in hand, so that each run stays whole."""
    from tqdm import tqdm

    def epochs_done() -> int:
        return sum(trainer.progress.epoch for trainer in trainers)

    interrupted, total = Event(), sum(trainer.epochs for trainer in trainers)
    handler = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        with tqdm(total=total, initial=epochs_done(), unit="epoch", disable=None, leave=False) as bar:
            while not (interrupted.is_set() or advance_together(trainers, deadline=perf_counter() + 0.1)):
                bar.update(epochs_done() - bar.n)
    finally:
        signal.signal(signal.SIGINT, handler)
    return interrupted.is_set()
