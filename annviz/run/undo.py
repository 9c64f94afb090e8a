"""Undo is uniform: before each change the whole run is set aside, under the change's name."""

from annviz.run.trainer import Trainer

DEPTH, BYTES = 30, 2**30
Kept = list[tuple[str, Trainer]]


class UndoStack:
    def __init__(self) -> None:
        self._done: Kept = []
        self._undone: Kept = []

    @property
    def undo_name(self) -> str | None:
        return self._done[-1][0] if self._done else None

    @property
    def redo_name(self) -> str | None:
        return self._undone[-1][0] if self._undone else None

    def set_aside(self, name: str, trainer: Trainer, continued: bool = False) -> None:
        """`continued` joins the last change, as the moves of one drag do."""
        self._undone.clear()
        if not (continued and self.undo_name == name):
            self._done.append((name, trainer))
            # Many small changes must not push out a run that took time.
            while len(self._done) > DEPTH or (len(self._done) > 2 and self._bytes() > BYTES):
                older = self._done[:-2]
                self._done.remove(next((entry for entry in older if not entry[1].furthest), older[0]))

    def swap(self, present: Trainer, is_undo: bool) -> Trainer:
        """The run to go back or on to, which is the present one if there is none."""
        source, other = (self._done, self._undone) if is_undo else (self._undone, self._done)
        if not source:
            return present
        name, trainer = source.pop()
        other.append((name, present))
        return trainer

    def _bytes(self) -> int:
        """Roughly: the data and the states, which runs may share."""
        datasets = {trainer.setup.dataset for _, trainer in self._done}
        states = {state for _, trainer in self._done for state in trainer.checkpoints.sample(1024)}
        data = sum(dataset.train.x.nbytes + dataset.test.x.nbytes for dataset in datasets)
        return data + sum(5 * state.network.parameters.nbytes for state in states)
