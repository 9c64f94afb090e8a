import math
from statistics import fmean, stdev
from types import SimpleNamespace

import pytest

from annviz.analysis.comparison import columns, in_order
from annviz.analysis.grid import Axis, Grid, grid_of
from annviz.analysis.held_out import HeldOut
from annviz.analysis.scores import Scores
from annviz.session.measuring import take_snapshot
from annviz.session.session import Session
from tests.helpers import trained


def compared(varied, seeds=1, source="moons", **settings):
    session = Session(trained(source, 0, epochs=1, **settings))
    session.compare(varied, seeds)
    session.train()
    return session


def rows_of(session):
    return take_snapshot(session).pin_summaries


@pytest.mark.parametrize(
    ("key", "values", "is_log", "places"),
    [
        ("step_size", [1, 0.01, 0.1], True, [0, 0.5, 1]),
        ("l2", [0, 0.001, 0.01, 0.1], True, [0, 1 / 3, 2 / 3, 1]),
        ("dropout", [0, 0.2, 0.5], False, [0, 0.4, 1]),
        ("epochs", range(10, 101, 10), False, [i / 9 for i in range(10)]),
        ("seed", [0, 1, 100], False, [0, 0.5, 1]),
        ("step_size", [None, 0.1, 1], False, [0, 0.5, 1]),
        ("use_bias", [True, False], False, [0, 1]),
    ],
)
def test_an_axis_is_logarithmic_where_the_values_call_for_it(key, values, is_log, places):
    axis = Axis.of(key, values)
    assert (axis.is_log, axis.places) == (is_log, pytest.approx(places))


def test_rows_sort_by_their_numbers_and_diverged_ones_come_last():
    rows = rows_of(compared({"hidden": [(16,), (4,), (4, 4)], "step_size": [0.02, 1e6]}, source="plane"))
    hidden, step, score, *_ = columns(rows, 0.1)
    assert [each.title for each in (hidden, step, score)] == ["Hidden layers", "Step size", "Test R²"]
    assert [hidden.text(row) for row in in_order(rows, hidden)][::2] == ["4", "4-4", "16"]
    for is_descending in (False, True):
        ordered = in_order(rows, score, is_descending)
        assert [score.text(row) for row in ordered[3:]] == ["diverged"] * 3
        assert (ordered[0].score > ordered[2].score) == is_descending


def test_the_score_is_the_headline_with_its_spread_over_the_seeds(tmp_path):
    path = tmp_path / "rare.csv"
    path.write_text(
        "x,y\n" + "".join(f"{i * 7 % 31}.5,{'yes' if i % 10 == 0 else 'no'}\n" for i in range(120))
    )
    rows = rows_of(compared({"optimizer": ["plain", "adam"]}, source=str(path)))
    _, step, score, *_ = columns(rows, 0.1)
    assert (score.title, score.text(rows[0])) == ("Test balanced accuracy", "50.0%")
    assert [step.text(row) for row in rows] == ["0.05", "0.003"]

    session = compared({"l2": [0]}, seeds=3)
    alone = [Scores.of(run.fits(whole=True)[1]).headline.value for run in session.pins.compared]
    assert rows_of(session)[0].held_out.text == f"{fmean(alone):.1%} ± {100 * stdev(alone):.1f}"


def test_a_setting_on_which_any_seed_diverged_has_no_mean():
    score = HeldOut("r2", True, (0.9, 0.8), 1, True, (0, 1))
    assert (score.text, math.isnan(score.mean)) == ("1 of 3 diverged", True)
    assert [score.written(value) for value in (0.5, -12.345, -3e7, -1e200)] == [
        "0.500",
        "−12.35",
        "−3e7",
        "−1e200",
    ]


def test_a_named_run_stays_on_the_curve_only_among_its_like():
    session = compared({"step_size": [0.1, 0.2]})
    session.rename(0, "mine")
    session.compare({"step_size": [0.3, 0.4]})
    assert grid_of(rows_of(session)).across.values == (0.1, 0.3, 0.4)
    session.change({"hidden": "3"})
    session.compare({"step_size": [0.3, 0.4]})
    assert grid_of(rows_of(session)).across.values == (0.3, 0.4)
    session.compare({"step_size": [0.3], "l2": [0, 0.1]})
    grid = grid_of(rows_of(session))
    assert (grid.across.key, grid.up) == ("l2", None)


def test_the_row_of_the_run_on_show_follows_a_rewind_and_the_threshold():
    session = Session(trained(updates=900))
    session.pin()
    last = take_snapshot(session)
    assert (last.shown_summary.score, bool(last.shown_summary.reached)) == (last.measured.test.score, True)
    session.rewind(5)
    last = take_snapshot(session, last)
    assert (last.shown_summary.score, last.shown_summary.reached) == (last.measured.test.score, None)
    session.change({"threshold": 0.99})
    moved = take_snapshot(session, last)
    assert moved.shown_summary.score == moved.measured.test.score != last.measured.test.score


@pytest.mark.parametrize(
    ("means", "limits"),
    [
        ((0.57, 0.93), (0.55, 0.95)),
        ((1, 1), (0.95, 1)),
        ((0, 0.01), (0, 0.05)),
        ((-3e7, 0.87), (0, 0.9)),
        ((-1e300, -1e200), (-1.05e6, -1e6)),
        ((math.nan, -math.inf), (0, 1)),
    ],
)
def test_the_scale_is_round_and_no_hopeless_run_flattens_it(means, limits):
    rows = [SimpleNamespace(held_out=HeldOut("r2", True, (mean,), 0, True, (0, 1))) for mean in means]
    grid = Grid(Axis("l2", (0, 1)), None, {(i, 0): row for i, row in enumerate(rows)})
    assert grid.score_range() == pytest.approx(limits)
