"""What the views need of a session at one moment. Nothing in it changes afterwards, so it can cross threads."""

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from annviz.core.arrays import Array
from annviz.core.network import Network
from annviz.run.evaluation import Fit
from annviz.run.findings import Finding, findings
from annviz.run.history import UPDATES
from annviz.run.learner import Learner
from annviz.run.lesson import Course
from annviz.run.modes import Scrubbing
from annviz.run.points import point
from annviz.run.session import Session
from annviz.run.settings import Settings
from annviz.run.setup import Setup
from annviz.run.standings import Standing, standings
from annviz.run.trainer import Trainer
from annviz.run.walkthrough import Walk
from annviz.run.wording import marks

SPARING = 20  # during training, what took some time to work out serves for this many times as long


@dataclass(frozen=True, eq=False)
class Measured:
    """The parts of a snapshot that only training or an edit can change."""

    trainer: Trainer  # only to tell whether these are still its figures
    state: Learner
    train: Fit
    test: Fit
    curves: dict[str, Array]  # up to this moment
    whole_curves: dict[str, Array]  # with what lies ahead after a rewind
    marks: list[tuple[int, str]]
    seconds: float
    tips: dict[str, Array]  # the two fits' losses, as points of their curves
    good_until: float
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
    stopped_early: bool
    furthest: int
    findings: list[Finding]
    findings_due: float  # during training, when to look again; 0 if these are of this very moment
    walk: Walk | None
    undo: str | None
    redo: str | None
    standings: list[Standing]
    goal_loss: float
    standings_due: float  # during training, when to work them out again
    is_comparing: bool  # a comparison has runs that have yet to end
    course: Course | None = None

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
    """Measures the session as it stands, reusing what still holds of the last snapshot. It changes nothing."""
    trainer = session.trainer
    is_hurried = session.running or isinstance(session.mode, Scrubbing)
    last = last if last and last.measured.trainer is trainer else None
    if last and last.measured.is_of(trainer) and not whole_fits:
        measured = last.measured
    else:
        is_recent = last and session.running and perf_counter() < last.measured.good_until
        measured = _measure(trainer, whole_fits, last.measured if last and is_recent else None)

    is_unchanged = (
        last
        and last.state.progress == trainer.progress
        and last.state.edits_made == measured.state.edits_made
    )
    if (
        last
        and last.diverged == trainer.diverged
        and (perf_counter() < last.findings_due if is_hurried else is_unchanged and not last.findings_due)
    ):
        found, due = last.findings, last.findings_due
    else:
        began, found = perf_counter(), findings(trainer)
        due = began + max(0.5, SPARING * (perf_counter() - began)) if is_hurried else 0.0

    if last and is_hurried and perf_counter() < last.standings_due and _are_of(last.standings, session):
        table, standings_due = (last.standings, last.goal_loss), last.standings_due
    else:
        began, table = perf_counter(), standings(session.pins, trainer)
        standings_due = began + 5 * (perf_counter() - began)

    snapshot = Snapshot(
        measured,
        session.running,
        trainer.finished,
        trainer.diverged,
        trainer.stopped_early,
        trainer.furthest,
        found,
        due,
        session.walk,
        session.undo_stack.undo_name,
        session.undo_stack.redo_name,
        *table,
        standings_due,
        session.is_comparing,
    )
    return replace(snapshot, course=session.course and session.course.checked_against(snapshot))


def _are_of(table: list[Standing], session: Session) -> bool:
    """Whether they are of the session's pins, under their present names."""
    return len(table) == len(session.pins.pins) and all(
        standing.varied is pin.varied and pin.name in ("", standing.label)
        for standing, pin in zip(table, session.pins, strict=True)
    )


def _measure(trainer: Trainer, fits: tuple[Fit, Fit] | None, recent: Measured | None) -> Measured:
    learner = trainer.learner
    if recent:
        train, test, tips, good_until = recent.train, recent.test, recent.tips, recent.good_until
    else:
        began = perf_counter()
        train, test = fits or trainer.fits()
        good_until = 0.0 if fits else began + SPARING * (perf_counter() - began)
        named = {"train": train, "test": test}
        tips = {
            name: point(learner, trainer.seconds, fit.loss)[: len(fit.part)] for name, fit in named.items()
        }
    curves = {name: curve.until(learner.progress.updates) for name, curve in trainer.curves.items()}
    for name, tip in tips.items():
        # The curve is carried up to this moment for show; the history holds only its own regular points.
        curves[name] = np.concatenate([trainer.curves[name].until(tips["train"][0, UPDATES] - 1), tip])
    whole = {name: curve.points for name, curve in trainer.curves.items()}
    past = trainer.checkpoints.sample(80)
    return Measured(
        trainer,
        learner.copy(),
        train,
        test,
        curves,
        whole,
        marks(trainer),
        trainer.seconds,
        tips,
        good_until,
        past,
    )
