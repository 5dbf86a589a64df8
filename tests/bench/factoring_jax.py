"""The work of factoring.c and of ode.c, in JAX. It takes the former's arguments, or `ode STEPS`."""

import sys
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular

from network_peer import Array, asked, check_predictions, time_steps

jax.config.update("jax_enable_x64", not asked("float"))
ODE_STEP = 1e-3


def scattered(salt: int, *shape: int) -> np.ndarray:
    i = np.arange(np.prod(shape), dtype=np.int64).reshape(shape)
    return (i * i % 65521 * 40503 + i * 7919 + salt * 104729) % 65521 / 65521 - 0.5


def likelihood(n: int, by_cholesky: bool) -> Callable[[Array], Array]:
    x = jnp.asarray(10 * scattered(2, n))
    y = jnp.sin(x) + scattered(3, n)

    def loss(logs: Array) -> Array:
        height, length, noise = jnp.exp(logs)
        K = height * jnp.exp(-0.5 * ((x[:, None] - x) / length) ** 2) + noise * jnp.eye(n)
        if not by_cholesky:
            return 0.5 * (y @ jnp.linalg.solve(K, y) + jnp.linalg.slogdet(K)[1])
        L = jnp.linalg.cholesky(K)
        z = solve_triangular(L, y, lower=True)
        return 0.5 * z @ z + jnp.log(jnp.diag(L)).sum()

    return loss


def final_total(p: Array, steps: int) -> Array:
    def growth(at: Array) -> Array:
        x, y = at
        return p[0] * x - p[1] * (x * y), p[2] * (x * y) - p[3] * y

    def moved(start: Array, by: Array, time: float) -> Array:
        return start[0] + time * by[0], start[1] + time * by[1]

    def rk4_step(at: Array, _: None) -> tuple[Array, None]:
        k1 = growth(at)
        k2 = growth(moved(at, k1, ODE_STEP / 2))
        k3 = growth(moved(at, k2, ODE_STEP / 2))
        k4 = growth(moved(at, k3, ODE_STEP))
        return moved(at, moved(moved(moved(k1, k2, 2), k3, 2), k4, 1), ODE_STEP / 6), None

    return sum(jax.lax.scan(jax.checkpoint(rk4_step), (1.0, 1.0), length=steps)[0])


def problem(kind: str, n: int) -> tuple[Callable[..., Array], list[np.ndarray]]:
    if kind == "ode":
        return lambda p: final_total(p, n), [np.array([1.5, 1, 1, 3])]
    if kind.startswith("gp_"):
        return likelihood(n, kind == "gp_cholesky"), [np.array([0.1, -0.2, -2])]
    rough, large = scattered(1, n, n), 2 * np.sqrt(n) * np.eye(n)
    if kind == "cholesky":
        weights = jnp.asarray(scattered(3, n, n))
        definite = np.tril(rough) + np.tril(rough, -1).T + large
        return lambda A: (jnp.linalg.cholesky(A) * weights).sum(), [definite]
    general = rough + large[::-1]
    if kind == "logdet":
        return lambda A: jnp.linalg.slogdet(A)[1], [general]
    weights = jnp.asarray(scattered(3, n))
    return lambda A, b: jnp.linalg.solve(A, b) @ weights, [general, scattered(2, n)]


def main(kind: str, n: int) -> None:
    loss, inputs = problem(kind, n)
    both = jax.value_and_grad(loss, range(len(inputs)))
    # Small work is repeated within one call, so that Python's overhead does not count.
    repeats = 1 if kind == "ode" else max(1, min(200, 10**7 // n**3))
    if repeats > 1:
        inputs = [np.stack([each] * repeats) for each in inputs]

    def repeated(*stacks: Array) -> Array:
        return jax.lax.map(lambda each: both(*each), stacks)

    run = jax.jit(repeated if repeats > 1 else both)
    inputs = [jnp.asarray(each) for each in inputs]
    time_steps(lambda: jax.block_until_ready(run(*inputs)), repeats)
    results = [each[0] if repeats > 1 else each for each in jax.tree.leaves(run(*inputs))]
    if kind == "ode":
        check_predictions(np.hstack(results))
    else:
        for each in results:
            check_predictions(abs(each))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
