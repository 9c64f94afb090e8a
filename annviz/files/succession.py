"""When a run may take the place of a saved one: only if it has all of that run in it."""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from annviz.errors import InputError
from annviz.files.saved_run import check_run_name, load_run
from annviz.files.writing import FORCE
from annviz.run.learner import Learner
from annviz.run.settings import ABOUT
from annviz.run.trainer import Trainer


def check_succession(trainer: Trainer, path: Path, will_train: bool = False) -> None:
    """Refuses to save over anything but an earlier or equal stage of the same run.

    With `will_train`, the run is judged by where its settings will take it, and not by where it stands.
    """
    check_run_name(path)
    if loss := what_is_lost(trainer, path, will_train):
        raise InputError(f"{path} is not overwritten: {loss}. {FORCE}")


def what_is_lost(trainer: Trainer, path: Path, will_train: bool = False) -> str | None:
    """Says what saving the run there would lose, or returns None if nothing."""
    file = path.expanduser()
    if not file.is_file() or not file.stat().st_size:
        return None
    try:
        old = load_run(file)
    except InputError:
        return "it is not a saved run that this annviz can open"
    done = old.progress.updates
    if not _has_same_start(old, trainer):
        return "it holds a run with other data or other starting weights"
    if _course(old, done) != _course(trainer, done) or not _set_weights(old, done) <= _set_weights(
        trainer, done
    ):
        return "it holds a run that was trained in another way"
    if trainer.diverged and not old.diverged:
        return "this run diverged, and the one in it had not"
    will_get_there = will_train and _last_epoch(trainer) >= old.learner.epochs_done
    if trainer.furthest < done and not will_get_there:
        return f"the run in it went further, to update {done:,}"
    return None


def free_name(path: Path) -> Path:
    """Returns a name beside the path that no file has, such as run-2.annviz."""
    names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in names if not name.expanduser().exists())


def _has_same_start(old: Trainer, new: Trainer) -> bool:
    def arrays(trainer: Trainer) -> list[Any]:
        dataset = trainer.setup.dataset
        parts = (dataset.train, dataset.test, dataset.validation)
        return [trainer.setup.start.parameters, *(part.x for part in parts), *(part.y for part in parts)]

    def network(trainer: Trainer) -> tuple[object, ...]:
        design = trainer.setup.design
        return design.sizes, design.activation, design.output, design.loss

    return network(old) == network(new) and all(map(np.array_equal, arrays(old), arrays(new)))


def _course(trainer: Trainer, updates: int) -> list[tuple[int, object]]:
    """Lists all that steered the first updates of a run, each with the update at which it took effect."""
    learner = Learner(trainer.setup)
    steering = {0: _steering(learner)}
    for edit in trainer.edits:
        if edit.update < updates:
            learner.apply(edit)
            steering[edit.update] = _steering(learner)
    course: list[tuple[int, object]] = []
    for update, values in steering.items():
        if update < updates and (not course or values != course[-1][1]):
            course.append((update, values))
    return [
        *course,
        *((update, (at, value)) for update, at, value in sorted(_set_weights(trainer, updates - 1))),
    ]


def _steering(learner: Learner) -> dict[str, Any]:
    """The settings that decide the next update, as they are in effect."""
    keys = [key for key, about in ABOUT.items() if about.live or key == "seed"]
    values = {key: getattr(learner.settings, key) for key in keys} | learner.descent._asdict()
    if values["schedule"] != "cosine":  # no other schedule depends on how long the run is
        del values["epochs"]
    return values


def _set_weights(trainer: Trainer, until: int) -> set[tuple[int, int, float]]:
    """The update, position and value of each weight that was set by hand."""
    return {
        (edit.update, *edit.parameter) for edit in trainer.edits if edit.parameter and edit.update <= until
    }


def _last_epoch(trainer: Trainer) -> int:
    """The epoch at which the run will end, once the edits that lie ahead of it are made."""
    learner = trainer.learner.copy()
    for edit in trainer.edits[learner.edits_made :]:
        learner.apply(edit)
    # A run that ends in mid-epoch does part of one more.
    is_cut_short = learner.edits_made > trainer.learner.edits_made
    return learner.settings.epochs + 1 if is_cut_short else learner.settings.epochs
