"""The section on linear algebra and long loops."""

from collections.abc import Iterator

import peers
from cells import VERDICT, Target, fastest, numbers, table
from runner import EXACT, ROUNDED, agreed_times, gradweave, measure

KINDS = ("solve", "cholesky", "logdet")
# The size, the type if it is not double, and the lead to have over JAX.
SIZES = [("4", 1.5), ("23", 1.5), ("128", 1.5), ("500", 1.5), ("2000", 1), ("300 float", 1.5)]
SPELLINGS = {"gp_solve": "`gw_solve` and `gw_logdet`", "gp_cholesky": "`gw_cholesky`"}
POINTS, STEPS = "500", "100000"


def times(*arguments: str) -> list[float]:
    """gradweave's and JAX's, in microseconds."""
    ours = measure(gradweave("factoring", *arguments), rounds=1 if "2000" in arguments else 3)
    theirs = measure(peers.script("JAX", "factoring_jax.py", *arguments), rounds=1)
    return agreed_times([ours, theirs], ROUNDED if "float" in arguments else EXACT)


def linear_algebra() -> Iterator[str]:
    rows = []
    for kind in KINDS:
        for size, lead in SIZES:
            ours, theirs = both = times(kind, *size.split())
            label = f"{kind}, n = {size.replace(' ', ', ')}"
            rows.append([label, *numbers(*both), *Target(lead).judge(theirs / ours)])
    yield (
        "A weighted sum of the result and its gradient with respect to the operands, as one "
        "program, on one core, in double unless a row says float. `solve` has one right-hand side. "
        "The matrices of `solve` and `logdet` are not symmetric, and need pivoting. JAX repeats "
        "small problems within one jitted call, so that Python's overhead does not count."
    )
    yield table(["µs", "gradweave", "JAX", "ratio", *VERDICT], rows)

    spelled = {kind: [time / 1e3 for time in times(kind, POINTS)] for kind in SPELLINGS}
    best = fastest([theirs for _, theirs in spelled.values()])
    rows = [
        [f"Gaussian process, {SPELLINGS[kind]}", *numbers(*both), *Target(2).judge(best / both[0])]
        for kind, both in spelled.items()
    ]
    peer = measure(peers.script("JAX", "factoring_jax.py", "ode", STEPS), rounds=1)
    costs = []
    for label, *words in (["two scalars"], ["one vector", "vector"]):
        loop = measure(gradweave("ode", STEPS, *words))
        ours, theirs = both = [time / 1e3 for time in agreed_times([loop, peer], EXACT)]
        rows.append([f"Lotka-Volterra, {label}", *numbers(*both), *Target(2).judge(theirs / ours)])
        ready = Target(20, " ms", True).judge(loop["ready_milliseconds"])
        costs.append([label, *ready, *Target(32, " MB", True).judge(loop["megabytes"])])
    yield (
        f"The gradient of a Gaussian process's likelihood on {POINTS} points, with respect to its "
        "three scales; the ratio takes JAX's faster spelling. Then the gradient through "
        f"{int(STEPS):,} RK4 steps by `gw_scan`. JAX's `scan` carries two scalars, and has "
        "`jax.checkpoint` on its step, without which it is much slower."
    )
    yield table(["ms", "gradweave", "JAX", "ratio", *VERDICT], rows)
    yield table(["the loop's state", "getting ready", *VERDICT, "peak memory", *VERDICT], costs)
