"""Undo is uniform: before each change the whole run is set aside, under the change's name."""

from collections.abc import Sequence
from typing import NamedTuple

from annviz.run.pins import Pin
from annviz.run.trainer import Trainer

DEPTH, BYTES = 30, 2**30


class Kept(NamedTuple):
    name: str
    trainer: Trainer
    unpinned: Sequence[Pin]  # what the change took off the plot


class UndoStack:
    def __init__(self) -> None:
        self._done: list[Kept] = []
        self._undone: list[Kept] = []

    @property
    def undo_name(self) -> str | None:
        return self._done[-1].name if self._done else None

    @property
    def redo_name(self) -> str | None:
        return self._undone[-1].name if self._undone else None

    def set_aside(
        self, name: str, trainer: Trainer, continued: bool = False, unpinned: Sequence[Pin] = ()
    ) -> None:
        """`continued` joins the last change, as the moves of one drag do."""
        self._undone.clear()
        if not (continued and self.undo_name == name):
            self._done.append(Kept(name, trainer, unpinned))
            # Many small changes must not push out a run that took time.
            while len(self._done) > DEPTH or (len(self._done) > 2 and self._bytes() > BYTES):
                older = self._done[:-2]
                self._done.remove(
                    next(
                        (entry for entry in older if not (entry.trainer.furthest or entry.unpinned)), older[0]
                    )
                )

    def swap(self, present: Trainer, is_undo: bool) -> Kept | None:
        """What to go back or on to, if anything."""
        source, other = (self._done, self._undone) if is_undo else (self._undone, self._done)
        if not source:
            return None
        other.append(source[-1]._replace(trainer=present))
        return source.pop()

    def _bytes(self) -> int:
        """Roughly: the data and the states, which runs may share."""
        trainers = [kept.trainer for kept in self._done]
        trainers += [run for kept in self._done for pin in kept.unpinned for run in pin.trainers]
        datasets = {trainer.setup.dataset for trainer in trainers}
        states = {state for trainer in trainers for state in trainer.checkpoints.sample(1024)}
        data = sum(dataset.train.x.nbytes + dataset.test.x.nbytes for dataset in datasets)
        return data + sum(5 * state.network.parameters.nbytes for state in states)
