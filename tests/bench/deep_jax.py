"""JAX on a deep network: one jitted step with donated buffers, and weights in its own layouts."""

import sys
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from deep_peer import ADAM_EPSILON, ADAM_RATE, CHECKED_STEPS, SGD_RATE, Layers
from deep_peer import check_movement, read_problem
from jax_descent import adam_start, adam_step, sgd_step
from network_peer import Array, time_steps

jax.config.update("jax_cpu_enable_async_dispatch", False)

problem = read_problem(sys.argv[1:])

EPSILON, MOMENTUM = 1e-5, 0.1  # of the norms
Arrays = dict[str, Array]


def turned(name: str, weight: np.ndarray) -> np.ndarray:
    """[out][in][...] to [...][in][out], or back. It reverses a kernel's axes, as `images` does."""
    return weight if name in ("tokens.weight", "places.weight") else weight.T


class JaxLayers(Layers):
    relu, tanh, exp = map(staticmethod, (jax.nn.relu, jnp.tanh, jnp.exp))
    gelu = staticmethod(partial(jax.nn.gelu, approximate=False))

    def __init__(self, weights: Arrays, statistics: Arrays, noise: Callable[..., Array]) -> None:
        super().__init__(problem, weights)
        self.statistics = dict(statistics)
        self.draw = noise

    def images(self, x: Array) -> Array:
        return x.transpose(0, *range(x.ndim - 1, 0, -1))

    def flatten(self, images: Array) -> Array:
        return self.images(images).reshape(len(images), -1)

    def dense(self, name: str, x: Array) -> Array:
        weight, bias = self.both(name)
        return x @ weight + bias

    def conv(self, name: str, x: Array, stride: int, pad: int, gap: int, groups: int) -> Array:
        kernel, bias = self.both(name)
        n = x.ndim - 2
        layouts = tuple(form.format("DHW"[-n:]) for form in ("N{}C", "{}IO", "N{}C"))
        y = jax.lax.conv_general_dilated(
            x, kernel, [stride] * n, [(pad, pad)] * n, None, [gap] * n, layouts, groups
        )
        return y if bias is None else y + bias

    def max_pool(self, x: Array, window: int) -> Array:
        sizes = (1, *[window] * (x.ndim - 2), 1)
        return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, sizes, sizes, "VALID")

    def normalise(self, name: str, x: Array, mean: Array, variance: Array) -> Array:
        gain, shift = self.both(name)
        return (x - mean) * (jax.lax.rsqrt(variance + EPSILON) * gain) + shift

    def batch_norm(self, name: str, x: Array) -> Array:
        axes, count = tuple(range(x.ndim - 1)), x.size // x.shape[-1]
        mean, variance = x.mean(axes), x.var(axes)
        for part, value in (("mean", mean), ("var", variance * count / (count - 1))):
            key = f"{name}.running_{part}"
            self.statistics[key] += MOMENTUM * (value - self.statistics[key])
        return self.normalise(name, x, mean, variance)

    def layer_norm(self, name: str, x: Array) -> Array:
        return self.normalise(name, x, x.mean(-1, keepdims=True), x.var(-1, keepdims=True))

    def embed(self, name: str, tokens: Array) -> Array:
        return self.weights[f"{name}.weight"][tokens]

    def recur(self, name: str, x: Array) -> Array:
        def project(side: str, values: Array) -> Array:
            weight, bias = (self.weights[f"{name}.{part}_{side}_l0"] for part in ("weight", "bias"))
            return values @ weight + bias

        def lstm(state: tuple[Array, Array], read: Array) -> tuple[tuple[Array, Array], Array]:
            i, f, g, o = jnp.split(read + project("hh", state[0]), 4, -1)
            c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        def gru(h: Array, read: Array) -> tuple[Array, Array]:
            (r, z, n), (hr, hz, hn) = (jnp.split(a, 3, -1) for a in (read, project("hh", h)))
            n = jnp.tanh(n + jax.nn.sigmoid(r + hr) * hn)
            h = n + jax.nn.sigmoid(z + hz) * (h - n)
            return h, h

        zeros = jnp.zeros((len(x), len(self.weights[f"{name}.weight_hh_l0"])))
        cell, first = (lstm, (zeros, zeros)) if problem.kind == "lstm" else (gru, zeros)
        return jax.lax.scan(cell, first, project("ih", x.swapaxes(0, 1)))[1].swapaxes(0, 1)

    def attend(self, name: str, x: Array, heads: int) -> Array:
        weight, bias = (self.weights[f"{name}.in_proj_{part}"] for part in ("weight", "bias"))
        parts = jnp.split((x @ weight + bias).reshape(*x.shape[:2], 3 * heads, -1), 3, 2)
        mixed = jax.nn.dot_product_attention(*parts, is_causal=True)
        return self.dense(f"{name}.out_proj", mixed.reshape(x.shape))

    def class_loss(self, logits: Array, classes: Array) -> Array:
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), classes[..., None], -1).mean()

    def bit_loss(self, logits: Array, targets: Array) -> Array:
        return (jax.nn.softplus(logits) - targets * logits).sum()

    def noise(self, like: Array) -> Array:
        return self.draw(like.shape)

    def with_slopes(self, f: Callable[[Array], Array], points: Array) -> tuple[Array, Array, Array]:
        def first_slopes(at: Array) -> tuple[Array, tuple[Array, Array]]:
            u, back = jax.vjp(f, at)
            (slopes,) = back(jnp.ones_like(u))
            return slopes[:, 0].sum(), (u, slopes)

        curvatures, (u, slopes) = jax.grad(first_slopes, has_aux=True)(points)
        return u, slopes, curvatures


State = tuple  # the optimizer's, with the weights first; batch norm's statistics; a count of steps


@partial(jax.jit, donate_argnums=0)
def take_step(state: State, batch: list[Array], given_noise: Array) -> tuple[State, Array]:
    descent, statistics, count = state

    def noise(shape: tuple[int, ...]) -> Array:
        if given_noise is not None:
            return given_noise
        return jax.random.normal(jax.random.key(count), shape)

    def loss_of(weights: Arrays) -> tuple[Array, Arrays]:
        nn = JaxLayers(weights, statistics, noise)
        return nn.loss(batch), nn.statistics

    (loss, statistics), gradients = jax.value_and_grad(loss_of, has_aux=True)(descent[0])
    if problem.is_sparse:
        descent = sgd_step(descent, gradients, SGD_RATE)
    else:
        descent = adam_step(descent, gradients, ADAM_RATE, ADAM_EPSILON)
    return (descent, statistics, count + 1), loss


def main() -> None:
    weights = {name: jnp.array(turned(name, w)) for name, w in problem.weights.items()}
    descent = (weights,) if problem.is_sparse else adam_start(weights)
    state = (descent, jax.tree.map(jnp.array, problem.statistics), jnp.zeros((), jnp.uint32))
    batches = jax.tree.map(jnp.array, problem.batches)
    for batch, noise in zip(batches, problem.noise or [None] * CHECKED_STEPS):
        state, loss = take_step(state, batch, noise)
        print("check", float(loss))
    check_movement(problem, {name: turned(name, np.array(w)) for name, w in state[0][0].items()})

    def steps() -> None:
        nonlocal state
        for batch in batches:
            state, _ = take_step(state, batch, None)
        jax.block_until_ready(state)

    time_steps(steps, len(batches))


main()
