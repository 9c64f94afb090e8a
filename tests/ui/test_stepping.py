from annviz.stepping.stages import Phase, Stage
from tests.helpers import state, trained
from tests.ui.user import count_of, pixels


def test_stepping_through_an_update_gives_the_weights_that_training_gives(open_window):
    user = open_window(updates=7, hidden=[3], optimizer="adam")
    before, seen = user.parameters, []
    for _ in range(7):
        assert user.parameters == before
        user.press("Right")
        seen.append(user.window.steps.strip.accessibleDescription())
    assert seen == ["Input", "Forward 1", "Forward 2", "Loss", "Backward 2", "Backward 1", "Update"]
    assert user.parameters == state(trained(updates=8, hidden=[3], optimizer="adam"))[2][0]
    user.press("Left", 7)
    assert (user.parameters, user.snapshot.walk, user.window.below.current) == (before, None, "Loss")


def test_passes_updates_and_epochs_by_key_and_button(open_window):
    user = open_window(epochs=3)
    user.press("P")
    assert user.snapshot.walk.stage.phase is Phase.LOSS
    user.press("U", 3)
    assert user.window.toolbar.updates.text == "3"
    user.choose(user.window.toolbar.grain, "Epoch")
    user.click(user.window.toolbar.step)
    user.wait_until(lambda: not user.snapshot.running)
    assert user.window.toolbar.updates.text == "30"
    user.train()
    assert user.parameters == state(trained(epochs=3))[2][0]


def test_activations_and_deltas_appear_on_the_graph_as_they_are_computed(open_window):
    user = open_window(hidden=[3])
    violet, strip = user.bench.theme.violet, user.window.steps.strip
    user.press("Right")
    user.move(user.canvas, user.canvas.arrangement.columns[1].box(0).center())
    assert not any("h =" in line for line in user.canvas.readout)
    user.press("Right")
    assert f"activation h = {user.snapshot.walk.row.h[1][0, 0]:.4f}".replace("-", "−") in user.canvas.readout
    assert count_of(violet, pixels(user.canvas)) == 0
    user.click(strip, strip.box(Stage(Phase.BACKWARD, 1)).center())
    assert count_of(violet, pixels(user.canvas)) > 300
    assert user.canvas.readout[-1].startswith("error δ")
    user.press("Esc")
    assert user.snapshot.walk is None
