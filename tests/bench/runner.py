"""Runs benchmark programs, pinned to cores, and reads the figures that they print."""

import math
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cells import number

SOURCES = Path(__file__).resolve().parent
BUILD = Path.cwd()  # where make runs
PROGRAMS = BUILD / "tests/bench"
TRIAL = "BENCH_SECONDS" in os.environ
CORES = sorted(os.sched_getaffinity(0))

# How far results may differ, relatively. Training in float gathers rounding errors.
EXACT, ROUNDED = 1e-9, 1e-3

# These would hold a BLAS to kernels that are not the CPU's best.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
AVX2_ONLY = {
    "GRADWEAVE_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    # XLA's YNNPACK kernels ignore the first flag, so the second turns them off.
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2 --xla_cpu_experimental_ynn_fusion_type=",
}

Command = tuple[str, ...]
complaints: list[str] = []


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def complain(message: str) -> None:
    log(f"error: {message}")
    complaints.append(message)


@dataclass
class Result:
    """What a program printed. A figure that it did not give is NaN."""

    command: Command = ()
    figures: dict[str, float] = field(default_factory=dict)
    checks: list[float] = field(default_factory=list)
    version: str = ""

    def __getitem__(self, name: str) -> float:
        return self.figures.get(name, math.nan)

    @property
    def time(self) -> float:
        return self["microseconds"]

    def read(self, output: str) -> None:
        """Keeps the best of each figure so far."""
        self.checks = []
        for line in output.splitlines():
            name, _, text = line.partition(" ")
            if name == "version":
                self.version = text
            elif name == "check":
                self.checks.append(float(text))
            else:
                best = max if name == "gflops" else min
                self.figures[name] = best(float(text), self.figures.get(name, float(text)))

    def agrees_with(self, other: "Result", tolerance: float) -> bool:
        return 0 < len(self.checks) == len(other.checks) and all(
            math.isclose(a, b, rel_tol=tolerance) for a, b in zip(self.checks, other.checks)
        )


def gradweave(program: str, *arguments: str) -> Command:
    return (str(PROGRAMS / program), *arguments)


def measure(command: Command, cores: int = 1, avx2: bool = False, rounds: int = 3) -> Result:
    """The best figures of several runs. An empty command stands for a peer that is missing."""
    return measure_once(command, cores, avx2, rounds)


# Apart from `measure`, since a cache tells an argument that is left out from its default.
@cache
def measure_once(command: Command, cores: int, avx2: bool, rounds: int) -> Result:
    if not command or cores > len(CORES):
        return Result()
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    environment |= dict.fromkeys(THREAD_COUNTS, str(cores)) | (AVX2_ONLY if avx2 else {})
    environment["PYTHONDONTWRITEBYTECODE"] = "1"
    pinned = ("taskset", "-c", ",".join(map(str, CORES[-cores:])), *command)
    result = Result(pinned)
    for _ in range(1 if TRIAL else rounds):
        run = subprocess.run(pinned, env=environment, capture_output=True, text=True)
        if run.returncode != 0:
            complain(f"{shlex.join(pinned)} ended with {run.returncode}: {run.stderr.strip()}")
            return Result()
        result.read(run.stdout)
    log(f"{number(result.time, ' µs'):>14}  {'(AVX2) ' * avx2}{shlex.join(pinned)}")
    return result


def agreed_times(results: list[Result], tolerance: float) -> list[float]:
    """Their times, which count only if all that ran computed the same numbers."""
    ran = [result for result in results if result.command]
    for other in ran[1:]:
        if not other.agrees_with(ran[0], tolerance):
            pair = (f"{shlex.join(each.command)} gives {each.checks}" for each in (ran[0], other))
            complain(", but ".join(pair))
            return [math.nan] * len(results)
    return [result.time for result in results]
