"""SGD and Adam in JAX, on any tree of weights."""

import jax
import jax.numpy as jnp

from network_peer import Array

State = tuple  # the weights first, then what the optimizer keeps


def sgd_step(state: State, gradients: Array, rate: float) -> State:
    return (jax.tree.map(lambda w, g: w - rate * g, state[0], gradients),)


def adam_start(weights: Array) -> State:
    moments = (jax.tree.map(jnp.zeros_like, weights) for _ in range(2))
    decays = (jnp.ones((), jax.tree.leaves(weights)[0].dtype) for _ in range(2))
    return weights, *moments, *decays


def adam_step(state: State, gradients: Array, rate: float, epsilon: float = 1e-8) -> State:
    weights, means, squares, decay1, decay2 = state
    decay1, decay2 = decay1 * 0.9, decay2 * 0.999
    means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradients)
    squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradients)
    rate, unbias = rate / (1 - decay1), 1 / (1 - decay2)
    weights = jax.tree.map(
        lambda w, m, v: w - rate * m / (jnp.sqrt(v * unbias) + epsilon), weights, means, squares
    )
    return weights, means, squares, decay1, decay2
