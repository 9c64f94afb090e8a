import pytest
from PySide6.QtCore import QPointF

from annviz.analysis.comparison import read_varied
from annviz.experiment.locations import BIAS, Location
from annviz.ui.dialogs.compare import KEYS, CompareDialog
from annviz.ui.dialogs.exercise import ExerciseDialog
from annviz.ui.style.colours import pin_colours
from tests.helpers import state, trained
from tests.ui.user import count_of, pixels


def test_the_rare_settings_are_folded_away_and_train_as_they_do_elsewhere(open_window):
    user = open_window(size=(1280, 720))
    assert not any(user.control(key).isVisible() for key in ("momentum", "dropout", "use_bias", "reduction"))
    user.choose_setting("optimizer", "Momentum")
    user.type_setting("momentum", "0,5")
    for heading in ("Data", "Optimizer", "More about the network", "Penalties and dropout"):
        user.click_button(heading)
    user.type_setting("init_scale", "2")
    user.type_setting("dropout", "0.2")
    for key, text in (("use_bias", "No"), ("reduction", "Sum"), ("class_weights", "Balanced")):
        user.choose_setting(key, text)
    user.press("U", 2)
    settings = {"optimizer": "momentum", "momentum": 0.5, "init_scale": 2, "dropout": 0.2, "use_bias": False}
    expected = trained(updates=2, reduction="sum", class_weights="balanced", **settings)
    assert user.parameters == state(expected)[2][0]
    assert user.settings_fit
    user.bench.change({"data": "wave", "hidden": []})
    user.settle()
    assert not any(user.control(key).isEnabled() for key in ("dropout", "class_weights"))
    assert user.shown_setting("dropout") == "0"


def test_a_network_without_biases_shows_none(open_window):
    user = open_window(hidden=[2], use_bias=False, updates=5)
    bias = Location(1, 0, BIAS)
    at = user.middle_of(bias).toPoint()
    assert (
        count_of(user.theme.surface, pixels(user.canvas)[at.y() - 2 : at.y() + 3, at.x() - 2 : at.x() + 3], 0)
        == 25
    )
    assert "6 parameters" in user.about_the_data
    user.click_on(bias)
    assert user.bench.study.selected is None
    for keys in ("Shift+Down", "Shift+Up"):
        seen = set()
        for _ in range(9):
            user.press(keys)
            seen.add(user.bench.study.selected)
        assert (len(seen), {each.source for each in seen}) == (9, {None, 0, 1})
    user.point_at(Location(1, 0))
    assert not any("bias" in line for line in user.readout)
    user.click_on(Location(1, 0))
    assert [each.source for each in user.inspector.parameters.locations] == [0, 1]
    user.open_tab("Matrix")
    matrix = user.matrix
    user.click(matrix, matrix.arrangement.biases.center())
    assert user.bench.study.selected is None
    user.open_tab("Landscape")
    landscape = user.landscape
    user.wait_until(lambda: landscape.map)
    assert len(landscape.axes[0].values) == 6
    assert "through 6 dimensions" in landscape.caption.text()


def test_summed_losses_have_no_share_in_delta(open_window):
    user = open_window(hidden=[3], reduction="sum")
    user.press("P", 2)
    user.choose(user.steps.notation, "Whole batch")
    user.point_at(Location(1, 2))
    shown = float(user.readout[-1].removeprefix("error Δ = ").replace("−", "-"))
    assert shown == pytest.approx(user.walk.row.grad_h[1][0, 2], abs=1e-4)
    assert "mean" not in user.steps.sentence.text() + user.steps.code.text()


def test_an_exercise_can_have_a_single_weight_and_no_bias(open_window):
    user = open_window()
    user.run_command("exercise")
    form = user.find(ExerciseDialog)
    user.wait_until(form.isActiveWindow)
    user.type(form.shape, "1, 1")
    form.choices["output"].show_value("linear")
    user.choose(form.use_bias, "No")
    fields = [field for grid in form.grids for row in grid.fields for field in row]
    for field, text in zip(fields, ["2", "5", "0.5"], strict=True):
        field.setText(text)
    user.click_button("Step through it", form)
    assert (user.network.has_biases, user.walk.trace.loss) == (False, 8)
    user.open_tab("Landscape")
    assert not user.landscape.kind.isEnabled()
    user.run_command("exercise")
    again = user.window.findChildren(ExerciseDialog)[-1]
    assert [field.text() for field in again.grids[1].fields[0]] == ["0.5"]
    user.click_button("Cancel", again)


def test_the_comparison_form_suggests_values_and_refuses_a_setting_twice(open_window):
    user = open_window()
    user.run_command("compare")
    form = user.find(CompareDialog)
    key, values = form.lines[1]
    for each in KEYS:
        key.chosen.emit(each)
        assert len(read_varied(f"{each}={values.text()}")[each]) > 1
    user.choose(key, "Batch size")
    user.click_button("Compare", form)
    assert "varied twice" in form.error.text()
    assert not user.snapshot.pin_summaries


def test_many_pins_lie_on_a_scale_and_the_table_picks_one_out(open_window):
    user = open_window(epochs=2)
    user.bench.ask(lambda session: session.compare({"step_size": [i / 100 for i in range(1, 21)]}))
    user.wait_until(lambda: user.snapshot.pin_summaries and not user.snapshot.is_comparing)
    pinned, plot, table = user.loss.pinned, user.loss.plot, user.runs.table.view
    drawn, colours = pinned.curves.shown, list(pin_colours(user.theme, range(20)).values())
    assert [curve.colour.name() for curve in drawn] == colours
    user.bench.select(Location(1, 0))
    assert pinned.curves.shown is drawn
    assert count_of(colours[-1], pixels(plot), 90) > 100
    user.move(plot.viewport(), plot.pixel_of(1.99, drawn[-1].y[-1]))
    assert any(line.startswith("step size 0.2:") for line in plot.reading)
    user.click_button("Table")
    user.move(table.viewport(), QPointF(table.visualRect(table.model().index(3, 0)).center()))
    assert [curve.colour.name() for curve in pinned.highlight.shown] == [colours[2]]
