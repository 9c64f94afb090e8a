"""The `[[edits]]` of an experiment file: what was changed in the course of a run, and at which update."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from annviz.core.network import count_parameters
from annviz.errors import InputError
from annviz.experiment.changes import changed, known_key
from annviz.experiment.locations import BIAS, Location
from annviz.experiment.settings import ABOUT, Count, Finite, Settings, differences
from annviz.experiment.setup import Setup
from annviz.training.edits import Edit
from annviz.training.trainer import Trainer


class WrittenWeight(Struct, frozen=True, forbid_unknown_fields=True):
    """A weight or bias that is set by hand. Layers count from 1, after the inputs, and neurons from 0."""

    layer: Annotated[int, Meta(ge=1)]
    neuron: Count
    source: Count | Literal["bias"]
    value: Finite


class WrittenEdit(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    update: Count
    until_epoch: Count | None = None  # where training ends, without becoming the run's chosen `epochs`
    ignore_patience: bool = False
    settings: dict[str, Any] = {}
    weight: WrittenWeight | None = None


def describe_run(trainer: Trainer) -> tuple[Settings, list[WrittenEdit]]:
    """Returns the starting settings and the edits that lead to the run's present weights, and no further."""
    # An early stop went back to the best epoch, but later edits helped to decide which that was.
    edits = list(trainer.edits if trainer.stopped_early else trainer.edits[: trainer.learner.edits_made])
    start = trainer.setup.settings
    while edits and edits[0].update == 0 and edits[0].settings and not edits[0].carries_on:
        start = edits.pop(0).settings or start
    written = list(_written(_without_drags(edits), start, trainer.setup.design.sizes))

    now = trainer.progress
    is_past_early_stop = trainer.best_update is not None and not trainer.stopped_early
    if now.updates and (is_past_early_stop or not trainer.has_ended):
        written.append(WrittenEdit(now.updates, until_epoch=now.epoch))
    return replace(start, threshold=trainer.threshold), written


def read_edits(written: Sequence[WrittenEdit], setup: Setup, overridden: Collection[str] = ()) -> list[Edit]:
    """Returns the edits for a trainer. A setting that is `overridden` keeps its starting value throughout."""
    if any(earlier.update > later.update for earlier, later in pairwise(written)):
        raise InputError("The edits must be in the order of their updates.")
    edits, settings = [], setup.settings
    for each in written:
        changes = {known_key(key): value for key, value in each.settings.items()}
        if fixed := [key for key in changes if not ABOUT[key].live or key == "threshold"]:
            raise InputError(f"An edit cannot change {fixed[0]}, which is fixed for the length of a run.")
        changes = {key: value for key, value in changes.items() if key not in overridden}
        if changes:
            settings = changed(settings, changes)
            edits.append(Edit(each.update, settings))
        if each.weight:
            position = _position(each.weight, setup.design.sizes, setup.start.has_biases)
            edits.append(Edit(each.update, parameter=(position, each.weight.value)))
        if each.until_epoch is not None and "epochs" not in overridden:
            settings = replace(settings, epochs=each.until_epoch)
            edits.append(Edit(each.update, settings, carries_on=True, overrules=each.ignore_patience))
        elif each.ignore_patience:
            edits.append(Edit(each.update, overrules=True))
    return edits


def _without_drags(edits: list[Edit]) -> Iterator[Edit]:
    """Keeps only the last of the values that one weight was dragged through between two updates."""
    for edit, after in zip(edits, [*edits[1:], None], strict=False):
        is_passing = (
            after is not None
            and after.update == edit.update
            and edit.settings is None
            and edit.parameter is not None
            and after.parameter is not None
            and after.parameter[0] == edit.parameter[0]
        )
        if not is_passing:
            yield edit


def _written(edits: Iterator[Edit], settings: Settings, sizes: tuple[int, ...]) -> Iterator[WrittenEdit]:
    """Turns a trainer's edits into those of a file, which hold only the settings that change."""
    for edit in edits:
        changes = differences(settings, edit.settings or settings)
        settings = edit.settings or settings
        changes.pop("threshold", None)  # the run has one, whatever the moment
        until_epoch = changes.pop("epochs", None) if edit.carries_on else None
        values = {
            key: "auto" if value is None else msgspec.to_builtins(value) for key, value in changes.items()
        }
        weight = _weight(*edit.parameter, sizes) if edit.parameter else None
        written = WrittenEdit(edit.update, until_epoch, edit.overrules, values, weight)
        if written != WrittenEdit(edit.update):
            yield written


def _weight(position: int, value: float, sizes: tuple[int, ...]) -> WrittenWeight:
    """Names the parameter at a position in the flat vector by its layer, neuron and source."""
    layer = next(layer for layer in range(1, len(sizes)) if position < count_parameters(sizes[: layer + 1]))
    source, neuron = divmod(int(position) - count_parameters(sizes[:layer]), sizes[layer])
    return WrittenWeight(layer, neuron, "bias" if source == sizes[layer - 1] else source, float(value))


def _position(weight: WrittenWeight, sizes: tuple[int, ...], has_biases: bool) -> int:
    """Finds a written weight in the flat vector, and refuses one that the network does not have."""
    location = Location(weight.layer, weight.neuron, BIAS if weight.source == "bias" else weight.source)
    if not location.exists_in(sizes) or (location.source == BIAS and not has_biases):
        raise InputError(
            f"An edit sets a weight of neuron {weight.neuron} in layer {weight.layer}, which a "
            f"{'-'.join(map(str, sizes))} network does not have."
        )
    return location.position(sizes)
