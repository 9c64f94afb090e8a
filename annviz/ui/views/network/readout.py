"""What the graph says of the weight, bias or neuron under the pointer."""

from annviz.run.snapshot import Snapshot
from annviz.run.spots import BIAS, Spot
from annviz.ui.text import neuron_name, number
from annviz.ui.views.network.portraits import Portraits


def describe(spot: Spot, snapshot: Snapshot, portraits: Portraits) -> list[str]:
    setup, walk, (layer, neuron, source) = snapshot.setup, snapshot.walk, spot
    name = neuron_name(setup, layer, neuron)
    if source == BIAS:
        return [f"Bias {number(spot.value(snapshot.network), 4)}", name]
    if source is not None:
        origin = neuron_name(setup, layer - 1, source)
        return [f"Weight {number(spot.value(snapshot.network), 4)}", f"from {origin}", f"to {name}"]
    lines = [name]
    if layer:
        lines.append(f"bias {number(snapshot.network.biases[layer - 1][neuron], 4)}")
    if walk is None:
        if layer == 0 and setup.dataset.problem.image_side:
            return [*lines, f"value {number(setup.dataset.train.x[0, neuron], 4)}"]
        return [*lines, f"shows {'its weights' if portraits.shows_weights(layer) else portraits.caption}"]
    size = setup.design.sizes[layer]
    if neuron < walk.stage.activations_known(layer, size):
        lines += [f"sum z = {number(walk.row.z[layer][0, neuron], 4)}"] * (layer > 0)
        lines.append(f"activation h = {number(walk.row.h[layer][0, neuron], 4)}")
    if neuron < walk.stage.deltas_known(layer, size):
        lines.append(f"error δ = {number(walk.row.delta[layer][0, neuron], 4)}")
    return lines
