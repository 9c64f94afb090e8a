"""What a user is told of one fault."""

from dataclasses import dataclass

from annviz.experiment.changes import Changes
from annviz.experiment.locations import Location


@dataclass(frozen=True)
class Finding:
    """One fault of a run, the evidence for it, and a fix."""

    kind: str
    message: str
    remedy: str  # says what `fix` does, and is empty if that is
    fix: Changes  # settings to restart with; empty where no setting helps
    evidence: str = ""  # the figures behind the message
    locations: tuple[Location, ...] = ()  # the neurons to mark on the graph
