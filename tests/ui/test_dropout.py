import numpy as np
import pytest
from PySide6.QtCore import QPointF

from annviz.experiment.locations import Location
from annviz.stepping.stages import Phase, Stage
from tests.ui.user import blueness, count_of, pixels


@pytest.fixture
def user(open_window):
    """At the hidden layer's forward stage, with some of its four neurons dropped and some kept."""
    weights = [[[1, 1]] * 4, [[2] * 4]]
    user = open_window(inputs=[[0.5, 0.25]], targets=[1], weights=weights, dropout=0.5, output="linear")
    user.press("Right", 2)
    user.canvas.pulse.stop()
    mask = user.walk.row.masks[1][0]
    user.dropped, user.kept = Location(1, int(mask.argmin())), Location(1, int(mask.argmax()))
    assert (mask.min(), mask.max()) == (0, 2)
    return user


def is_crossed_out(user, location):
    box = user.layers[location.layer].box(location.neuron).toRect().adjusted(4, 4, -4, -4)
    inside = pixels(user.canvas)[box.top() : box.bottom(), box.left() : box.right()]
    return count_of(user.theme.well, inside, 0) > inside.size / 6 and count_of(user.theme.muted, inside) > 20


def test_dropped_neurons_and_their_edges_are_out_of_play_forward_and_back(user):
    for stage in (Stage(Phase.FORWARD, 2), Stage(Phase.BACKWARD, 1)):
        user.go_to(stage)
        user.canvas.pulse.stop()
        assert (is_crossed_out(user, user.dropped), is_crossed_out(user, user.kept)) == (True, False)
        picture = pixels(user.canvas)
        idle, live = (user.middle_of(Location(2, 0, each.neuron)) for each in (user.dropped, user.kept))
        assert abs(blueness(picture, idle)) < 30
        assert blueness(picture, live) > 100
    user.point_at(user.dropped)
    assert user.readout[2:] == [
        "sum z = 0.7500",
        "activation a = 0.6351",
        "dropped, d = 0.0000",
        "output h = 0.0000",
        "error δ = 0.0000",
    ]
    user.click_on(user.dropped)
    assert "dropped for row 0" in user.inspector.title.text()
    assert not user.activation_plot.tangent.isVisible()
    user.click_on(user.kept)
    assert "h = 1.2703" in user.inspector.numbers.text().replace("\u00a0", " ")
    assert user.activation_plot.point.data["y"] == pytest.approx(np.tanh(0.75))
    assert user.activation_plot.tangent.isVisible()
    user.press("Esc")
    assert not is_crossed_out(user, user.dropped)


def test_the_matrix_veils_the_weights_of_dropped_neurons_until_the_update(user):
    def strength(location):
        corner = matrix.arrangement.box(location._replace(source=0)).topLeft()
        return abs(blueness(pixels(matrix), corner + QPointF(4, 4)))

    matrix = user.matrix
    user.open_tab("Matrix")
    assert strength(user.dropped) < strength(user.kept) / 2
    user.press("U")
    user.open_tab("Matrix")
    assert strength(user.dropped) > 100


def test_practice_tells_d_and_no_answer(user):
    user.click_button("Practice", user.steps)
    user.point_at(user.kept)
    assert user.readout[2:] == ["kept, d = 2.0000"]
    assert is_crossed_out(user, user.dropped)
