"""What the views need of a session at one moment. Nothing in it changes afterwards, so it can cross threads."""

from dataclasses import dataclass
from itertools import groupby
from time import perf_counter
from typing import Any

import numpy as np

from annviz.core.arrays import Array
from annviz.core.network import Network
from annviz.run.evaluation import Fit
from annviz.run.findings import Finding, findings
from annviz.run.history import UPDATES
from annviz.run.learner import Learner
from annviz.run.session import Session
from annviz.run.settings import ABOUT, Settings, differences
from annviz.run.setup import Setup
from annviz.run.trainer import Trainer
from annviz.run.walkthrough import Walk


@dataclass(frozen=True, eq=False)
class Measured:
    """The parts of a snapshot that only training or an edit can change."""

    trainer: Trainer  # only to tell whether these are still its figures
    state: Learner
    train: Fit
    test: Fit
    curves: dict[str, Array]
    marks: list[tuple[int, str]]  # each edited update, and what changed there
    seconds: float
    tips: dict[str, Array]  # the two fits' losses, as points of their curves
    good_until: float  # during training, fits that are slow to make serve several frames
    past: list[Learner]  # some earlier states

    @property
    def judged(self) -> Fit:
        """The test rows, if there are any."""
        return self.test if len(self.test.part) else self.train

    @property
    def is_estimate(self) -> bool:
        """Whether the fits are of a sample of the rows."""
        dataset = self.state.setup.dataset
        return len(self.train.part) + len(self.test.part) < len(dataset.train) + len(dataset.test)

    def is_of(self, trainer: Trainer) -> bool:
        now = (trainer.progress, trainer.learner.edits_made)
        is_fitted = self.tips["train"][0, UPDATES] == trainer.progress.updates
        return trainer is self.trainer and is_fitted and now == (self.state.progress, self.state.edits_made)


@dataclass(frozen=True, eq=False)
class Snapshot:
    measured: Measured
    running: bool
    finished: bool
    diverged: bool
    findings: list[Finding]
    walk: Walk | None
    undo: str | None
    redo: str | None

    @property
    def state(self) -> Learner:
        return self.measured.state

    @property
    def setup(self) -> Setup:
        return self.state.setup

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def network(self) -> Network:
        return self.state.network


def take_snapshot(
    session: Session, last: Snapshot | None = None, whole_fits: tuple[Fit, Fit] | None = None
) -> Snapshot:
    trainer = session.trainer
    measured = last.measured if last else None
    if whole_fits or not (measured and measured.is_of(trainer)):
        is_fresh = measured and measured.trainer is trainer and perf_counter() < measured.good_until
        measured = _measure(trainer, whole_fits, measured if is_fresh and session.running else None)
    assert measured
    return Snapshot(
        measured,
        session.running,
        trainer.finished,
        trainer.diverged,
        findings(trainer),
        session.walk,
        undo=session.undoable[-1][0] if session.undoable else None,
        redo=session.redoable[-1][0] if session.redoable else None,
    )


def _measure(trainer: Trainer, fits: tuple[Fit, Fit] | None, recent: Measured | None) -> Measured:
    if recent:
        train, test, tips, good_until = recent.train, recent.test, recent.tips, recent.good_until
    else:
        began = perf_counter()
        train, test = fits or trainer.fits()
        good_until = began + 20 * (perf_counter() - began) if not fits else 0.0
        tips = {
            name: trainer.point(fit.loss)[: len(fit.part)] for name, fit in (("train", train), ("test", test))
        }
    curves = {"batch": trainer.curves["batch"].until(trainer.progress.updates)}
    for name, tip in tips.items():
        # The curve is carried up to this moment for show; the history holds only its own regular points.
        curves[name] = np.concatenate([trainer.curves[name].until(tips["train"][0, UPDATES] - 1), tip])
    past = trainer.checkpoints.sample(80)
    state = trainer.learner.copy()
    return Measured(
        trainer, state, train, test, curves, _marks(trainer), trainer.seconds, tips, good_until, past
    )


def _marks(trainer: Trainer) -> list[tuple[int, str]]:
    marks, settings = [], trainer.setup.settings
    for update, edits in groupby(trainer.edits[: trainer.learner.edits_made], lambda edit: edit.update):
        before, by_hand = settings, False
        for edit in edits:
            settings, by_hand = edit.settings or settings, by_hand or bool(edit.parameter)
        words = [
            _in_words(key, value, trainer.learner.rows)
            for key, value in differences(before, settings).items()
            if key != "epochs"
        ]
        words += ["weights edited"] * by_hand
        if update and words:
            marks.append((update, ", ".join(words)))
    return marks


def _in_words(key: str, value: Any, rows: int) -> str:
    about = ABOUT[key]
    value = min(value, rows) if key == "batch_size" and value else value
    if isinstance(value, str):
        return about.choices[value] if value != "auto" else f"{about.label.lower()} auto"
    return f"{about.label.lower()} {'auto' if value is None else format(value, 'g')}"
