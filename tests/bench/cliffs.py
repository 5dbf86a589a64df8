"""The rows that tests/bench/cliffs.c measures, and their targets."""

import math
from collections.abc import Iterator

import peers
from cells import LINEAR, VERDICT, Row, Target, number, numbers, table
from runner import EXACT, Result, agreed_times, gradweave, measure

SAME_TIME, SAME_MEMORY = Target(1.2, at_most=True), Target(2, at_most=True)
HALF_AS_LONG_AGAIN = Target(1.5, at_most=True)
SLOWEST_OPS_SHOWN = 8


def run(arguments: str) -> Result:
    return measure(gradweave("cliffs", *arguments.split()), rounds=2)


def figure(result: Result, name: str) -> float:
    """Infinite for work that ran out of memory, which so misses every target."""
    return math.inf if result["out_of_memory"] == 1 else result[name]


def both(name: str, arguments: str, other: str) -> tuple[float, float]:
    """A figure of two spellings, which counts only if they computed the same numbers."""
    results = [run(arguments), run(other)]
    finished = [result for result in results if result["out_of_memory"] != 1]
    if any(map(math.isnan, agreed_times(finished, EXACT))):
        return math.nan, math.nan
    return figure(results[0], name), figure(results[1], name)


def ratio_row(label: str, figures: tuple[float, float], target: Target, unit: float = 1) -> Row:
    first, second = figures
    return [label, *numbers(first / unit, second / unit), *target.judge(first / second)]


# By the name of the work: its other spelling, and a label.
SPELLINGS = {
    "stacked_product": ("flat_product", "gradient of [1000,4,256]·[256,256]; as [4000,256]"),
    "jacobian": ("jacobian_by_vjp", "Jacobian of W·x, n = 1,000; a loop of `gw_vjp`"),
    "hessian": ("hessian_by_hvp", "50×50 Hessian of a loss on 10,000 rows; a loop of `gw_hvp`"),
    "hessian_through_at": ("hessian_of_scalars", "Rosenbrock's Hessian by `gw_at`; of 200 scalars"),
    "with_custom_op": ("without_rare_op", "Rosenbrock's gradient with one custom op; without"),
    "with_gather": ("without_rare_op", "Rosenbrock's gradient with one gather; without"),
}


def spellings() -> Iterator[str]:
    times, sizes = [], []
    for name, (other, label) in SPELLINGS.items():
        target = HALF_AS_LONG_AGAIN if other == "without_rare_op" else SAME_TIME
        times.append(ratio_row(label, both("microseconds", name, other), target))
        sizes.append(ratio_row(label, both("megabytes", name, other), SAME_MEMORY))
    label = "SGD on 32 rows of a 100,000×64 table; of a 1,000×64 one"
    times.append(ratio_row(label, both("microseconds", "embedding", "embedding 1000"), SAME_TIME))
    for way, name in (("differences", "distances"), ("a product", "distances_by_product")):
        label = f"least distances from 10,000 points to 1,000 centres by {way}; a loop in C"
        pair = name, "distances_by_hand"
        times.append(ratio_row(label, both("microseconds", *pair), Target(1, at_most=True)))
        ours, loop = both("megabytes", *pair)
        sizes.append([label, *numbers(ours, loop), *Target(50, " MB", True).judge(ours)])
    yield (
        "Each row is the same work in two spellings, in double on one core. Jacobians and Hessians "
        "are built and read once; the rest is compiled, and the time is that of one run."
    )
    yield table(["µs", "first", "second", "ratio", *VERDICT], times)
    yield table(["peak resident MB", "first", "second", "figure", *VERDICT], sizes)


def float_ops() -> Iterator[str]:
    names = peers.output_of(*gradweave("cliffs", "ops")).split()
    times = {name: 1e3 * measure(gradweave("cliffs", "op", name), rounds=1).time for name in names}
    names.sort(key=times.__getitem__, reverse=True)
    target = Target(3, at_most=True)
    shown = max(SLOWEST_OPS_SHOWN, sum(t > target.bound * times["tanh"] for t in times.values()))
    yield (
        f"The slowest of the {len(names)} elementwise ops, run eagerly on 8,192 floats. Every op "
        "that takes over three times as long as `tanh` is listed."
    )
    rows = [ratio_row(f"`{name}`", (times[name], times["tanh"]), target) for name in names[:shown]]
    yield table(["ns an element", "the op", "`tanh`", "ratio", *VERDICT], rows)


def small_tensors() -> Iterator[str]:
    times = both("microseconds", "small_tensors", "small_tensors_as_scalars")
    ours, scalars = (time / run("small_tensors")["nodes"] for time in times)
    cells = [number(scalars, " µs"), *Target(0.3, " µs", True).judge(ours)]
    header = ["an eager node", "as 14 scalars", "as a tensor", *VERDICT]
    yield table(header, [["14 elements, with the backward pass", *cells]])


def growth() -> Iterator[str]:
    label = "nodes of Rosenbrock's Hessian by `gw_at`, n = 200; n = 20"
    large, small = (figure(run(f"hessian_through_at{n}"), "nodes") for n in ("", " 20"))
    rows = [ratio_row(label, (large, small), LINEAR)]

    label = "instructions of the gradient of a 9×9 determinant by minors; of its value"
    counts = both("instructions", "determinant_gradient", "determinant")
    rows.append(ratio_row(label, counts, Target(4, at_most=True)))

    label = "nodes of the 15th derivative of exp(sin x); of the 5th"
    large, small = (
        both("nodes", f"high_derivative {n}", f"high_derivative_by_hand {n}")[0] for n in (15, 5)
    )
    rows.append(ratio_row(label, (large, small), Target(27, at_most=True)))

    for call, name in (("gw_parse", "many_parses"), ("gw_derive", "many_derives")):
        label = f"ms for 10,000 calls of `{call}` on one graph; for 1,000"
        rows.append(ratio_row(label, both("microseconds", name, f"{name} 1000"), LINEAR, 1e3))
    yield (
        "The gradient of sums and products needs at most four times their operations. Leibniz's "
        "rule gives the nth derivative of exp(sin x) in about n² steps."
    )
    yield table(["growth", "first", "second", "ratio", *VERDICT], rows)


def cliffs() -> Iterator[str]:
    for part in (spellings, float_ops, small_tensors, growth):
        yield from part()


def training_loops() -> str:
    label = "a step of a 2-16-16-1 net of scalars by `gw_set`; by `gw_descend`"
    hundred_steps = both("microseconds", "descent_by_hand", "descent")
    rows = [ratio_row(label, hundred_steps, HALF_AS_LONG_AGAIN, 100)]
    label = "a turn of 10,000 that never rewind; of 1,000"
    long, short = both("microseconds", "never_rewinding", "never_rewinding 1000")
    rows.append(ratio_row(label, (long / 10000, short / 1000), SAME_TIME))
    return table(["µs", "first", "second", "ratio", *VERDICT], rows)
