"""The section on least squares."""

import math
import random
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import peers
from cells import VERDICT, Target, numbers, table
from runner import BUILD, SOURCES, TRIAL, Command, agreed_times, complain, gradweave, measure

FITTING_PEERS = ["cminpack", "SciPy", "mpmath"]
COMMAND = str(BUILD / "gradweave")
# Otherwise libtool's script around it is timed too. The one around fit_rows finds the library.
TIMED_COMMAND = next(map(str, BUILD.glob(".libs/gradweave")), COMMAND)
ROWS = 10**4 if TRIAL else 10**6
# curve_fit stops at half the digits of the sum of squares.
CURVE_FIT_AGREES = 1e-4

# A formula, the true parameters, and the starts.
LARGE_FITS = {
    "decay": ("a*exp(-k*x) + c", dict(a=2.5, k=1.3, c=0.5), [1, 1, 0]),
    "saturation": ("a*x/(b + x)", dict(a=3, b=0.8), [1, 1]),
    "peak on a line": (
        "a*exp(-(x - m)**2/(2*s**2)) + b*x + c",
        dict(a=4, m=2.2, s=0.4, b=0.3, c=1),
        [3, 2, 0.6, 0, 0],
    ),
}


def lines_of(command: Command) -> list[list[str]]:
    """What it prints, split at tabs. A peer that is missing prints nothing."""
    if not command:
        return []
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        complain(f"{shlex.join(command)} ended with {run.returncode}: {run.stderr.strip()}")
    return [line.split("\t") for line in run.stdout.splitlines()]


def minpack() -> Command:
    """mgh.c, built with cminpack as its solver."""
    if not peers.version("cminpack"):
        return ()
    program, library = str(peers.built_path("mgh_minpack")), BUILD / ".libs"
    build = [*peers.CC, "-O2", "-DWITH_MINPACK", f"-I{SOURCES.parent.parent}/include"]
    build += [str(SOURCES / "mgh.c"), "-o", program, f"-L{library}", f"-Wl,-rpath,{library}"]
    build += ["-lgradweave", *shlex.split(peers.pkg_config("--cflags", "--libs", "cminpack")), "-lm"]
    lines_of(tuple(build))
    return (program,)


def standard_problems() -> Iterator[str]:
    runs = list(zip(lines_of(gradweave("mgh")), lines_of(minpack())))
    least: dict[str, float] = {}
    for name, _, cost, *_ in (line for pair in runs for line in pair):
        least[name] = min(least.get(name, math.inf), float(cost))

    def solves(line: list[str]) -> bool:
        return float(line[2]) <= least[line[0]] * (1 + 1e-5) + 1e-15

    rows, missed = [], []
    for factor in ("1", "10", "100"):
        pairs = [pair for pair in runs if pair[0][1] == factor]
        both = [pair for pair in pairs if all(map(solves, pair))]
        lost = [f"{ours[0]} from {factor}x₀" for ours, theirs in pairs if solves(theirs) > solves(ours)]
        solved = (sum(solves(pair[side]) for pair in pairs) for side in (0, 1))
        work = (sum(int(pair[side][3]) for pair in both) for side in (0, 1))
        verdict = Target(0, "", True).judge(len(lost) if pairs else math.nan)[1:]
        rows.append([f"{factor}x₀", *map(str, (len(pairs), *solved, *work, len(lost))), *verdict])
        missed += lost
    yield (
        "The 35 problems of Moré, Garbow and Hillstrom, some in several sizes, from the usual start "
        "x₀ and from farther out. `gw_least_squares` runs with its defaults and without the search. "
        "cminpack's `lmder1` gets the same exact Jacobians. A run counts as solved if it reaches the "
        "least sum of squares that either found for that problem. Evaluations are added up over the "
        "runs that both solve; each of gradweave's includes the Jacobian."
        + (f" Only cminpack solves {', '.join(missed)}." if missed else "")
    )
    header = ["start", "runs", "gradweave solves", "cminpack solves", "gradweave's evaluations"]
    yield table([*header, "cminpack's", "only cminpack solves", *VERDICT], rows)


def write_rows(path: Path, formula: str, truth: dict[str, float]) -> None:
    generator, curve = random.Random(1), eval(f"lambda x: {formula}", dict(truth, exp=math.exp))
    xs = (generator.uniform(0, 5) for _ in range(ROWS))
    path.write_text("x,y\n" + "".join(f"{x:.6f},{curve(x) + generator.gauss(0, 0.1):.6f}\n" for x in xs))


def large_fits() -> Iterator[str]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        for name, (formula, truth, values) in LARGE_FITS.items():
            write_rows(path, formula, truth)
            job = formula, str(path), *(f"{key}={value}" for key, value in zip(truth, values))
            ours = measure(gradweave("fit_rows", TIMED_COMMAND, *job))
            theirs = measure(peers.script("SciPy", "fit_scipy.py", *job), rounds=2)
            whole = agreed_times([ours, theirs], CURVE_FIT_AGREES)
            alone = [result["fit_microseconds"] for result in (ours, theirs)]
            for source, (first, second) in (("from the file", whole), ("from memory", alone)):
                times = numbers(first / 1e3, second / 1e3)
                rows.append([f"{name}, {source}", *times, *Target(2).judge(second / first)])
    yield (
        f"Fits to {ROWS:,} rows on one core, from the same starts. From the file, gradweave's time "
        "is the whole `gradweave fit` process, with its search for other starts. SciPy's is "
        "`pandas.read_csv` and `curve_fit`, without starting Python or importing. From memory, "
        "gradweave's time is parsing, differentiating, compiling and `gw_least_squares` with the "
        "standard errors, and SciPy's is `curve_fit` alone. `curve_fit` has its defaults, so it "
        "takes the Jacobian by finite differences."
    )
    yield table(["ms", "gradweave", "SciPy", "ratio", *VERDICT], rows)


def hard_fits() -> Iterator[str]:
    rows = []
    for name, *figures in lines_of(peers.script("mpmath", "fit_mpmath.py", COMMAND)):
        met = all(float(figure) >= least for figure, least in zip(figures, (6, 3, 6, 3)))
        rows.append([name, *figures, "≥ 6, ≥ 3", "yes" if met else "**no**"])
    yield (
        "`gradweave fit` with its defaults, on noisy data that `tests/bench/fit_mpmath.py` generates. "
        "Each figure is the fewest digits that agree with mpmath's answer at 50 digits."
    )
    yield table(["digits", "parameters, far start", "errors", "parameters, no start", "errors", *VERDICT], rows)


def fitting() -> Iterator[str]:
    yield from standard_problems()
    yield from large_fits()
    yield from hard_fits()
