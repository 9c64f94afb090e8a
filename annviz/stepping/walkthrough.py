"""Stepping: a cursor over the stages of the run's real updates."""

from dataclasses import dataclass, replace

from annviz.data.dataset import Part
from annviz.stepping.stages import INPUT, UPDATE, Grain, Phase, Stage, neighbour
from annviz.stepping.trace import Flow, Trace, trace_update
from annviz.training.trainer import Trainer

SHOWN_ROWS = 200


@dataclass(frozen=True, eq=False)
class Walk:
    """Where stepping stands. At the update stage the trainer has made the update; before it, it has not."""

    trace: Trace
    stage: Stage
    batch: Flow  # the first rows of the batch
    row: Flow  # the one row that is followed, which need not be in the batch
    origin: int  # the update at which stepping began

    @property
    def row_number(self) -> int:
        return int(self.row.part.rows[0])

    @property
    def row_is_in_batch(self) -> bool:
        return self.trace.has_row(self.row.part)


def begin(trainer: Trainer, origin: int, row: Part | None = None) -> Walk:
    """Starts a walk at the input of the next update."""
    trace = trace_update(trainer.next_learner())
    followed = trace.flow_of_row(row) if row else trace.flow(most=1)
    return Walk(trace, INPUT, trace.flow(most=SHOWN_ROWS), followed, origin)


def move_to(trainer: Trainer, walk: Walk, stage: Stage) -> Walk:
    """Moves to another stage of the same update, and makes or undoes the update if need be.

    An update that diverges can be followed up to its last backward stage.
    """
    if stage == UPDATE and walk.stage != UPDATE:
        trainer.carry_on()
        trainer.advance(updates=1)
        if trainer.diverged:
            return replace(walk, stage=Stage(Phase.BACKWARD, 1))
    elif stage != UPDATE and walk.stage == UPDATE:
        trainer.seek(walk.trace.before.progress.updates)
    return replace(walk, stage=stage)


def step_on(trainer: Trainer, walk: Walk | None, grain: Grain) -> Walk | None:
    """Takes one step forward, into the next update if this one is made."""
    if walk is None or walk.stage == UPDATE:
        walk = begin(trainer, walk.origin if walk else trainer.progress.updates, _kept_row(walk))
        if grain in (Grain.NEURON, Grain.LAYER):
            return walk
    return move_to(trainer, walk, neighbour(walk.stage, +1, grain, trainer.setup.design.sizes) or UPDATE)


def step_back(trainer: Trainer, walk: Walk | None, grain: Grain) -> Walk | None:
    """Takes one step back. Returns None on leaving the update where stepping began, or at the run's start."""
    if walk:
        if stage := neighbour(walk.stage, -1, grain, trainer.setup.design.sizes):
            return move_to(trainer, walk, stage)
        move_to(trainer, walk, INPUT)
        if trainer.progress.updates == walk.origin:
            return None
    now = trainer.progress.updates
    if now == 0:
        return None
    trainer.seek(now - 1)
    return move_to(trainer, begin(trainer, walk.origin if walk else now, _kept_row(walk)), UPDATE)


def _kept_row(walk: Walk | None) -> Part | None:
    """Returns the followed row if it was picked from outside the batch, as it is then followed on."""
    return walk.row.part if walk and not walk.row_is_in_batch else None
