import subprocess
import sys

import numpy as np
import pytest

from annviz.data.kinds import column_kinds, suggest_target
from annviz.data.selection import select
from annviz.data.table import Column, NoTargetError, Table
from annviz.errors import InputError

ROWS = 30
MEASURED = np.random.default_rng(0).normal(size=ROWS)
LABELS = np.arange(ROWS) % 2


def table(columns, **fields):
    def column(name, values):
        if not isinstance(values[0], str):
            return Column(name, np.array(values, dtype=float))
        levels, codes = np.unique(values, return_inverse=True)
        return Column(name, codes, tuple(levels.tolist()))

    return Table("t", tuple(column(*item) for item in columns.items()), **fields)


def names(columns):
    return [column.name for column in columns]


WIDE = table({"a": [1, 2], "3": [3, 5], "Mass, kg": [0.5, 1.5], "Label": [0, 1], "y": [2.5, 3.5]})


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ((), ["Label"]),
        (("a",), ["a"]),
        ((3,), ["Label"]),
        (("3",), ["3"]),
        (("2",), ["Mass, kg"]),
        ((-1,), ["y"]),
        (("label",), ["Label"]),
        (("Mass", "kg", "y"), ["Mass, kg", "y"]),
    ],
)
def test_targets_by_name_or_position(target, expected):
    problem = select(WIDE, target)
    assert names(problem.targets) == expected
    assert names(problem.features) == [name for name in names(WIDE.columns) if name not in expected]


def test_the_source_may_name_the_target():
    assert names(select(table({"a": [1, 2], "y": [3, 4]}, target=("a",))).targets) == ["a"]


def test_without_a_target_the_columns_are_listed():
    with pytest.raises(NoTargetError, match="are: a, b") as caught:
        select(table({"a": [1, 2], "b": [3, 4]}))
    assert caught.value.columns == ("a", "b")


@pytest.mark.parametrize(
    ("source", "choice", "message"),
    [
        (WIDE, {"target": ("lable",)}, "Did you mean 'Label'"),
        (WIDE, {"ignore": (9,)}, "for ignore: positions are 0 to 4"),
        (WIDE, {"task": "regresion"}, "Did you mean 'regression'"),
        (WIDE, {"target": ("a",), "ignore": ("a",)}, "both"),
        (WIDE, {"target": ("a", "y"), "task": "classification"}, "one target"),
        (table({"y": [1, 2]}), {}, "only one column.*separator"),
        (table({"x": [1, 2], "y": ["a", "a"]}), {}, "only one class"),
        (table({"x": [1, 2], "y": ["a", "b"]}), {"task": "regression"}, "needs numbers"),
        (table({"x": [1, 2], "y": [np.nan, np.nan]}), {}, "No row has a value"),
        (table({"x": [1, 1], "y": [0, 1]}), {}, "No column is left.*constant"),
        (table({"x": [1, 2], "y": [0.5, -np.inf]}), {}, "'y' has an infinite value in row 1"),
        (table({"x": range(1001), "y": range(1001)}), {"task": "classification"}, "1,000 classes"),
    ],
)
def test_refusals(source, choice, message):
    with pytest.raises(InputError, match=message):
        select(source, **choice)


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [
        ([1, -1, 0, 1], "auto", ("-1", "0", "1")),
        ([4, 2, 2, 2], "auto", ("2", "4")),
        ([10, 9, 2] * 3, "auto", ("2", "9", "10")),
        ([2, 4, 6, 8], "auto", None),
        ([0.5, 1.5] * 2, "auto", None),
        (list(range(40)) * 3, "auto", None),
        ([0, 1, 0, 1], "regression", None),
        ([0.5, 2, 0.5, 2], "classification", ("0.5", "2")),
    ],
)
def test_task(values, task, classes):
    problem = select(table({"x": range(len(values)), "y": values}), task=task)
    assert problem.classes == classes
    held = problem.targets[0].values
    assert ([float(classes[code]) for code in held] if classes else held.tolist()) == values


def test_only_rows_without_a_target_are_dropped():
    problem = select(table({"x": [1, np.nan, 3, 4], "c": list("abcb"), "y": [0.5, 1.5, np.nan, 2.5]}))
    assert (problem.rows.tolist(), problem.dropped) == ([0, 1, 3], 1)
    np.testing.assert_array_equal(problem.features[0].values, [1, np.nan, 4])
    assert (problem.features[1].levels, problem.features[1].values.tolist()) == (("a", "b"), [0, 1, 1])
    assert problem.notes == ("Dropped 1 row with no value for 'y'.",)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("Unnamed: 0", range(ROWS), "a saved row index"),
        ("0", range(1, ROWS + 1), "a saved row index"),
        ("Serial No.", range(ROWS), "a saved row index"),
        ("PassengerId", range(500, 500 + ROWS), "an identifier"),
        ("who", [f"P{row}" for row in range(ROWS)], "names or identifiers"),
        ("remark", [f"it was seen on day {row} again" for row in range(ROWS)], "free text"),
        ("when", ["2024-01-05", "2024-02-06"] * 15, "dates or times"),
        ("date", range(45000, 45000 + ROWS), "dates or times"),
        ("blank", [np.nan] * ROWS, "empty"),
        ("year", [2012] * ROWS, "constant"),
    ],
)
def test_columns_that_are_left_out(name, values, reason):
    columns = {name: values, "a": MEASURED, "b": -MEASURED, "y": LABELS}
    problem = select(table(columns, lines=np.arange(ROWS)))
    assert names(problem.features) == ["a", "b"]
    assert problem.notes == (f"Left out as {reason}: '{name}'.",)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("day", range(1, ROWS + 1)),
        ("0", range(ROWS)),
        ("acid", range(100, 100 + ROWS)),
        ("index", MEASURED),
        ("site_id", LABELS),
        ("month", ["May", "June"] * 15),
    ],
)
def test_measurements_stay(name, values):
    assert name in names(select(table({name: values, "a": MEASURED, "b": -MEASURED, "y": LABELS})).features)


@pytest.mark.parametrize("name", ["x", "index", "0"])
def test_a_lone_input_stays(name):
    problem = select(table({name: range(1, ROWS + 1), "y": MEASURED}, lines=np.arange(ROWS)))
    assert (names(problem.features), problem.notes) == ([name], ())


def square(values):
    return table({"id": range(ROWS), **{f"c{i}": column for i, column in enumerate(values)}, "y": LABELS})


def test_pictures_keep_their_constant_pixels():
    pixels = np.random.default_rng(0).integers(0, 256, (64, ROWS))
    pixels[:8] = 0
    problem = select(square(pixels))
    assert (problem.image_side, len(problem.features)) == (8, 64)


def test_other_square_tables_are_not_pictures():
    rng = np.random.default_rng(0)
    for values in rng.normal(size=(64, ROWS)), rng.integers(1, 6, (64, ROWS)), rng.random((64, ROWS)):
        assert select(square(values)).image_side is None


MIXED = table(
    {
        "id": range(ROWS),
        "size": MEASURED,
        "floor": [1, 10, np.nan] * 10,
        "town": ["a", "b", "c"] * 10,
        "y": LABELS,
    }
)


def test_declared_kinds_overrule_screening():
    problem = select(MIXED, numbers=("ID",), categories=(-3,))
    assert (names(problem.features), problem.notes) == (["id", "size", "floor", "town"], ())
    assert (problem.features[2].levels, problem.features[2].values[:3].tolist()) == (("1", "10"), [0, 1, -1])
    assert select(MIXED, numbers=("y",)).classes is None
    assert len(select(MIXED, ("id",), categories=("id",)).classes) == ROWS


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"numbers": ("town",)}, "'town' is in numbers, but holds words: 'a'"),
        ({"numbers": ("size",), "categories": (1,)}, "both"),
        ({"categories": ("flor",)}, "for categories. Did you mean 'floor'"),
    ],
)
def test_impossible_kinds(choice, message):
    with pytest.raises(InputError, match=message):
        select(MIXED, **choice)


def test_kinds_tell_reasons_and_faults_without_raising():
    assert column_kinds(MIXED, ignore=("floor",)) == [
        ("ignored", "an identifier"),
        ("number", ""),
        ("ignored", ""),
        ("category", ""),
        ("target", ""),
    ]
    spoilt = Table("t", (Column("a", np.array([0, 1]), ("1.5", "2.x"), fault="Spoilt."), WIDE.columns[1]))
    assert column_kinds(spoilt) == [("number", "Spoilt."), ("number", "")]
    assert column_kinds(spoilt, categories=("a",))[0] == ("category", "")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"class": LABELS, "a": MEASURED}, "class"),
        ({"a": MEASURED, "price": -MEASURED, "id": range(ROWS)}, "price"),
        ({"id": range(ROWS), "diagnosis": ["B", "M"] * 15, "a": MEASURED}, "diagnosis"),
        ({"sex": ["f", "m"] * 15, "a": MEASURED, "ill": LABELS}, "ill"),
    ],
)
def test_suggested_targets(columns, expected):
    assert suggest_target(table(columns)) == expected


def test_pandas_is_not_imported():
    code = "import sys, annviz.data.selection, annviz.data.builtin.real; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("spell", [int, lambda flag: str(bool(flag))])
def test_one_hot_targets_are_classes_in_their_own_order(spell):
    flags = {name: [spell(row % 3 == at) for row in range(ROWS)] for at, name in enumerate("cab")}
    problem = select(table({"x": MEASURED, **flags}), ("c", "a", "b"))
    assert (problem.classes, problem.targets[0].values[:4].tolist()) == (("c", "a", "b"), [0, 1, 2, 0])


def test_other_flags_stay_numbers():
    flags = table({"x": MEASURED, "a": LABELS, "b": 1 - LABELS, "c": LABELS})
    assert select(flags, ("a", "b"), task="regression").classes is None
    assert select(flags, ("a", "b", "c")).classes is None
