import numpy as np
import pandas as pd
import pytest

from annviz.data.readers.frames import table_from_memory
from annviz.data.selection import select
from annviz.errors import InputError

X = np.arange(8.0).reshape(4, 2)


def names(columns):
    return [column.name for column in columns]


def test_a_pair_of_arrays():
    table = table_from_memory((X, [0.5, 1.5, 2.5, 3.5]))
    assert (names(table.columns), table.target) == (["0", "1", "y"], ("y",))
    assert [column.values.tolist() for column in table.columns] == [*X.T.tolist(), [0.5, 1.5, 2.5, 3.5]]


def test_several_targets_are_regression():
    problem = select(table_from_memory((X[:, 0], X % 4)))
    assert (names(problem.targets), problem.classes) == (["y0", "y1"], None)


def test_pandas_names_are_kept_and_never_clash():
    inputs = pd.DataFrame(X, columns=["x", "y"])
    assert table_from_memory((inputs, pd.Series(range(4), name="price"))).target == ("price",)
    assert names(select(table_from_memory((inputs, [0, 1, 1, 0]))).features) == ["x", "y"]


@pytest.mark.parametrize(
    ("labels", "classes", "codes"),
    [
        ([True, False, True, False], ("False", "True"), [1, 0, 1, 0]),
        (np.array([b"b", b"a", b"b", b"a"]), ("a", "b"), [1, 0, 1, 0]),
        (["NA", None, "None", "NA"], ("NA", "None"), [0, 1, 0]),
        (["c10", "c2", "c2", "c1"], ("c1", "c2", "c10"), [2, 1, 1, 0]),
        (pd.array([4, None, 2, 4], dtype="Int64"), ("2", "4"), [1, 0, 1]),
        (pd.Categorical([10, 2, 30, 400]), ("2", "10", "30", "400"), [1, 0, 2, 3]),
    ],
)
def test_labels_of_any_type(labels, classes, codes):
    problem = select(table_from_memory((X, labels)))
    assert (problem.classes, problem.targets[0].values.tolist()) == (classes, codes)


def test_lists_mix_numbers_words_and_gaps():
    number, word, _ = table_from_memory(([[1, "a"], [None, "b"], [3, None]], [0, 1, 0])).columns
    np.testing.assert_array_equal(number.values, [1, np.nan, 3])
    assert (word.levels, word.values.tolist()) == (("a", "b"), [0, 1, -1])


def test_a_dataframe_of_many_types():
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2024-01-01", periods=3),
            "wait": pd.to_timedelta([1, 2, 3], unit="min"),
            "text": ["1.5", "?", "2"],
            "label": ["a", "b", "a"],
        }
    )
    wait, text = select(table_from_memory(frame)).features
    assert wait.values.tolist() == [60, 120, 180]
    np.testing.assert_array_equal(text.values, [1.5, np.nan, 2])


def test_pictures_are_flattened_row_by_row():
    pictures = np.random.default_rng(0).integers(0, 256, (6, 8, 8), dtype=np.uint8)
    problem = select(table_from_memory((pictures, [0, 1] * 3)))
    assert problem.image_side == 8
    assert problem.features[10].values.tolist() == pictures[:, 1, 2].tolist()


def test_the_callers_data_is_not_shared():
    frame = pd.DataFrame(X)
    for data, memory in ((X, X[:, 0]), X), (frame, frame.to_numpy()):
        assert not any(np.shares_memory(column.values, memory) for column in table_from_memory(data).columns)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (X, "DataFrame or an"),
        ((X, [0, 1]), "X has 4 rows but y has 2"),
        ((X, None), "y must be an array"),
        (([[1, 2], [3]], [0, 1]), "differ in length"),
        (pd.DataFrame(), "is empty"),
        ((X * 1j, [0, 1, 0, 1]), "complex"),
        ((np.broadcast_to(0.0, (300_000, 1_000)), [0]), "limit of 200,000,000 cells"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        select(table_from_memory(data))
