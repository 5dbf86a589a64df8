"""What is measured, and the targets. Each section gives its paragraphs and tables in turn."""

from collections.abc import Callable, Iterator

import peers
from cells import LINEAR, VERDICT, Row, Target, fastest, geometric_mean, number, numbers, table
from cliffs import cliffs, training_loops
from deep import DEEP_PEERS, fashion, networks, shapes
from factoring import linear_algebra
from fashion_command import FASHION_MNIST
from fitting import FITTING_PEERS, fitting
from real_tables import real_tables
from runner import BUILD, CORES, EXACT, ROUNDED, SOURCES, Result, agreed_times, gradweave, measure
from sparse import sparse

SCALAR_WORKLOADS = ("neuron", "rosenbrock", "mlp", "ode")
SCALAR_PEERS = ["CppAD", "ADOL-C", "CasADi", "CasADi's C"]
NETWORK_PEERS = ["JAX", "PyTorch", "FANN"]


def peak_gflops() -> float:
    return measure(gradweave("peak"))["gflops"]


def record() -> Iterator[str]:
    rows, ratios = [], []
    for name in (*SCALAR_WORKLOADS, "pendulum"):
        commands = gradweave("scalar", name, "record"), peers.library("CppAD", name, "record")
        ours, theirs = agreed_times([measure(command) for command in commands], EXACT)
        ratios.append(theirs / ours)
        rows.append([name, *numbers(ours, theirs), number(ratios[-1], "×")])
    rows.append(["geometric mean", "", "", *Target(5).judge(geometric_mean(ratios))])
    yield (
        "Each call builds the graph afresh and reads the value and the whole gradient, in double. "
        "CppAD keeps its memory between calls, as gradweave does."
    )
    yield table(["µs", "gradweave", "CppAD", "ratio", *VERDICT], rows)

    chain = measure(gradweave("chain"))
    cells = [number(chain.time / 1e3), *Target(48, "", True).judge(chain["bytes_a_node"])]
    yield table(
        ["build, backward pass and free", "ms", "peak resident bytes a node", *VERDICT],
        [["a chain of ten million nodes", *cells]],
    )
    yield (
        "Two training loops as a textbook has them. The first takes each step with "
        "`gw_set(w, gw_value(w) - rate * gw_grad(w))`, and must reach the weights that "
        "`gw_descend` does. The second builds its loss anew in each turn."
    )
    yield training_loops()


def matmul() -> Iterator[str]:
    rows = []
    for shape in ("64x784x256", "1024x1024x1024"):
        result = measure(gradweave("matmul", shape))
        share = Target(75, "%").judge(100 * result["gflops"] / peak_gflops())
        rows.append([shape.replace("x", "×"), *numbers(result.time, result["gflops"]), *share])
    yield (
        "Eager `gw_matmul` in float on one core. The peak, a loop of multiply-adds on registers "
        f"in the same run, is {number(peak_gflops())} GFLOP/s."
    )
    yield table(["product", "µs", "GFLOP/s", "of peak", *VERDICT], rows)


def scalar_table(targets: dict[str, float]) -> str:
    rows = []
    for name, target in targets.items():
        commands = [gradweave("scalar", name, *way) for way in (["interpreter"], ["rows"], [])]
        commands += [peers.library(peer, name) for peer in SCALAR_PEERS[:-1]]
        times = agreed_times([measure(c) for c in (*commands, peers.generated_c(name))], EXACT)
        rows.append([name, *numbers(*times), *Target(target).judge(fastest(times[3:]) / times[2])])
    ours = ["interpreter", "many rows", "`gw_run`"]
    return table(["µs", *ours, *SCALAR_PEERS, "ratio", *VERDICT], rows)


def compiled() -> Iterator[str]:
    attempts = ", or else ".join(f"`{o}` within {s} s" for o, s in peers.GENERATED_C_ATTEMPTS)
    yield (
        "Each call computes the value and the whole gradient, in double. The ratio is the fastest "
        "peer's time divided by that of `gw_run`. “Interpreter” is `gw_run` without native code. "
        "“Many rows” is the time for each row when `gw_run_rows` gets 256. CppAD's tape is "
        "optimized. CasADi's generated C is called directly. It is compiled with `-march=native` "
        f"at {attempts}, and a dash means that the compiler did not finish."
    )
    yield scalar_table({name: 3 if name == "ode" else 2 for name in SCALAR_WORKLOADS})
    rows = []
    for name in SCALAR_WORKLOADS:
        ready = measure(gradweave("scalar", name))["ready_milliseconds"]
        rows.append([name, *Target(50, " ms", True).judge(ready)])
        if name != "neuron":
            large = measure(gradweave("scalar", name, "10x"))["ready_milliseconds"]
            rows[-1] += [number(large, " ms"), *LINEAR.judge(large / ready)]
    yield table(
        ["derive and compile", "time", *VERDICT, "ten times the size", "growth", *VERDICT], rows
    )


def network_results(
    arguments: str, ways: list[str], cores: int = 1, avx2: bool = False
) -> list[Result]:
    """gradweave's in each way, then those of NETWORK_PEERS."""
    words = arguments.split()
    ours = [measure(gradweave("network", *words, *way.split()), cores, avx2) for way in ways]
    jax, torch = (peers.network_script(name, *words) for name in ("JAX", "PyTorch"))
    fann = peers.library("FANN", *words) if words[1:] in (["1"], ["1", "predict"]) else ()
    if "eager" in ways:
        jax = fann = ()
    scripts = [measure(command, cores, avx2, rounds=1) for command in (jax, torch)]
    return [*ours, *scripts, measure(fann, cores, avx2)]


def avx2_verdicts() -> list[Row]:
    """With AVX2 on both sides. A CPU that has nothing wider needs no holding back."""
    kernels = measure(gradweave("peak")).version
    if "avx" not in kernels:
        return []
    hold = "avx512" in kernels
    rows = []
    for batch in (1, 32):
        results = network_results(f"64-32-10 {batch}", ["", "wired"], avx2=hold)
        *ours, jax, _, _ = agreed_times(results, ROUNDED)
        leads = Target(2).judge(*(jax / time for time in ours))
        rows.append([f"64-32-10, batch {batch}, AVX2", "against JAX", *leads])
    peak = measure(gradweave("peak"), avx2=hold)["gflops"]
    results = network_results("784-256-10 64", ["", "wired"], avx2=hold)[:2]
    shares = Target(80, "%").judge(*(100 * result["gflops"] / peak for result in results))
    return [*rows, ["784-256-10, batch 64, AVX2", "share of peak", *shares]]


def training() -> Iterator[str]:
    large = [("784-256-10 64", 1.15), ("784-1024-1024-10 256", 1.15)]
    small = [("2-4-1 1", 1.2), ("64-32-10 1", 2.5), ("64-32-10 32", 2.5), ("784-128-10 1", 2)]
    cases = [(*case, 1) for case in small + large] + [(*case, 2) for case in large]
    rows: list[Row] = []
    verdicts: list[Row] = []
    for arguments, target, cores in cases:
        label = arguments.replace(" ", ", batch ") + ", two cores" * (cores == 2)
        results = network_results(arguments, ["", "wired"], cores)
        times = agreed_times(results, ROUNDED)
        ours, (jax, torch, _) = times[:2], times[2:]
        shares = [100 * result["gflops"] / (cores * peak_gflops()) for result in results[:2]]
        ready = [result["ready_milliseconds"] for result in results[:2]]
        rows.append([label, *numbers(*times), number(shares[0], "%")])
        verdicts.append([label, "against JAX", *Target(target).judge(*(jax / t for t in ours))])
        if (arguments, target) in large:
            verdicts.append(["", "against PyTorch", *Target(2).judge(*(torch / t for t in ours))])
            verdicts.append(["", "share of peak", *Target(80, "%").judge(*shares)])
        if cores == 2:
            alone = (result.time for result in network_results(arguments, ["", "wired"]))
            gains = (one / two for one, two in zip(alone, ours))
            verdicts.append(["", "against one core", *Target(1.8).judge(*gains)])
        verdicts.append(["", "getting ready", *Target(10, " ms", True).judge(*ready)])
    yield (
        "These MLPs have sigmoid layers and squared error, and train by SGD in float, on new rows "
        "at each step. “Trainer” is `gw_mlp_trainer`. “By hand” is the same network, built from "
        "nodes and compiled. JAX runs the whole epoch under `jit` and `lax.scan`; at batch 1, XLA "
        "is told to make the loop one kernel. PyTorch is eager. One core's peak is "
        f"{number(peak_gflops())} GFLOP/s."
    )
    yield table(["µs a step", "trainer", "by hand", *NETWORK_PEERS, "trainer, of peak"], rows)
    yield (
        "“Getting ready” is the time to derive and compile, plus the extra time of the first step. "
        "In the AVX2 rows, JAX and the peak are limited to AVX2 too."
    )
    yield table(["network", "figure", "trainer", "by hand", *VERDICT], verdicts + avx2_verdicts())


# A label, the problem, gradweave's way of running it, and whether all are held to AVX2.
UNTUNED = [
    ("100-37-3, batch 32", "100-37-3 32", "", False),
    ("300-300-300, batch 50", "300-300-300 50", "", False),
    ("784-128-10, batch 7", "784-128-10 7", "", False),
    ("784-256-10, batch 64: ReLU, cross-entropy, Adam", "784-256-10 64 adam", "", False),
    ("784-256-10, batch 64: double", "784-256-10 64 double", "", False),
    ("784-256-10, batch 64: AVX2", "784-256-10 64", "", True),
    ("784-256-10, batch 256: prediction", "784-256-10 256 predict", "", False),
    ("64-32-10, batch 1: prediction", "64-32-10 1 predict", "", False),
    ("1-16-2, batch 32: recurrent, Adam, double", "1-16-2 32 recurrent adam double", "", False),
    ("784-128-10, batch 1: W·x on vectors", "784-128-10 1", "columns", False),
    ("784-256-10, batch 64: eager", "784-256-10 64", "eager", False),
    ("64-32-10, batch 32: eager", "64-32-10 32", "eager", False),
]


def untuned() -> Iterator[str]:
    rows = []
    for label, arguments, way, avx2 in UNTUNED:
        results = network_results(arguments, [way], avx2=avx2)
        ours, *theirs = agreed_times(results, EXACT if "double" in arguments else ROUNDED)
        rows.append([label, *numbers(ours, *theirs), *Target(1).judge(fastest(theirs) / ours)])
    yield (
        "Each row is a training step as above, with the changes that it names. An eager step "
        "builds the graph, runs the backward pass and updates the weights, as PyTorch does. In the "
        "AVX2 row the peers are limited to AVX2 too. The recurrent network reads 10 values in turn."
    )
    yield table(["µs a step", "gradweave", *NETWORK_PEERS, "ratio", *VERDICT], rows)
    yield (
        "Compiled scalar graphs: the gradient of 2,000 random steps over 48 inputs, and the "
        "25×25 Hessian of a small network's error."
    )
    yield scalar_table({"irregular": 1, "hessian": 1})


def train_command() -> Iterator[str]:
    script = (peers.python(), str(SOURCES / "fashion_command.py"), str(BUILD), str(FASHION_MNIST))
    cores = min(2, len(CORES))
    run = measure(script if FASHION_MNIST.is_dir() else (), cores, rounds=1)
    accuracies = [100 * run[name] for name in ("accuracy", "sklearn_accuracy")]
    yield (
        "`gradweave train --hidden 256 --batch 64 --epochs 10` on Fashion-MNIST, from start to "
        f"end, against the fit alone of scikit-learn's `MLPClassifier`. Each runs once, on {cores} "
        "cores. The command's step is the difference between six epochs and one, which leaves out "
        "reading the files; the library's is that of `gw_mlp_train` with the same settings, both "
        "on one thread. The data comes from Debian's `dataset-fashion-mnist`."
    )
    seconds = numbers(run["seconds"], run["sklearn_seconds"])
    steps = numbers(run["step_microseconds"], run["library_step_microseconds"])
    scores = [number(accuracy, "%") for accuracy in accuracies]
    overhead = Target(1.15, at_most=True).judge(run["step_over_library"])
    rows = [
        ["seconds, beside scikit-learn", *seconds, *Target(4).judge(run["speedup"])],
        ["test accuracy, beside scikit-learn", *scores, *Target(88, "%").judge(accuracies[0])],
        ["µs a step, beside the library", *steps, *overhead],
    ]
    yield table(["", "the command", "the other", "figure", *VERDICT], rows)


def scaling() -> Iterator[str]:
    usual, large = (measure(gradweave("formula", str(n)), rounds=2) for n in (10**6, 10**7))
    times = [*numbers(usual.time / 1e6, large.time / 1e6), *LINEAR.judge(large.time / usual.time)]
    yield table(
        ["seconds", "a million terms", "ten million", "growth", *VERDICT],
        [["parsing a formula, and its backward pass", *times]],
    )

    rows = []
    for label, *words in (["6 decimals"], ["17 digits", "long"]):
        load = measure(gradweave("table_load", "1000000", *words), rounds=1)
        memory = Target(2, at_most=True).judge(load["memory_over_numbers"])
        rows.append([label, *Target(150, " MB/s").judge(load["megabytes_per_second"]), *memory])
    header = ["a CSV of a million rows and 20 columns", "read at", *VERDICT]
    yield table([*header, "memory over the numbers' size", *VERDICT], rows)

    rows = []
    for kind in ("chain", "fan", "steps", "layers", "nested"):
        seconds = measure(gradweave("draw_million", kind), rounds=1).time / 1e6
        rows.append([kind, *Target(5, " s", True).judge(seconds)])
    yield table(["a million nodes to PNG, with `dot`", "time", *VERDICT], rows)


# By name: the section, and the peers whose versions it states.
SECTIONS: dict[str, tuple[Callable[[], Iterator[str]], list[str]]] = {
    "record": (record, ["CppAD"]),
    "matmul": (matmul, []),
    "compiled": (compiled, SCALAR_PEERS[:-1]),
    "training": (training, NETWORK_PEERS),
    "untuned": (untuned, NETWORK_PEERS + SCALAR_PEERS[:-1]),
    "networks": (networks, DEEP_PEERS),
    "shapes": (shapes, DEEP_PEERS),
    "fashion": (fashion, ["PyTorch"]),
    "sparse": (sparse, ["CasADi"]),
    "linalg": (linear_algebra, ["JAX"]),
    "fitting": (fitting, FITTING_PEERS),
    "cliffs": (cliffs, []),
    "command": (train_command, ["scikit-learn"]),
    "tables": (real_tables, ["scikit-learn"]),
    "scaling": (scaling, []),
}
