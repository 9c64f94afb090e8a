"""Which settings a user has fixed, so that a search leaves them alone."""

import os
from pathlib import Path

from annviz.experiment.changes import Changes, known_key
from annviz.experiment.settings import DEFAULTS, differences
from annviz.files.experiments.reading import stated_keys
from annviz.training.trainer import Trainer


def fixed_settings(run: Trainer, source: object, changes: Changes) -> set[str]:
    """Those that were given, that an experiment file states, or in which a run differs from the defaults."""
    fixed = {*map(known_key, changes), *differences(DEFAULTS, run.chosen)}
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".toml":
        fixed |= stated_keys(Path(source).expanduser())
    return fixed
