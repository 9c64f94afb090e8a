"""Takes snapshots of a session, without changing it."""

from dataclasses import replace
from time import perf_counter

import numpy as np

from annviz.analysis.findings import findings
from annviz.analysis.wording import marks
from annviz.session.goals import checked_course
from annviz.session.modes import Scrubbing
from annviz.session.pin_summaries import RunSummary, summarize_pins
from annviz.session.session import Session
from annviz.session.snapshot import Measured, Snapshot
from annviz.training.evaluation import Fit
from annviz.training.history import UPDATES, point
from annviz.training.trainer import Trainer

SPARING = 20  # during training, what took some time to work out serves for this many times as long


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

    if (
        last
        and is_hurried
        and perf_counter() < last.pin_summaries_due
        and _are_of(last.pin_summaries, session)
    ):
        table, pin_summaries_due = (last.pin_summaries, last.goal_loss), last.pin_summaries_due
    else:
        began, table = perf_counter(), summarize_pins(session.pins, trainer)
        pin_summaries_due = began + 5 * (perf_counter() - began)

    snapshot = Snapshot(
        measured,
        session.running,
        trainer.finished,
        trainer.diverged,
        trainer.stopped_early,
        trainer.history.furthest,
        found,
        due,
        session.walk,
        session.undo_stack.undo_name,
        session.undo_stack.redo_name,
        *table,
        pin_summaries_due,
        session.is_comparing,
    )
    return replace(snapshot, course=session.course and checked_course(session.course, snapshot))


def _are_of(table: list[RunSummary], session: Session) -> bool:
    """Whether they are of the session's pins, under their present names."""
    return len(table) == len(session.pins.pins) and all(
        summary.varied is pin.varied and pin.name in ("", summary.label)
        for summary, pin in zip(table, session.pins, strict=True)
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
    curves = {name: curve.until(learner.progress.updates) for name, curve in trainer.history.curves.items()}
    for name, tip in tips.items():
        # The curve is carried up to this moment for show; the history holds only its own regular points.
        curves[name] = np.concatenate([trainer.history[name].until(tips["train"][0, UPDATES] - 1), tip])
    whole = {name: curve.points for name, curve in trainer.history.curves.items()}
    past = trainer.checkpoints.sample(80)
    return Measured(
        trainer,
        learner,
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
