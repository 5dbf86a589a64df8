"""CasADi on the problems of sparse.c: sparse_casadi.py SX|MX PROBLEM N"""

import math
import os
import sys
import time
from collections.abc import Callable

import casadi as ca
import numpy as np

STEP_SQUARED = 0.01
CAMERA, VIEWS, POINTS_FOR_A_CAMERA = 9, 4, 60
Symbol = ca.SX | ca.MX


def padded(u: Symbol) -> Symbol:
    edge = ca.DM(1, u.shape[1])
    return ca.vertcat(edge, u, edge)


def neighbours(u: Symbol) -> Symbol:
    wide = padded(u)
    return wide[:-2, :] + wide[2:, :]


def stretch(u: Symbol) -> Symbol:
    wide = padded(u)
    return ca.sumsqr(wide[1:, :] - wide[:-1, :]) / 2


def as_square(u: Symbol) -> Symbol:
    side = math.isqrt(u.numel())
    return ca.reshape(u, side, side)


def band(u: Symbol) -> Symbol:
    return 2 * u - neighbours(u) - STEP_SQUARED * ca.exp(u)


def band_energy(u: Symbol) -> Symbol:
    return stretch(u) - STEP_SQUARED * ca.sum1(ca.exp(u))


def grid(u: Symbol) -> Symbol:
    v = as_square(u)
    return ca.vec(4 * v - neighbours(v) - neighbours(v.T).T - STEP_SQUARED * ca.exp(v))


def grid_energy(u: Symbol) -> Symbol:
    return stretch(as_square(u)) + stretch(as_square(u).T) - STEP_SQUARED * ca.sum1(ca.exp(u))


def arrowhead(u: Symbol) -> Symbol:
    return ca.vertcat(ca.sumsqr(u), ca.exp(u[1:] * (u[0] + 1)))


def arrowhead_energy(u: Symbol) -> Symbol:
    return ca.sum1(arrowhead(u))


def project(c: list[Symbol], p: list[Symbol]) -> Symbol:
    angle = ca.sqrt(sum(term * term for term in c[:3]))
    cosine, sine, k = ca.cos(angle), ca.sin(angle), [term / angle for term in c[:3]]
    along = sum(a * b for a, b in zip(k, p)) * (1 - cosine)
    across = [k[i - 2] * p[i - 1] - k[i - 1] * p[i - 2] for i in range(3)]
    q = [p[i] * cosine + across[i] * sine + k[i] * along + c[3 + i] for i in range(3)]
    depth = q[2] + 5
    x, y = q[0] / depth, q[1] / depth
    r = x * x + y * y
    zoom = c[6] * (1 + r * (c[7] + r * c[8]))
    return ca.vertcat(zoom * x, zoom * y)


def bundle(u: Symbol) -> Symbol:
    cameras = u.numel() // (CAMERA + 3 * POINTS_FOR_A_CAMERA)
    point, view = np.divmod(np.arange(VIEWS * cameras * POINTS_FOR_A_CAMERA), VIEWS)
    camera = (7 * point + view) % cameras
    c = [u[(CAMERA * camera + i).tolist()] for i in range(CAMERA)]
    return project(c, [u[(CAMERA * cameras + 3 * point + i).tolist()] for i in range(3)])


def unknowns_of(problem: str, n: int) -> int:
    if problem == "bundle":
        return n // (2 * VIEWS * POINTS_FOR_A_CAMERA) * (CAMERA + 3 * POINTS_FOR_A_CAMERA)
    return round(math.sqrt(n)) ** 2 if problem.startswith("grid") else n


def best_seconds(work: Callable[[], None]) -> float:
    deadline = time.perf_counter() + float(os.environ.get("BENCH_SECONDS", 0.2))
    best = math.inf
    while best == math.inf or time.perf_counter() < deadline:
        start = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - start)
    return best


def main(kind: str, problem: str, n: str) -> None:
    u = getattr(ca, kind).sym("u", unknowns_of(problem, int(n)))
    y = globals()[problem](u)
    start = time.perf_counter()
    matrix = ca.hessian(y, u)[0] if y.is_scalar() else ca.jacobian(y, u)
    function = ca.Function("entries", [u], [matrix])
    print("setup", 1e3 * (time.perf_counter() - start))

    # A buffer's call converts and allocates nothing.
    point, entries = 0.5 * np.sin(np.arange(u.numel())), np.zeros(matrix.nnz())
    buffer, run = function.buffer()
    buffer.set_arg(0, memoryview(point))
    buffer.set_res(0, memoryview(entries))
    print("microseconds", 1e6 * best_seconds(run))
    by_rows = entries[np.argsort(matrix.sparsity().row(), kind="stable")]
    print("check", float(by_rows @ (2 + np.sin(np.arange(len(by_rows))))))


if __name__ == "__main__":
    main(*sys.argv[1:])
