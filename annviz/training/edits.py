"""Changes that are made by hand in the course of a run."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from annviz.experiment.settings import Settings


@dataclass(frozen=True)
class Edit:
    """A change after `update` updates: new settings, or one parameter's position and value."""

    update: int
    settings: Settings | None = None
    parameter: tuple[int, float] | None = None
    carries_on: bool = False  # the epochs were added by training on, and not chosen
    overrules: bool = False  # an early stop, so that patience no longer applies


def chosen_settings(start: Settings, edits: Sequence[Edit]) -> Settings:
    """The settings after some edits, without the epochs that training on has added."""
    settings, epochs = start, start.epochs
    for edit in edits:
        if edit.settings:
            if edit.settings.epochs != settings.epochs and not edit.carries_on:
                epochs = edit.settings.epochs
            settings = edit.settings
    return replace(settings, epochs=epochs)
