"""What trained weights bring with them to a new run: their encoding, and the rows that they have learnt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annviz.data.dataset import Part, encode
from annviz.data.encoding import Category, ClassCode, InputCode, Number, ValueCode
from annviz.data.split import Rows
from annviz.data.table import Column, Problem, folded, quoted
from annviz.errors import InputError

COPIES_NOTE = "Copies of rows that the run was trained on are never test rows"


@dataclass(frozen=True, eq=False)
class Inheritance:
    """Weights give the right answers only for rows that are encoded as they were in training."""

    inputs: InputCode
    outputs: ClassCode | ValueCode | None = None  # None fits the targets afresh
    scale: str | None = None  # the scaling that these hold; None keeps their levels but scales afresh
    learnt: Sequence[Part] = ()  # encoded by `inputs` and `outputs`


def aligned(problem: Problem, inherited: Inheritance) -> Problem:
    """Puts a problem's features and classes in the inherited order."""
    by_name = {folded(column.name): column for column in problem.features}
    by_name |= {column.name: column for column in problem.features}
    features = []
    for code in inherited.inputs.features:
        column = by_name.get(code.name) or by_name.get(folded(code.name))
        if column is None or isinstance(code, Number) != (column.levels is None):
            raise _misfit(problem, f"the column '{code.name}'")
        if isinstance(code, Category):
            column = replace(column, levels=_respelt(column.levels or (), code.levels))
        features.append(replace(column, name=code.name))
    problem = replace(problem, features=tuple(features))
    if not isinstance(inherited.outputs, ClassCode):
        return problem

    classes = inherited.outputs.classes
    labels = _respelt(problem.classes or (), classes)
    if not labels or not set(labels) <= set(classes):
        raise _misfit(problem, f"the classes {quoted(classes)}")
    target = with_classes(problem.targets[0], classes, [classes.index(label) for label in labels])
    return replace(problem, targets=(target,))


def with_classes(column: Column, classes: Sequence[str], positions: Sequence[int]) -> Column:
    """Recodes a column of labels. `positions` says where each of its levels is among the classes."""
    codes = np.array([*positions, -1])[column.values]  # code −1 reads the last
    return replace(column, values=codes, levels=tuple(classes))


def find_copies(problem: Problem, inherited: Inheritance) -> Rows:
    """Finds the rows that have the inputs and targets of a row that the weights have learnt."""
    if inherited.outputs is None or not any(len(part) for part in inherited.learnt):
        return np.arange(0)
    learnt = {row for part in inherited.learnt for row in _as_bytes(part)}
    with np.errstate(over="ignore"):
        whole = encode(problem, inherited.inputs, inherited.outputs, np.arange(len(problem.rows)), np.float64)
    return np.flatnonzero([row in learnt for row in _as_bytes(whole)])


def noting_copies(problem: Problem, copies: Rows) -> Problem:
    """Brings the problem's note on copied rows up to date."""
    notes = [note for note in problem.notes if not note.startswith(COPIES_NOTE)]
    if len(copies):
        notes.append(f"{COPIES_NOTE}: {len(copies):,} of the {len(problem.rows):,} in {problem.name}.")
    return replace(problem, notes=tuple(notes))


def _as_bytes(part: Part) -> list[bytes]:
    # float32 overlooks a last digit that was lost in a text file, and adding 0 turns −0 into 0.
    with np.errstate(over="ignore"):
        rows = np.hstack([part.x, part.y], dtype=np.float32) + np.float32(0)
    return [row.tobytes() for row in rows]


def _respelt(levels: Sequence[str], known: Sequence[str]) -> tuple[str, ...]:
    spellings = {folded(level): level for level in known}
    return tuple(level if level in known else spellings.get(folded(level), level) for level in levels)


def _misfit(problem: Problem, needed: str) -> InputError:
    return InputError(
        f"Read in this way, {problem.name} does not fit the starting weights, which need {needed}. "
        "To start from new weights, set init."
    )
