"""What each column is used as: by the user's settings, or else by screening. There is no pandas here."""

import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from annviz.data.groups import find_subject
from annviz.data.missing import MissingValues, has_outlier, table_without_given, without_found_codes
from annviz.data.numerals import number
from annviz.data.screening import present, screen
from annviz.data.table import MAX_CLASSES, USUAL_TARGETS, Column, Table, folded, quoted
from annviz.errors import InputError, nearest

FEW_CLASSES = 20

Keys = tuple[str | int, ...]


class ColumnKind(NamedTuple):
    """What a column is used as."""

    kind: Literal["number", "category", "ignored", "target", "group"]
    reason: str = ""  # why the column is left out, or its fault


@dataclass(frozen=True, eq=False)
class ColumnRoles:
    """The columns that are not in `ignore`, as the kinds asked for, in the rows that have a target."""

    targets: list[Column]
    inputs: list[Column]
    rows: NDArray[np.intp]
    left_out: dict[str, str]  # the reason for each input that screening rejects
    numbers: set[str]  # the names that the user declared as each kind
    categories: set[str]
    image_side: int | None
    group: Column | None  # whose rows stay on one side of the split


def column_kinds(
    table: Table,
    target: Keys = (),
    ignore: Keys = (),
    numbers: Keys = (),
    categories: Keys = (),
    missing: MissingValues | None = None,
    group: str | int | None = None,
) -> list[ColumnKind]:
    """What `select` would make of each column. Faults are told, not raised, and the target may be lacking."""
    choice = choose(table, target, ignore, numbers, categories, missing, group)
    kinds = {column.name: ColumnKind("target", column.fault or "") for column in choice.targets}
    if choice.group:
        kinds[choice.group.name] = ColumnKind("group", "Its rows stay on one side of the split.")
    for column in choice.inputs:
        if column.fault:  # nearly always numbers that some cells spoil
            is_category = column.name in choice.categories
            kinds[column.name] = ColumnKind("category" if is_category else "number", column.fault)
        elif column.name in choice.left_out:
            kinds[column.name] = ColumnKind("ignored", choice.left_out[column.name])
        else:
            kinds[column.name] = ColumnKind("number" if column.levels is None else "category")
    return [kinds.get(column.name, ColumnKind("ignored")) for column in table.columns]


def suggest_target(table: Table) -> str:
    """The name of the likeliest target: the usual one, or else the last usable column or classes in the first."""
    if usual := _default_targets(table, set()):
        return usual[0].name
    pairs = zip(table.columns, column_kinds(table), strict=True)
    usable = [column for column, kind in pairs if not kind.reason] or list(table.columns)
    first, last = usable[0], usable[-1]
    values = last.values[present(last)]
    is_measured = last.levels is None and len(np.unique(values)) > FEW_CLASSES
    # Words beside other words are as likely to be an input.
    only_first_has_words = [column for column in usable if column.levels] == [first]
    is_date_part = folded(last.name) in ("year", "month", "day")
    if (is_measured and only_first_has_words) or (is_date_part and first.levels):
        return first.name
    return last.name


def choose(
    table: Table,
    target: Keys,
    ignore: Keys,
    numbers: Keys,
    categories: Keys,
    missing: MissingValues | None,
    group: str | int | None,
) -> ColumnRoles:
    """Sort the columns into targets, inputs and the group, and keep the rows that have a target."""
    table = table_without_given(table, missing)
    ignored = set(find(table, ignore, "ignore"))
    targets = find(table, target, "target") or _default_targets(table, ignored)
    numeric, worded = find(table, numbers, "numbers"), find(table, categories, "categories")
    if both := [column.name for column in numeric if column in worded]:
        raise InputError(f"{quoted(both)} cannot be both in numbers and in categories.")
    subject = _group_column(table, group, {"target": targets, "numbers": numeric, "categories": worded})
    declared = {c: _as_numbers(c) for c in numeric} | {c: as_categories(c) for c in worded}
    declared_names = {column.name for column in declared}
    no_inputs = {*targets, *ignored, subject}
    inputs = [declared.get(column, column) for column in table.columns if column not in no_inputs]
    targets = [declared.get(column, column) for column in targets]
    from_file = table.lines is not None

    if missing != ():
        targets, inputs = _without_codes(targets, inputs, from_file, declared_names)

    has_target = np.ones(len(table.columns[0].values), dtype=bool)
    for column in targets:
        has_target &= present(column)
    rows = np.flatnonzero(has_target)
    if 0 < len(rows) < len(has_target):
        targets = [_take(column, rows) for column in targets]
        inputs = [_take(column, rows) for column in inputs]
        subject = _take(subject, rows) if subject else None
    left_out, side = screen(inputs, from_file, declared_names)
    numeric_names, worded_names = {c.name for c in numeric}, {c.name for c in worded}
    return ColumnRoles(targets, inputs, rows, left_out, numeric_names, worded_names, side, subject)


def _without_codes(
    targets: list[Column], inputs: list[Column], from_file: bool, declared: set[str]
) -> tuple[list[Column], list[Column]]:
    """The targets and the inputs, with any codes such as -999 that they show made missing."""
    if not any(map(has_outlier, targets + inputs)):
        return targets, inputs
    _, image_side = screen(inputs, from_file, declared)
    if image_side is not None:  # a pixel of 99 is just grey
        return without_found_codes(targets, targets), inputs
    searched = without_found_codes(targets + inputs, targets)
    return searched[: len(targets)], searched[len(targets) :]


def is_ungrouped(group: str | int | None) -> bool:
    """Whether the setting `group` asks for a split row by row."""
    return isinstance(group, str) and folded(group) == "none"


def _group_column(table: Table, group: str | int | None, uses: dict[str, list[Column]]) -> Column | None:
    """The column that `group` names or, on auto, one that identifies subjects and has no other use."""
    if is_ungrouped(group):
        return None
    if group is None:
        used = {column for columns in uses.values() for column in columns}
        free = [column for column in table.columns if column not in used]
        return find_subject(free) if len(free) > 1 else None  # a lone input is what the user means
    column = find(table, (group,), "group")[0]
    for setting, columns in uses.items():
        if column in columns:
            raise InputError(f"'{column.name}' cannot be both the group and in {setting}.")
    return column


def as_categories(column: Column) -> Column:
    """A column with a level for each of its values, which numbers name as they are written."""
    if column.levels is None:
        known = present(column)
        values, codes = np.unique(column.values[known], return_inverse=True)
        count = len(values)
    else:
        count = len(column.levels)
    if count > MAX_CLASSES:
        fault = (
            f"'{column.name}' has {count:,} different values, and the limit is {MAX_CLASSES:,} classes or "
            "categories. Leave it out with ignore or, if it holds numbers, use it as numbers."
        )
        return replace(column, fault=fault)
    if column.levels is not None:
        return replace(column, fault=None)  # stray words do not spoil categories
    positions = np.full(len(known), -1)
    positions[known] = codes
    levels = tuple(map(column.spelt, values.tolist()))
    return replace(column, values=positions, levels=levels)


def _as_numbers(column: Column) -> Column:
    """A column with the numbers that its levels spell, or with a fault if some are words."""
    if column.levels is None or column.fault:
        return column
    values = [number(level, ".") for level in column.levels]
    if words := [level for level, value in zip(column.levels, values, strict=True) if value is None]:
        fault = (
            f"Column '{column.name}' is in numbers, but holds words: {quoted(words, most=3)}. "
            "Correct those cells, or take the column out of numbers."
        )
        return replace(column, fault=fault)
    return Column(column.name, np.array([*values, np.nan])[column.values])  # code −1 reads the last


def find(table: Table, keys: Keys, setting: str) -> list[Column]:
    """Columns by name, in any case, or by position."""
    by_name = {folded(column.name): column for column in table.columns} if keys else {}
    by_name |= {column.name: column for column in table.columns}
    found: list[Column] = []
    while keys:
        column, used = _named_by_first(keys, by_name)
        found.append(column or _at_position(table, str(keys[0]), setting))
        keys = keys[used:]
    return list(dict.fromkeys(found))


def _named_by_first(keys: Keys, by_name: dict[str, Column]) -> tuple[Column | None, int]:
    """The column that the first keys name, if any, and how many keys that takes.

    The command line splits on commas, so a name that has some arrives in parts.
    """
    for parts in range(min(len(keys), 10), 0, -1):
        name = ",".join(map(str, keys[:parts]))
        column = by_name.get(name) or by_name.get(folded(name))
        if column and all(isinstance(key, str) for key in keys[:parts]):
            return column, parts
    return None, 1


def _at_position(table: Table, key: str, setting: str) -> Column:
    """The column at a position. A key that is no position is refused as an unknown name."""
    count = len(table.columns)
    if not re.fullmatch(r"-?\d{1,18}", key.strip()):
        hint = nearest(key, (column.name for column in table.columns))
        if len(table.sheets) > 1:
            hint += f" Its sheets are {quoted(table.sheets)}: set sheet for another."
        raise InputError(f"{table.name} has no column '{key}' for {setting}. {hint}")
    if not -count <= int(key) < count:
        raise InputError(f"{table.name} has no column {key} for {setting}: positions are 0 to {count - 1}.")
    return table.columns[int(key)]


def _default_targets(table: Table, ignored: set[Column]) -> list[Column]:
    """The targets that the source names, or else the first column with a target's usual name."""
    if table.target:
        return find(table, table.target, "target")
    by_name = {folded(column.name): column for column in reversed(table.columns) if column not in ignored}
    return [by_name[name] for name in USUAL_TARGETS if name in by_name][:1]


def _take(column: Column, rows: NDArray[np.intp]) -> Column:
    """Some rows of a column, with only the levels that they use."""
    values = column.values[rows]
    if column.levels is None:
        return replace(column, values=values)
    used = np.unique(values[values >= 0])
    codes = np.where(values < 0, -1, np.searchsorted(used, values))
    return replace(column, values=codes, levels=tuple(column.levels[level] for level in used))
