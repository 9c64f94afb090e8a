"""The sweep as a JAX user writes it: vmap over runs, scan over batches and epochs, and each epoch's losses."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", sys.argv[2] == "float64")
with np.load(sys.argv[1]) as data:
    x, y, x_test, y_test = (jnp.asarray(data[name]) for name in ("x", "y", "x_test", "y_test"))
    step_sizes, seeds, epochs = data["step_sizes"], int(data["seeds"]), int(data["epochs"])
SIZES, BATCH = (2, 8, 8, 1), 10


def sums(layers, rows):
    for weights, biases in layers[:-1]:
        rows = jnp.tanh(rows @ weights + biases)
    return rows @ layers[-1][0] + layers[-1][1]


def loss(layers, rows, targets):
    z = sums(layers, rows)
    return jnp.mean(jnp.logaddexp(0, z) - targets * z)


def train(seed, step_size):
    def update(layers, batch):
        gradient = jax.grad(loss)(layers, x[batch], y[batch])
        return jax.tree.map(lambda value, slope: value - step_size * slope, layers, gradient), None

    def epoch(layers, key):
        layers, _ = jax.lax.scan(update, layers, jax.random.permutation(key, len(x)).reshape(-1, BATCH))
        return layers, (loss(layers, x, y), loss(layers, x_test, y_test))

    *keys, order = jax.random.split(jax.random.key(seed), len(SIZES))
    draw = jax.nn.initializers.glorot_uniform()
    start = [(draw(key, (n, m)), jnp.zeros(m)) for key, n, m in zip(keys, SIZES, SIZES[1:], strict=False)]
    layers, curves = jax.lax.scan(epoch, start, jax.random.split(order, epochs))
    return jnp.mean((sums(layers, x_test) > 0) == y_test), curves


all_seeds, all_sizes = np.tile(np.arange(seeds), len(step_sizes)), np.repeat(step_sizes, seeds)
accuracies, _ = jax.jit(jax.vmap(train))(all_seeds, all_sizes)
print(np.mean(np.asarray(accuracies)))
