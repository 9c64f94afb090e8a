"""What a session is doing. It is in exactly one of these modes."""

from dataclasses import dataclass

from annviz.stepping.walkthrough import Walk


@dataclass(frozen=True)
class Paused:
    pass


@dataclass(frozen=True)
class Scrubbing:
    """The timeline is being dragged, so a nearby update will do."""


@dataclass(frozen=True)
class Training:
    """The run on show trains at the chosen speed."""


@dataclass(frozen=True)
class Rushing:
    """The run on show trains flat out to the end of an epoch, and pauses there."""

    epoch: int


@dataclass(frozen=True)
class Racing:
    """The runs of a comparison train, while the run on show waits."""


@dataclass(frozen=True)
class Stepping:
    walk: Walk


Mode = Paused | Scrubbing | Training | Rushing | Racing | Stepping
