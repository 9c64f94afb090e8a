"""A saved run holds what auto came to, so that a later version with other rules still opens the same run."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from msgspec import structs

from annviz.errors import InputError
from annviz.experiment.changes import changed
from annviz.experiment.descent import Descent, choose_descent
from annviz.experiment.design import choose_design
from annviz.experiment.settings import DEFAULTS, Settings
from annviz.experiment.setup import Setup

NETWORK_KEYS = ("hidden", "output", "loss", "init", "precision")


def automatic_keys(settings: Settings) -> list[str]:
    """The settings of the network and the descent that are on auto."""
    return [key for key in (*NETWORK_KEYS, *Descent._fields) if getattr(settings, key) in (None, "auto")]


def worked_out(setup: Setup, settings: Settings) -> Settings:
    """The settings with each auto replaced by what it comes to in that setup."""
    values = choose_descent(settings, len(setup.dataset.train))._asdict()
    values |= {key: getattr(setup.design, key) for key in NETWORK_KEYS}
    return structs.replace(settings, **{key: values[key] for key in automatic_keys(settings)})


def back_on_auto(setup: Setup, values: Mapping[str, Any], automatic: Sequence[str]) -> Settings:
    """Puts the saved settings that were on auto back there, if auto still comes to the same values."""
    settings = changed(DEFAULTS, values)
    saved = _outcome(setup, settings)
    allowed = automatic_keys(DEFAULTS)
    keys = [key for key in automatic if key in allowed]
    # All at once first, since some rules apply only while other settings are on auto too.
    for group in [keys, *([key] for key in keys)]:
        candidate = structs.replace(settings, **{key: getattr(DEFAULTS, key) for key in group})
        with suppress(InputError):
            if _outcome(setup, candidate) == saved:
                settings = candidate
    return settings


def _outcome(setup: Setup, settings: Settings) -> object:
    design = choose_design(settings, setup.dataset.problem, setup.design.sizes[0])
    return design, choose_descent(settings, len(setup.dataset.train))
