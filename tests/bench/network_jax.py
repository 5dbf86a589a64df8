"""JAX on a network problem, with the whole epoch under jit and lax.scan."""

import os
from functools import partial

import jax
import jax.numpy as jnp

from network_peer import Array, Network, asked, check_predictions, check_training
from network_peer import read_problem, time_steps

jax.config.update("jax_enable_x64", asked("double"))
jax.config.update("jax_cpu_enable_async_dispatch", False)

problem = read_problem()
if problem.batch == 1:
    # XLA then makes the whole loop one kernel, which pays where steps are small.
    flag = "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"
    os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} {flag}"

network = Network(
    problem.layers,
    dense=lambda b, x, w: x @ w + b,
    sigmoid=jax.nn.sigmoid,
    tanh=jnp.tanh,
    relu=jax.nn.relu,
    squared_error=lambda o, t: jnp.sum((o - t) ** 2),
    cross_entropy=lambda z, t: -jnp.sum(t * jax.nn.log_softmax(z)) / z.shape[0],
)
State = tuple  # the weights first, then what the optimizer keeps


def sgd(state: State, gradients: list[Array]) -> State:
    return ([w - problem.rate * g for w, g in zip(state[0], gradients)],)


def adam(state: State, gradients: list[Array]) -> State:
    weights, means, squares, decay1, decay2 = state
    decay1, decay2 = decay1 * 0.9, decay2 * 0.999
    means = [0.9 * m + 0.1 * g for m, g in zip(means, gradients)]
    squares = [0.999 * v + 0.001 * g * g for v, g in zip(squares, gradients)]
    rate, unbias = problem.rate / (1 - decay1), 1 / (1 - decay2)
    weights = [
        w - rate * m / (jnp.sqrt(v * unbias) + 1e-8) for w, m, v in zip(weights, means, squares)
    ]
    return weights, means, squares, decay1, decay2


@partial(jax.jit, donate_argnums=0)
def train(state: State, inputs: Array, targets: Array) -> State:
    def step(state: State, rows: tuple[Array, Array]) -> tuple[State, None]:
        gradients = jax.grad(network.loss)(state[0], *rows)
        return (adam if network.adam else sgd)(state, gradients), None

    return jax.lax.scan(step, state, (inputs, targets))[0]


@jax.jit
def predict(weights: list[Array], inputs: Array) -> Array:
    return jax.lax.map(partial(network.outputs, weights), inputs)


def main() -> None:
    inputs, targets, checked = problem.inputs, problem.targets, problem.checked_steps
    all_inputs, all_targets = jnp.array(inputs), jnp.array(targets)
    state: State = ([jnp.array(w) for w in problem.parameters],)
    if asked("predict"):
        check_predictions(predict(state[0], all_inputs)[:checked])
        time_steps(lambda: predict(state[0], all_inputs).block_until_ready(), len(inputs))
        return
    if network.adam:
        state += tuple([jnp.array(0 * w) for w in problem.parameters] for _ in range(2))
        state += tuple(jnp.ones((), inputs.dtype) for _ in range(2))
    state = train(state, inputs[:checked], targets[:checked])
    check_training(problem, jax.jit(network.loss)(state[0], inputs[0], targets[0]), state[0])

    def epoch() -> None:
        nonlocal state
        state = jax.block_until_ready(train(state, all_inputs, all_targets))

    time_steps(epoch, len(inputs))


main()
