"""JAX on a network problem, with the whole epoch under jit and lax.scan."""

import os
from functools import partial

import jax
import jax.numpy as jnp

from jax_descent import State, adam_start, adam_step, sgd_step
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


@partial(jax.jit, donate_argnums=0)
def train(state: State, inputs: Array, targets: Array) -> State:
    def step(state: State, rows: tuple[Array, Array]) -> tuple[State, None]:
        gradients = jax.grad(network.loss)(state[0], *rows)
        return (adam_step if network.adam else sgd_step)(state, gradients, problem.rate), None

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
        state = adam_start(state[0])
    state = train(state, inputs[:checked], targets[:checked])
    check_training(problem, jax.jit(network.loss)(state[0], inputs[0], targets[0]), state[0])

    def epoch() -> None:
        nonlocal state
        state = jax.block_until_ready(train(state, all_inputs, all_targets))

    time_steps(epoch, len(inputs))


main()
