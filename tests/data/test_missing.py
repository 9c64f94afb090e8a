import numpy as np
import pandas as pd
import pytest

import annviz
from annviz.data.readers.frames import table_from_memory
from annviz.data.selection import select
from tests.helpers import start

RNG = np.random.default_rng(0)
ROWS = 200
NOISE = RNG.normal(size=ROWS)
AGES = RNG.integers(18, 80, ROWS)
GAINS = np.where(RNG.random(ROWS) < 0.8, 0, RNG.integers(100, 15_000, ROWS))


def coded(values, *codes, rows=8):
    values = np.array(values, float)
    for index, code in enumerate(codes):
        values[index * rows : (index + 1) * rows] = code
    return values


def chosen(missing=None, **columns):
    return select(table_from_memory(pd.DataFrame({"y": NOISE} | columns)), missing=missing)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (NOISE, [-200]),
        (NOISE * 10, [-99]),
        (NOISE, [-9999, -999]),
        (NOISE, [-999.9]),
        (GAINS, [-999]),
        (AGES, [999]),
        (AGES, [998, 999]),
        (AGES, [-9999, 9999]),
        (AGES % 5, [99]),
        (AGES % 2, [-9]),
    ],
)
def test_a_recurring_code_far_outside_is_missing(values, codes):
    problem = chosen(x=coded(values, *codes))
    assert sorted(problem.features[0].missing) == codes
    assert np.flatnonzero(np.isnan(problem.features[0].values)).tolist() == list(range(8 * len(codes)))
    assert "is read as missing" in problem.notes[0]


def test_a_code_in_float32():
    assert np.isnan(chosen(x=coded(NOISE, -999.9).astype(np.float32)).features[0].values).sum() == 8


@pytest.mark.parametrize(
    ("values", "is_told"),
    [
        (coded(GAINS, 99999), True),
        (coded(NOISE, -999, rows=1), True),
        (coded(AGES, -1), True),
        (coded(AGES, 999, rows=190), True),
        (coded(NOISE * 15, -100), True),
        (coded(NOISE * 100 + 20, -200), False),
        (coded(AGES + 19, 99), False),
        (AGES % 3 - 1, False),
        (AGES % 2 * 999, False),
    ],
)
def test_what_could_be_a_value_stays_one(values, is_told):
    problem = chosen(x=values)
    assert (problem.features[0].values.tolist(), problem.features[0].missing) == (values.tolist(), ())
    assert any("kept as a value" in note for note in problem.notes) == is_told


def test_a_code_that_one_column_shows_holds_for_the_others():
    problem = chosen(a=coded(NOISE, -200), wide=coded(GAINS, -200, rows=1), whole=AGES, signed=NOISE * 300)
    assert [column.missing for column in problem.features] == [(-200,), (-200,), (-200,), ()]


def test_rows_whose_target_is_a_code_are_dropped():
    assert chosen(x=AGES, y=coded(NOISE, -200)).dropped == 8
    assert chosen(x=NOISE, y=coded(AGES % 2, -999)).classes == ("0", "1")
    assert chosen(x=NOISE, y=coded(AGES % 2, 99)).classes == ("0", "1", "99")


def test_a_pixel_is_never_a_code():
    pixels = RNG.integers(0, 256, (ROWS, 64))
    pixels[:, 0] = coded(AGES % 2, 99)
    problem = select(table_from_memory((pixels, AGES % 2)))
    assert (problem.image_side, problem.notes) == (8, ())


def test_the_setting_adds_values_or_turns_the_search_off():
    x = coded(NOISE, -200, 0)
    assert not np.isnan(chosen(missing=(), x=x).features[0].values).any()
    assert np.isnan(chosen(missing=("0",), x=x).features[0].values).sum() == 16


def test_given_words_leave_numbers_and_hold_for_new_rows(tmp_path):
    rows = [
        f"{'n.d.' if i % 5 == 0 else f'{i},5'};{['a', 'b', 'b', 'N.D.'][i % 4]};{i % 2}" for i in range(40)
    ]
    (tmp_path / "rows.csv").write_text("\n".join(["x;kind;y", *rows]))
    inputs = start(tmp_path / "rows.csv", missing="n.d.").setup.dataset.inputs
    assert (inputs.names, inputs.features[0].fill) == (
        ["x", "kind = a", "kind = b"],
        pytest.approx(20.5, abs=2),
    )
    run = annviz.train(tmp_path / "rows.csv", missing="n.d.", epochs=1)
    (tmp_path / "new.csv").write_text("x,kind,id\nn.d.,n.d.,1\n,,2\n")
    with pytest.warns(UserWarning, match="is missing in 2 rows"):
        first, second = run.probabilities(tmp_path / "new.csv")
    assert first.tolist() == second.tolist()


@pytest.mark.parametrize("scale", ["standard", "minmax", "none"])
def test_new_rows_treat_the_code_as_missing_after_saving(tmp_path, scale):
    annviz.train((coded(NOISE, -200), NOISE), scale=scale, epochs=1).save(tmp_path / "run.annviz")
    with pytest.warns(UserWarning, match="is missing in 2 rows"):
        code, gap = annviz.load(tmp_path / "run.annviz").predict([[-200], [np.nan]])
    assert code == gap
