"""What JAX and PyTorch share of the deep networks: the problem, and each network's loss.

Their arguments are a command of deep.c: the path of the program, and its own arguments.
"""

import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load_file

from network_peer import Array

CHECKED_STEPS = 3
CLASS_INPUTS = {"lenet": [1], "convnet": [1], "vae": [], "pinn": []}  # else both
SGD_RATE, ADAM_RATE, ADAM_EPSILON = 0.1, 0.001, 0.001
VISCOSITY = 0.05


@dataclass(frozen=True)
class Problem:
    kind: str
    words: list[str]
    weights: dict[str, np.ndarray]  # with PyTorch's names and layouts
    statistics: dict[str, np.ndarray]  # of batch norm
    batches: list[list[np.ndarray]]  # [step][input]
    noise: list[np.ndarray]  # for each step, what gradweave draws; or empty

    @property
    def is_sparse(self) -> bool:
        """It is trained by SGD, which leaves the rows of a table alone unless they are used."""
        return self.kind == "embedding"


def read_problem(command: Sequence[str]) -> Problem:
    program, kind, *words = command
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, "--export", folder, kind, *words], check=True)
        state, rows = (load_file(f"{folder}/{name}") for name in ("state", "rows"))
    noise = rows.pop("noise", [])
    inputs = [rows[name] for name in sorted(rows)]
    for k in CLASS_INPUTS.get(kind, [0, 1]):
        inputs[k] = inputs[k].astype(np.int64)
    weights = {name: state[name] for name in sorted(state) if "weight" in name or "bias" in name}
    statistics = {name: state[name] for name in state if "running" in name}
    batches = [list(step) for step in zip(*inputs)]
    return Problem(kind, words, weights, statistics, batches, list(noise))


def check_movement(problem: Problem, trained: dict[str, np.ndarray]) -> None:
    for name, first in problem.weights.items():
        print("check", np.linalg.norm(trained[name].astype(np.float64) - first))


class Layers(ABC):
    """One library's layers, which find their weights by name."""

    relu: Callable[[Array], Array]
    gelu: Callable[[Array], Array]
    tanh: Callable[[Array], Array]
    exp: Callable[[Array], Array]

    def __init__(self, problem: Problem, weights: dict[str, Array]) -> None:
        self.problem, self.weights = problem, weights

    def loss(self, batch: list[Array]) -> Array:
        return LOSSES[self.problem.kind](self, *batch)

    def both(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")

    def images(self, x: Array) -> Array:
        """From [batch][channels][...] to the layout that the library prefers."""
        return x

    @abstractmethod
    def flatten(self, images: Array) -> Array: ...

    @abstractmethod
    def dense(self, name: str, x: Array) -> Array: ...

    @abstractmethod
    def conv(self, name: str, x: Array, stride: int, pad: int, gap: int, groups: int) -> Array: ...

    @abstractmethod
    def max_pool(self, x: Array, window: int) -> Array: ...

    @abstractmethod
    def batch_norm(self, name: str, x: Array) -> Array: ...

    @abstractmethod
    def layer_norm(self, name: str, x: Array) -> Array: ...

    @abstractmethod
    def embed(self, name: str, tokens: Array) -> Array: ...

    @abstractmethod
    def recur(self, name: str, x: Array) -> Array:
        """The states of an LSTM or a GRU, as the problem says, for x [batch][step][feature]."""

    @abstractmethod
    def attend(self, name: str, x: Array, heads: int) -> Array:
        """Causal multi-head attention."""

    @abstractmethod
    def class_loss(self, logits: Array, classes: Array) -> Array:
        """The mean."""

    @abstractmethod
    def bit_loss(self, logits: Array, targets: Array) -> Array:
        """The sum."""

    @abstractmethod
    def noise(self, like: Array) -> Array: ...

    @abstractmethod
    def with_slopes(self, f: Callable[[Array], Array], points: Array) -> tuple[Array, Array, Array]:
        """f, its gradient, and the gradient of that gradient's first column, at each point."""


def lenet(nn: Layers, images: Array, classes: Array) -> Array:
    x = nn.max_pool(nn.relu(nn.conv("conv1", nn.images(images), 1, 2, 1, 1)), 2)
    x = nn.flatten(nn.max_pool(nn.relu(nn.conv("conv2", x, 1, 0, 1, 1)), 2))
    x = nn.relu(nn.dense("fc2", nn.relu(nn.dense("fc1", x))))
    return nn.class_loss(nn.dense("fc3", x), classes)


def convnet_logits(nn: Layers, images: Array) -> Array:
    """The layers that convnet.h describes."""
    x = nn.images(images)
    for place, word in enumerate(nn.problem.words[1:]):
        kind, *sizes = word.split(",")
        name, numbers = f"{kind}{place}", [int(size) for size in sizes]
        if kind == "conv":
            stride, gap, groups = (numbers[2:] + [1, 1, 1])[:3]
            x = nn.conv(name, x, stride, gap * (numbers[1] - 1) // 2, gap, groups)
        elif kind == "dense":
            x = nn.dense(name, nn.flatten(x))
        elif kind == "pool":
            x = nn.max_pool(x, *numbers)
        else:
            x = nn.batch_norm(name, x) if kind == "norm" else nn.relu(x)
    return x


def convnet(nn: Layers, images: Array, classes: Array) -> Array:
    return nn.class_loss(convnet_logits(nn, images), classes)


def recurrent(nn: Layers, tokens: Array, following: Array) -> Array:
    states = nn.recur("memory", nn.embed("tokens", tokens))
    return nn.class_loss(nn.dense("head", states), following)


def gpt(nn: Layers, tokens: Array, following: Array) -> Array:
    heads, blocks = map(int, nn.problem.words[0].split("x")[3:])
    x = nn.embed("tokens", tokens) + nn.weights["places.weight"]
    for block in (f"block{k}" for k in range(blocks)):
        x = x + nn.attend(f"{block}.self_attn", nn.layer_norm(f"{block}.norm1", x), heads)
        wide = nn.gelu(nn.dense(f"{block}.linear1", nn.layer_norm(f"{block}.norm2", x)))
        x = x + nn.dense(f"{block}.linear2", wide)
    return nn.class_loss(nn.dense("head", nn.layer_norm("norm", x)), following)


def vae(nn: Layers, images: Array) -> Array:
    hidden = nn.relu(nn.dense("encoder", images))
    mean, log_variance = nn.dense("mean", hidden), nn.dense("log_variance", hidden)
    code = mean + nn.exp(0.5 * log_variance) * nn.noise(mean)
    logits = nn.dense("pixels", nn.relu(nn.dense("decoder", code)))
    divergence = 0.5 * (mean * mean + nn.exp(log_variance) - log_variance - 1).sum()
    return (nn.bit_loss(logits, images) + divergence) / len(images)


def pinn(nn: Layers, points: Array, given: Array, known: Array) -> Array:
    def solution(x: Array) -> Array:
        for name in ("fc1", "fc2", "fc3"):
            x = nn.tanh(nn.dense(name, x))
        return nn.dense("fc4", x)[:, 0]

    u, slopes, curvatures = nn.with_slopes(solution, points)
    residual = slopes[:, 1] + u * slopes[:, 0] - VISCOSITY * curvatures[:, 0]
    return (residual**2 + known * (u - given) ** 2).mean()


def embedding(nn: Layers, tokens: Array, classes: Array) -> Array:
    return nn.class_loss(nn.dense("head", nn.embed("tokens", tokens)), classes)


LOSSES: dict[str, Callable[..., Array]] = {
    "lstm": recurrent,
    "gru": recurrent,
    **{loss.__name__: loss for loss in (lenet, convnet, gpt, vae, pinn, embedding)},
}
