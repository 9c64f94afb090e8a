"""What ties trials to the run that they were made for."""

from typing import NamedTuple
from weakref import ref

from annviz.analysis.trials.testing import settings_with
from annviz.data.dataset import Dataset
from annviz.experiment.changes import Changes
from annviz.experiment.settings import ABOUT, Settings
from annviz.experiment.setup import prepare_after
from annviz.training.edits import Edit
from annviz.training.trainer import Trainer


class Plan(NamedTuple):
    """All that trials depend on. Training, rewinding and restarting leave it as it is."""

    dataset: ref[Dataset]  # weak, so that remembering a plan keeps no rows alive
    settings: Settings
    starting_edits: tuple[Edit, ...]

    @staticmethod
    def of(run: Trainer) -> "Plan":
        return Plan(ref(run.setup.dataset), run.settings, tuple(run.starting_edits))


def as_tried(run: Trainer, fix: Changes) -> Trainer:
    """A new run at its start, with just the settings and the starting weights that the fix was tried with."""
    edits = run.starting_edits if all(ABOUT[key].live for key in fix) else ()
    return Trainer(prepare_after(run.setup, settings_with(run, fix)), edits)
