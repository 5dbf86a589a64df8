"""The section on sparse Jacobians and Hessians."""

from collections.abc import Iterator

import peers
from cells import LINEAR, VERDICT, Target, fastest, numbers, table
from runner import EXACT, agreed_times, gradweave, measure

PROBLEMS = {
    "band": "tridiagonal Jacobian",
    "band_energy": "tridiagonal Hessian",
    "grid": "Jacobian on a 2-D grid",
    "grid_energy": "Hessian on a 2-D grid",
    "arrowhead": "arrowhead Jacobian",
    "arrowhead_energy": "arrowhead Hessian",
    "bundle": "Jacobian of a bundle adjustment",
}
COMPARED, LARGE, LARGEST = "10000", "100000", "1000000"
# CasADi's set-up for this one grows with the square of the size.
SMALLER = {"arrowhead": "2000"}


def sparse() -> Iterator[str]:
    runs, setups, growth = [], [], []
    for name, label in PROBLEMS.items():
        size = SMALLER.get(name, COMPARED)
        ours = measure(gradweave("sparse", name, size))
        theirs = [
            measure(peers.script("CasADi", "sparse_casadi.py", kind, name, size), rounds=1)
            for kind in ("SX", "MX")
        ]
        times = agreed_times([ours, *theirs], EXACT)
        lead = Target(4).judge(fastest(times[1:]) / times[0])
        runs.append([label, f"{ours['colours']:.0f}", *numbers(*times), *lead])
        ready = [result["setup"] for result in (ours, *theirs)]
        setups.append([label, *numbers(*ready), *Target(1).judge(fastest(ready[1:]) / ready[0])])
        large, largest = (
            measure(gradweave("sparse", name, n), rounds=1)["setup"] for n in (LARGE, LARGEST)
        )
        growth.append([label, *numbers(large, largest), *LINEAR.judge(largest / large)])
    yield (
        "Each problem has about 10,000 equations, and the arrowhead Jacobian 2,000. A run computes "
        "all the entries, in double on one core. CasADi runs in its interpreter, from scalars (SX) "
        "and from matrices (MX), and the lead is over the faster of the two."
    )
    yield table(["µs a run", "colours", "gradweave", "SX", "MX", "lead", *VERDICT], runs)
    yield "Set-up finds the pattern, colours it, builds the derivative and compiles it."
    yield table(["ms of set-up", "gradweave", "SX", "MX", "ratio", *VERDICT], setups)
    yield table(["ms of set-up", "10⁵ equations", "10⁶", "ratio", *VERDICT], growth)
