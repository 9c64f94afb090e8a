import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annviz.data.split import can_be_spared, split
from annviz.data.table import Column, Problem
from annviz.errors import InputError
from tests.helpers import start


def visits(name="subject_id", subjects=32, spell=int):
    who = np.repeat(np.arange(subjects), 6)
    a, b = np.random.default_rng(0).normal(size=(2, len(who)))
    return pd.DataFrame({name: [spell(each) for each in who], "a": a, "b": b, "y": who % 2})


def measured(rows, columns=4):
    values = np.random.default_rng(0).normal(size=(rows, columns)).round(1)
    return pd.DataFrame(values).add_prefix("x").assign(y=np.arange(rows) % 2)


def crossings(frame, keys, **settings):
    """How many values of the keys are in more than one part of the split."""
    dataset = start(frame, **settings).setup.dataset
    parts = (dataset.train, dataset.test, dataset.validation)
    assert len(dataset.test)
    return pd.concat(frame.iloc[part.rows][keys].drop_duplicates() for part in parts).duplicated().sum()


@pytest.mark.parametrize(
    ("name", "subjects", "spell"),
    [
        ("subject_id", 32, int),
        ("subject#", 12, int),
        ("Subject", 12, "S{}".format),
        ("PatientID", 12, "P-{}".format),
        ("speaker", 12, lambda each: "abcdefghijkl"[each] * 3),
        ("lesion_id", 32, int),
    ],
)
def test_a_subject_stays_on_one_side_and_is_no_input(name, subjects, spell):
    frame = visits(name, subjects, spell)
    assert crossings(frame, [name], patience=2) == 0
    setup = start(frame).setup
    assert setup.dataset.inputs.names == ["a", "b"]
    assert len(setup.dataset.test) == len(frame) / 4
    assert f"same '{name}' ({subjects} groups)" in setup.notes[0]


def test_classes_and_target_ranges_keep_their_shares():
    frame = visits()
    assert start(frame).setup.dataset.test.y.mean() == 0.5
    frame["y"] = frame.subject_id + 0.5
    for seed in range(5):
        assert frame.y[start(frame, seed=seed).setup.dataset.test.rows].mean() == pytest.approx(16, abs=1.5)


@pytest.mark.parametrize(
    ("name", "spell"),
    [("subject", lambda each: "abcdefgh"[each % 8]), ("student", lambda each: each % 3), ("site_id", int)],
)
def test_kinds_of_things_are_inputs(name, spell):
    problem = start(visits(name, 12, spell)).setup.dataset.problem
    assert (problem.groups, problem.features[0].name) == (None, name)


def test_the_setting_names_a_column_or_none():
    assert crossings(visits("farm"), ["farm"], group=0) == 0
    assert crossings(visits(), ["subject_id"], ignore=["subject_id"]) == 0
    assert crossings(visits(), ["subject_id"], group="none") > 0
    assert start(visits(), categories=["subject_id"]).setup.dataset.problem.groups is None
    with pytest.raises(InputError, match="Did you mean 'farm'"):
        start(visits("farm"), group="frm")
    with pytest.raises(InputError, match="both the group and in target"):
        start(visits(), group="y")


def test_too_few_groups_are_never_passed_over():
    assert "does not tell how the network does on a new one" in start(visits(subjects=2)).setup.notes[0]
    with pytest.raises(InputError, match="2 groups, too few to hold one back for testing"):
        start(visits(subjects=2), group="subject_id")
    with pytest.raises(InputError, match="too few to hold one back for patience"):
        start(visits(subjects=3), group="subject_id", patience=2)
    assert len(start(visits(subjects=2), group="subject_id", test_share=0).setup.dataset.train) == 12


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 3)), min_size=10), st.floats(0.1, 0.9))
def test_any_groups_stay_whole_and_every_class_trains(pairs, share):
    groups, labels = np.array(pairs).T
    groups = np.unique(groups, return_inverse=True)[1]
    problem = Problem("", (), (Column("y", labels, tuple("abcd")),), np.arange(len(pairs)), groups=groups)
    if not can_be_spared(groups, labels).any():
        with pytest.raises(InputError, match="too few"):
            split(problem, share, np.random.default_rng(0))
        return
    train, test = split(problem, share, np.random.default_rng(0))
    assert len(test)
    assert set(groups[train]).isdisjoint(groups[test])
    assert set(labels[train]) == set(labels)


@pytest.mark.parametrize(
    "frame",
    [
        pd.concat([measured(60)] * 4),
        pd.concat([measured(60, 2)] * 3),
        pd.concat([measured(200), measured(200)[:10]]),
        pd.concat([measured(40, 100)] * 2),
        pd.concat([pd.DataFrame({"x": np.arange(40) / 7, "y": np.arange(40) ** 0.5})] * 3),
    ],
)
def test_copies_stay_on_one_side(frame):
    assert crossings(frame, list(frame), patience=2) == 0
    assert "are copies" in start(frame).setup.notes[0]
    assert len(start(frame).setup.dataset.test) == pytest.approx(len(frame) / 4, abs=2)


def test_copies_under_other_identifiers_join_their_subjects():
    frame = visits()
    frame = pd.concat([frame, frame[:60].assign(subject_id=frame.subject_id[:60] + 100)])
    assert crossings(frame, ["a", "b"]) == crossings(frame, ["subject_id"]) == 0


@pytest.mark.parametrize(("columns", "values", "as_dummies"), [(2, 2, 0), (6, 2, 0), (3, 5, 0), (3, 4, 1)])
def test_rows_that_repeat_by_nature_are_split_as_usual(columns, values, as_dummies):
    cells = pd.DataFrame(np.random.default_rng(0).integers(0, values, (200, columns))).add_prefix("x")
    frame = pd.get_dummies(cells.astype(str), dtype=int) if as_dummies else cells
    assert start(frame.assign(y=cells.sum(axis=1) % 2)).setup.dataset.problem.groups is None


@pytest.mark.parametrize("name", ["iris", "penguins", "wine", "breast-cancer", "digits", "auto-mpg"])
def test_built_in_sets_have_no_groups_or_codes(name):
    problem = start(name).setup.dataset.problem
    assert problem.groups is None
    assert not any(column.missing for column in problem.features)


def test_a_tiny_table_trains_on_every_row():
    xor = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    setup = start(xor).setup
    assert (len(setup.dataset.train), len(setup.dataset.test)) == (4, 0)
    assert "only 4 rows" in setup.notes[0]
    assert len(start(measured(10)).setup.dataset.test) == 2
    with pytest.raises(InputError, match="4 training rows are too few"):
        start(xor, patience=2)
