"""Experiment files, which are settings as TOML, and lessons, which are built round one."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from annviz.analysis.findings import KINDS
from annviz.data.table import Table
from annviz.errors import InputError, nearest
from annviz.experiment.changes import ALIASES, changed, checked, known_key
from annviz.experiment.settings import DEFAULTS, MAX_LAYERS, Settings
from annviz.experiment.setup import prepare
from annviz.experiment.source import BUILT_IN, NO_TEST_DATA
from annviz.files.experiments.edits import WrittenEdit, read_edits
from annviz.session.lesson import Lesson, Step
from annviz.stepping.stages import layer_stages
from annviz.training.trainer import Trainer
from annviz_resources import resource

MOST_BYTES = 64 * 2**20
# The first line of an exported experiment that has no table to name.
FROM_MEMORY = "The rows came from memory or a paste. Save them as a table, and set data to its path."


class _Edits(msgspec.Struct):
    """The edits under their key, so that an error in one says where it is."""

    edits: list[WrittenEdit]


def open_experiment(path: Path, changes: Mapping[str, Any], test_table: Table | None = None) -> Trainer:
    """Returns the run that a file describes, at its start, with the changes on top."""
    settings, written = _read(path, is_data_given=not {"data", "inputs"}.isdisjoint(changes))
    setup = prepare(changed(settings, changes), test_table=test_table)
    try:
        edits = read_edits(written, setup, overridden=[known_key(key) for key in changes])
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    return Trainer(setup, edits)


def read_experiment(path: Path) -> Settings:
    """Returns the settings that an experiment or a lesson starts with."""
    return _read(path)[0]


def stated_keys(path: Path) -> set[str]:
    """Returns the settings that an experiment gives a value other than auto."""
    with _reading(path) as values:
        return {ALIASES.get(key, key) for key, value in values.items() if value != "auto"}


def read_lesson(path: Path) -> Lesson | None:
    """Returns the lesson in a file, or None for a plain experiment."""
    with _reading(path) as values:
        return _lesson(values, path) if "steps" in values else None


def lesson_title(path: Path) -> str:
    """Returns a lesson's title, without the time that checking the lesson takes."""
    with _reading(path) as values:
        return values["title"]


def shipped_lessons() -> list[Path]:
    return sorted(resource("lessons").glob("*.toml"))


def _read(path: Path, is_data_given: bool = True) -> tuple[Settings, list[WrittenEdit]]:
    with _reading(path) as values:
        if "steps" in values:
            return changed(DEFAULTS, _lesson(values, path).experiment), []
        has_data = is_data_given or "data" in values or "inputs" in values
        if not has_data and FROM_MEMORY.encode() in path.read_bytes():  # or it would train on the default set
            raise InputError(FROM_MEMORY)
        edits = msgspec.convert({"edits": values.pop("edits", [])}, _Edits).edits
        return changed(DEFAULTS, _beside(_with_known_keys(values), path)), edits


@contextmanager
def _reading(path: Path) -> Iterator[dict[str, Any]]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"It is past the limit of {MOST_BYTES // 2**20} MB for a TOML file.")
        if not (values := tomllib.loads(path.read_text(encoding="utf-8-sig"))):
            raise InputError("The file has no settings in it.")
        yield values
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not UTF-8 text, as TOML must be. Save it again as UTF-8."
        ) from error
    except (InputError, msgspec.ValidationError) as error:
        raise InputError(f"{path.name}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}.") from error


def _beside(values: dict[str, Any], path: Path) -> dict[str, Any]:
    """Returns the settings with paths that start from the file's folder."""
    for key in ("data", "labels"):
        if isinstance(name := values.get(key), str) and name and name not in BUILT_IN:
            beside = path.parent / Path(name).expanduser()
            if key == "labels" or beside.suffix or beside.exists():  # anything else is a misspelt name
                values = values | {key: str(beside)}
    if isinstance(name := values.get("test_data"), str) and name.lower() not in ("", "auto", NO_TEST_DATA):
        values = values | {"test_data": str(path.parent / Path(name).expanduser())}
    return values


def _lesson(values: dict[str, Any], path: Path) -> Lesson:
    """Checks a whole lesson, so that a slip is reported on opening and not when a class reaches that step."""
    lesson = msgspec.convert(values, Lesson)
    lesson = replace(
        lesson,
        experiment=_beside(_with_known_keys(lesson.experiment), path),
        show=None if lesson.show is None else [known_key(key) for key in lesson.show],
        lock=[known_key(key) for key in lesson.lock],
        steps=[_checked_step(step) for step in lesson.steps],
    )
    stages = _stage_labels(lesson)
    for step in lesson.steps:
        for part in (step.goal, step.show_me):
            if part and part.stage and part.stage not in stages:
                raise InputError(f"There is no stage '{part.stage}'. {nearest(part.stage, stages)}")
    return lesson


def _checked_step(step: Step) -> Step:
    goal, show_me = step.goal, step.show_me
    if goal:
        if goal.finding and goal.finding not in KINDS:
            raise InputError(f"There is no finding '{goal.finding}'. {nearest(goal.finding, KINDS)}")
        ranking = [_with_known_keys(run) for run in goal.ranking]
        goal = replace(goal, settings=_with_known_keys(goal.settings), ranking=ranking)
    if show_me:
        show_me = replace(show_me, settings=_with_known_keys(show_me.settings))
    return replace(step, goal=goal, show_me=show_me)


def _with_known_keys(settings: dict[str, Any]) -> dict[str, Any]:
    """Checks the settings, and returns them under their own names, such as step_size for lr."""
    named: dict[str, Any] = {}
    for name, value in settings.items():
        if (key := known_key(name)) in named:
            raise InputError(f"{key} is given twice, under two of its names.")
        checked(key, value)
        named[key] = value
    return named


def _stage_labels(lesson: Lesson) -> set[str]:
    """The stages of the deepest network that a student can have in this lesson."""
    is_reshaped = any("hidden" in step.show_me.settings for step in lesson.steps if step.show_me)
    is_fixed = "hidden" in lesson.fixed and not is_reshaped
    hidden = checked("hidden", lesson.experiment.get("hidden")) if is_fixed else None
    layers = MAX_LAYERS if hidden is None else len(hidden)
    return {stage.label for stage in layer_stages([1] * (layers + 2))}
