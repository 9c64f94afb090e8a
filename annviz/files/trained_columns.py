"""A table as a trained network must take it, whether the network is a run's or comes from an ONNX file."""

from collections.abc import Collection
from dataclasses import replace

from annviz.data.kinds import column_kinds, find
from annviz.data.table import Problem, Table, quoted
from annviz.experiment.changes import changed
from annviz.experiment.settings import COLUMN_LISTS, Settings
from annviz.experiment.source import load_problem


def generated_table(settings: Settings) -> Table:
    """Makes the table of a generated data set."""
    problem = load_problem(changed(settings, dict.fromkeys(("task", *COLUMN_LISTS))), None)
    targets = tuple(column.name for column in problem.targets)
    return Table(problem.name, problem.features + problem.targets, target=targets)


def using_only(
    settings: Settings, table: Table, numbers: Collection[str], categories: Collection[str]
) -> Settings:
    """Sets `ignore`, `numbers` and `categories` so that just those columns are inputs, and of those kinds."""
    kinds = column_kinds(table, settings.target, settings.ignore)
    targets = [
        column.name for column, kind in zip(table.columns, kinds, strict=True) if kind.kind == "target"
    ]
    used = {*numbers, *categories, *targets}
    ignore = tuple(column.name for column in table.columns if column.name not in used)
    lists: dict[str, list[str]] = {"numbers": [], "categories": []}
    for key, names in lists.items():
        names += [each.name for each in find(table, getattr(settings, key), key) if each.name in targets]
    kinds = column_kinds(table, settings.target, ignore, missing=settings.missing, group=settings.group)
    for column, kind in zip(table.columns, kinds, strict=True):
        if column.name in numbers and kind.kind != "number":
            lists["numbers"].append(column.name)
        elif column.name in categories and kind.kind != "category":
            lists["categories"].append(column.name)
    return changed(settings, {"ignore": ignore, **lists})


def problem_as_trained(settings: Settings, table: Table) -> Problem:
    """Loads the problem, but keeps the inputs that only look like codes for missing, as `predict` does."""
    problem = load_problem(settings, table)
    if settings.missing is not None:
        return problem
    originals = {column.name: column for column in table.columns}
    features, notes = [], list(problem.notes)
    for column in problem.features:
        original = originals[column.name]
        if column.missing == original.missing or original.levels is not None:
            features.append(column)
            continue
        features.append(replace(original, values=original.values[problem.rows]))
        if codes := [f"{code:g}" for code in column.missing if code in original.values]:
            notes = [note for note in notes if note in original.notes or note not in column.notes]
            notes.append(
                f"In '{column.name}', {quoted(codes)} looks like a code for missing, but the trained network "
                "takes it as a value. If it means that there is none, set missing."
            )
    return replace(problem, features=tuple(features), notes=tuple(notes))
