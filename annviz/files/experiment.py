"""Experiment files, which are settings as TOML, and lessons, which are built round one."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from annviz.errors import InputError, nearest
from annviz.run.changes import changed, checked, known_key
from annviz.run.findings import KINDS
from annviz.run.lesson import Lesson
from annviz.run.settings import DEFAULTS, Settings
from annviz.run.setup import prepare
from annviz.run.source import BUILT_IN
from annviz.run.stages import layer_stages
from annviz.run.trainer import Trainer
from annviz_resources import resource

MOST_BYTES = 64 * 2**20


def open_experiment(path: Path, changes: Mapping[str, Any]) -> Trainer:
    """The run that a file describes, with the changes on top."""
    return Trainer(prepare(changed(read_experiment(path), changes)))


def read_experiment(path: Path) -> Settings:
    """Of a lesson, the experiment that it starts with."""
    with _reading(path) as values:
        return changed(
            DEFAULTS, _lesson(values, path).experiment if "steps" in values else _beside(values, path)
        )


def read_lesson(path: Path) -> Lesson | None:
    """None for a plain experiment."""
    with _reading(path) as values:
        return _lesson(values, path) if "steps" in values else None


def shipped_lessons() -> list[Path]:
    return sorted(resource("lessons").glob("*.toml"))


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
    """With paths that start from the file's folder."""
    for key in ("data", "labels"):
        if isinstance(name := values.get(key), str) and name and name not in BUILT_IN:
            beside = path.parent / Path(name).expanduser()
            if key == "labels" or beside.suffix or beside.exists():  # anything else is a misspelt name
                values = values | {key: str(beside)}
    return values


def _lesson(values: dict[str, Any], path: Path) -> Lesson:
    """A slip is reported on opening, and not when a class reaches that step."""
    lesson = msgspec.convert(values, Lesson)
    for key in (*(lesson.show or ()), *lesson.lock):
        known_key(key)
    is_reshaped = any("hidden" in step.show_me.settings for step in lesson.steps if step.show_me)
    is_fixed = "hidden" in lesson.fixed and not is_reshaped
    hidden = checked("hidden", lesson.experiment.get("hidden")) if is_fixed else None
    stages = {stage.label for stage in layer_stages([1] * (66 if hidden is None else len(hidden) + 2))}
    for step in lesson.steps:
        for part in (each for each in (step.goal, step.show_me) if each):
            for settings in (part.settings, *getattr(part, "ranking", ())):
                for key, value in settings.items():
                    checked(key, value)
            if part.stage and part.stage not in stages:
                raise InputError(f"There is no stage '{part.stage}'. {nearest(part.stage, stages)}")
        if step.goal and step.goal.finding and step.goal.finding not in KINDS:
            raise InputError(
                f"There is no finding '{step.goal.finding}'. {nearest(step.goal.finding, KINDS)}"
            )
    return msgspec.structs.replace(lesson, experiment=_beside(lesson.experiment, path))
