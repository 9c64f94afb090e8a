"""The JSON part of a saved run, field by field."""

from typing import Any

from msgspec import Struct

from annviz.data.encoding import Category, ClassCode, Number
from annviz.data.table import OwnTest
from annviz.experiment.design import Design
from annviz.training.learner import Progress

FORMAT, VERSION = "annviz-run", 2
PARTS = ("train", "test", "validation")


class Heading(Struct):
    format: str
    version: int


class SavedColumn(Struct):
    name: str
    levels: tuple[str, ...] | None
    number: Number | None = None  # its encoding, by its kind
    category: Category | None = None


class SavedData(Struct):
    """All of a run's data but its arrays: the columns, their encoding, and the notes."""

    name: str
    features: list[SavedColumn]
    targets: list[SavedColumn]
    extras: tuple[str, ...]
    classes: ClassCode | None
    scale: str
    dropped: int
    notes: tuple[str, ...]
    image_side: int | None
    columns: tuple[str, ...]
    has_groups: bool
    has_copies: bool  # rows that the starting weights had learnt already
    is_log: bool = False  # the targets' encoding is of their logarithms
    test: OwnTest | None = None


class SavedEdit(Struct):
    """One change made in the course of a run."""

    update: int
    settings: dict[str, Any] | None  # those whose value in effect it changed
    automatic: list[str]  # the keys that are on auto from here on
    parameter: tuple[int, float] | None
    carries_on: bool
    overrules: bool


class SavedState(Struct):
    progress: Progress
    edits_made: int
    rule_steps: int


class SavedRun(Struct):
    """One run. Its weights, rows and history are arrays beside the manifest."""

    settings: dict[str, Any]  # at the start, with what auto came to
    automatic: list[str]  # the keys that were on auto
    design: Design
    data: SavedData
    edits: list[SavedEdit]
    states: list[SavedState]  # some earlier ones, and last the present
    seconds: float
    furthest: int
    diverged: bool
    best_update: int | None


class SavedPin(Struct):
    number: int
    name: str
    is_chosen: bool
    varied: dict[str, Any]
    runs: list[SavedRun]  # one for each seed


class Manifest(SavedRun):
    """The run that was on show, and the runs pinned beside it."""

    format: str
    version: int
    pins: list[SavedPin]
    shared: dict[str, str]  # arrays that are stored once, under the name of the first that was equal
