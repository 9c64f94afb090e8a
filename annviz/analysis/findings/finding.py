"""What a user is told of one fault."""

from dataclasses import dataclass
from typing import Any

from annviz.experiment.locations import Location


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    remedy: str  # says what `fix` does
    fix: dict[str, Any]  # settings to restart with
    evidence: str = ""  # the figures behind the message
    locations: tuple[Location, ...] = ()  # the neurons to mark on the graph
