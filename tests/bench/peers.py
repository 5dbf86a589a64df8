"""Finds the peers, under the prefix PEERS or on the system, and builds their programs.

A peer that is missing has an empty command. What is built stays in the build folder.
"""

import hashlib
import os
import resource
import shlex
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

from runner import PROGRAMS, SOURCES, Command, complain, gradweave, log

PREFIX = Path(os.environ["PEERS"]).resolve() if os.environ.get("PEERS") else None
BUILT = PROGRAMS / "peers"
CC = shlex.split(os.environ.get("CC") or "cc")
CXX = shlex.split(os.environ.get("CXX") or "c++")

# By name: the pkg-config package, the library, and the program's source. pkg-config's own list of
# libraries is not used, as Debian's for ADOL-C names one that the package does not bring.
LIBRARIES = {
    "CppAD": ("cppad", "cppad_lib", "scalar_cppad.cpp"),
    "ADOL-C": ("adolc", "adolc", "scalar_adolc.cpp"),
    "CasADi": ("casadi", "casadi", "scalar_casadi.cpp"),
    "FANN": ("fann", "fann", "network_fann.c"),
    "cminpack": ("cminpack", "cminpack", "mgh.c"),
}
MODULES = {
    "JAX": "jax",
    "PyTorch": "torch",
    "scikit-learn": "scikit-learn",
    "SciPy": "scipy",
    "mpmath": "mpmath",
}

# CasADi's C gets the first of these that the compiler finishes in so many seconds of CPU time.
GENERATED_C_ATTEMPTS = (("-O2", 15), ("-O1", 40))


def output_of(*command: str) -> str:
    """Empty if the command fails."""
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def pkg_config(*arguments: str) -> str:
    path = [f"{PREFIX}/{folder}/pkgconfig" for folder in ("lib", "share") if PREFIX]
    path.append(os.environ.get("PKG_CONFIG_PATH", ""))
    return output_of("env", f"PKG_CONFIG_PATH={':'.join(path)}", "pkg-config", *arguments)


def python() -> str:
    own = PREFIX and PREFIX / "bin/python3"
    return str(own) if own and own.exists() else sys.executable


@cache
def version(name: str) -> str:
    """Empty for a peer that is missing."""
    if name in LIBRARIES:
        return pkg_config("--modversion", LIBRARIES[name][0])
    program = f"from importlib.metadata import version; print(version('{MODULES[name]}'))"
    return output_of(python(), "-c", program)


def built_path(stem: str, *ingredients: str) -> Path:
    """A name that changes with whatever goes into the file."""
    BUILT.mkdir(parents=True, exist_ok=True)
    return BUILT / f"{stem}-{hashlib.sha256(repr(ingredients).encode()).hexdigest()[:10]}"


@cache
def program(name: str) -> Command:
    if not version(name):
        return ()
    package, linked, file = LIBRARIES[name]
    source, top = SOURCES / file, SOURCES.parent.parent
    command = [*CC] if source.suffix == ".c" else [*CXX, "-std=c++17"]
    command += ["-O3", "-DNDEBUG", f"-I{top}/include", f"-I{top}/src", str(source)]
    command += shlex.split(pkg_config("--cflags", package))
    folder = pkg_config("--variable=libdir", package)
    command += [f"-L{folder}", f"-Wl,-rpath,{folder}", f"-l{linked}", "-ldl", "-lm"]
    texts = (path.read_text() for path in (source, *sorted(SOURCES.glob("*.h"))))
    target = built_path(source.stem, version(name), *command, *texts)
    if not target.exists():
        log(f"building {file}")
        if subprocess.run([*command, "-o", target]).returncode != 0:
            complain(f"{file} does not build")
            return ()
    return (str(target),)


def library(name: str, *arguments: str) -> Command:
    return program(name) and (*program(name), *arguments)


def script(name: str, file: str, *arguments: str) -> Command:
    return (python(), str(SOURCES / file), *arguments) if version(name) else ()


def network_script(name: str, *arguments: str) -> Command:
    return script(name, f"network_{MODULES[name]}.py", *gradweave("network_export", *arguments))


def runs_out_of_time(seconds: int, command: list[str], code: str) -> bool:
    before = sum(os.times()[2:4])  # the CPU time of child processes
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (seconds, seconds))
    run = subprocess.run(command, input=code, text=True, capture_output=True, preexec_fn=limit)
    late = sum(os.times()[2:4]) - before > seconds / 2  # the limit counts time more coarsely
    if run.returncode != 0 and not late:
        complain(f"{shlex.join(command)}: {run.stderr.strip()}")
    return run.returncode != 0 and late


@cache
def generated_c(workload: str) -> Command:
    """CasADi's C, compiled. An attempt that ran out of time is remembered and not repeated."""
    if not program("CasADi"):
        return ()
    code = output_of(*library("CasADi", workload, "source"))
    for level, seconds in GENERATED_C_ATTEMPTS:
        command = [*CC, level, "-march=native", "-fno-math-errno", "-shared", "-fPIC", "-xc", "-"]
        target = built_path(workload + level, *command, code).with_suffix(".so")
        gave_up = target.with_suffix(".gave-up")
        if not target.exists() and not gave_up.exists():
            log(f"compiling CasADi's C for {workload} at {level}, for at most {seconds} s")
            if runs_out_of_time(seconds, [*command, "-o", str(target), "-lm"], code):
                gave_up.touch()
        if target.exists():
            return library("CasADi", workload, str(target))
    return ()
