"""What a user is told of one fault."""

from dataclasses import dataclass
from typing import Any

from annviz.run.spots import Spot


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    remedy: str  # says what `fix` does
    fix: dict[str, Any]  # settings to restart with
    evidence: str = ""  # the figures behind the message
    spots: tuple[Spot, ...] = ()  # the neurons to mark on the graph
