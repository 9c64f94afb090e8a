import numpy as np
import pytest

from annviz.data.builtin.real import REAL, load_real
from annviz.data.selection import select
from annviz.errors import InputError
from annviz_resources import resource

# Rows, inputs, classes, and the first input's first value.
EXPECTED = {
    "iris": (150, 4, ("setosa", "versicolor", "virginica"), 5.1),
    "penguins": (344, 7, ("Adelie", "Chinstrap", "Gentoo"), 2),
    "wine": (178, 13, ("cultivar 1", "cultivar 2", "cultivar 3"), 14.23),
    "breast-cancer": (569, 30, ("benign", "malignant"), 17.99),
    "digits": (1797, 64, tuple("0123456789"), 0),
    "auto-mpg": (392, 7, None, 8),
}


def test_the_menu_order():
    assert list(REAL) == list(EXPECTED)


@pytest.mark.parametrize("name", REAL)
def test_each_set_is_whole_and_credited(name):
    problem = select(load_real(name))
    found = len(problem.rows), len(problem.features), problem.classes, problem.features[0].values[0]
    assert found == EXPECTED[name]
    assert problem.image_side == (8 if name == "digits" else None)
    assert REAL[name].credit.split("doi:")[1] in resource("data", "README.md").read_text("utf-8")


def test_penguins_keep_their_missing_cells():
    columns = load_real("penguins").columns
    assert sum((c.values < 0 if c.levels else np.isnan(c.values)).sum() for c in columns) == 19


def test_origins_are_words():
    origin = select(load_real("auto-mpg")).features[-1]
    assert (origin.levels, np.bincount(origin.values).tolist()) == (("Europe", "Japan", "USA"), [68, 79, 245])


def test_a_misspelt_name():
    with pytest.raises(InputError, match="Did you mean 'iris'"):
        load_real("irsi")
