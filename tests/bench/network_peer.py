"""What the peers in Python share: the problem, the network, the checks and the timing.

Their arguments are the path of network_export, followed by those of network_problem.h.
"""

import io
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any  # JAX's or PyTorch's


@dataclass(frozen=True)
class Problem:
    layers: int
    batch: int
    checked_steps: int
    rate: float
    inputs: np.ndarray  # [step][row][column], as are the targets
    targets: np.ndarray
    parameters: list[np.ndarray]


def asked(word: str) -> bool:
    return word in sys.argv[2:]


def read_problem() -> Problem:
    stream = io.BytesIO(subprocess.check_output(sys.argv[1:]))
    facts = json.loads(stream.readline())
    arrays = []
    while header := stream.read(16):
        rows, cols = np.frombuffer(header, np.uint64).tolist()
        values = np.frombuffer(stream.read(8 * rows * cols)).reshape(rows, cols)
        arrays.append(values.astype(np.float64 if asked("double") else np.float32))
    inputs, targets = (rows.reshape(-1, facts["batch"], rows.shape[1]) for rows in arrays[:2])
    parameters = [array[0] if k % 2 else array for k, array in enumerate(arrays[2:])]
    return Problem(**facts, inputs=inputs, targets=targets, parameters=parameters)


@dataclass(frozen=True)
class Network:
    """The problem's network, over one library's functions."""

    layers: int
    dense: Callable[[Array, Array, Array], Array]  # (b, x, W) to b + x·W
    sigmoid: Callable[[Array], Array]
    tanh: Callable[[Array], Array]
    relu: Callable[[Array], Array]
    squared_error: Callable[[Array, Array], Array]  # the sum of the squares
    cross_entropy: Callable[[Array, Array], Array]  # the mean over the rows
    adam: bool = asked("adam")
    recurrent: bool = asked("recurrent")

    def last_state(self, w: Sequence[Array], x: Array) -> Array:
        n = w[0].shape[0]
        state = self.tanh(self.dense(w[1], x[:, :n], w[0]))
        for t in range(n, x.shape[1], n):
            state = self.tanh(self.dense(self.dense(w[1], x[:, t : t + n], w[0]), state, w[-1]))
        return state

    def scores(self, w: Sequence[Array], x: Array) -> Array:
        if self.recurrent:
            x = self.last_state(w, x)
        last = 2 * self.layers - 2
        for k in range(2 if self.recurrent else 0, last, 2):
            x = (self.relu if self.adam else self.sigmoid)(self.dense(w[k + 1], x, w[k]))
        return self.dense(w[last + 1], x, w[last])

    def outputs(self, w: Sequence[Array], x: Array) -> Array:
        return self.sigmoid(self.scores(w, x))

    def loss(self, w: Sequence[Array], x: Array, t: Array) -> Array:
        if self.adam:
            return self.cross_entropy(self.scores(w, x), t)
        return self.squared_error(self.outputs(w, x), t) * (0.5 / x.shape[0])


def check_training(problem: Problem, loss: Array, trained: Sequence[Array]) -> None:
    print("check", float(loss))
    for first, now in zip(problem.parameters, trained):
        print("check", np.linalg.norm(np.asarray(now, np.float64) - first))


def check_predictions(outputs: Array) -> None:
    """As bench_check_all does."""
    values = np.asarray(outputs, np.float64).ravel()
    print("check", values @ (2 + np.sin(np.arange(values.size))))


def time_steps(work: Callable[[], object], steps: int) -> None:
    """Prints the best time of a step, where `work` does `steps` of them."""
    work()
    deadline = time.perf_counter() + float(os.environ.get("BENCH_SECONDS", 0.6))
    times: list[float] = []
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print("microseconds", 1e6 * min(times) / steps)
