"""The JSON part of a saved run, field by field."""

from typing import Any

from msgspec import Struct

from annviz.data.encoding import Category, ClassCode, Number
from annviz.run.design import Design
from annviz.run.learner import Progress

FORMAT, VERSION = "annviz-run", 1


class Heading(Struct):
    format: str
    version: int


class SavedColumn(Struct):
    name: str
    levels: tuple[str, ...] | None
    number: Number | None = None  # its encoding, by its kind
    category: Category | None = None


class SavedData(Struct):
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


class SavedEdit(Struct):
    update: int
    settings: dict[str, Any] | None  # those that it changed
    parameter: tuple[int, float] | None
    carries_on: bool
    overrules: bool


class SavedState(Struct):
    progress: Progress
    edits_made: int
    rule_steps: int


class Manifest(Heading):
    settings: dict[str, Any]
    design: Design
    data: SavedData
    edits: list[SavedEdit]
    states: list[SavedState]  # some earlier ones, and last the present
    seconds: float
    furthest: int
    diverged: bool
    best_update: int | None
