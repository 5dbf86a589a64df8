"""PyTorch on a deep network: eager, with its own recurrent layers, attention and fused updates."""

import os
import sys
from collections.abc import Callable

import torch
import torch.nn.functional as functional

from deep_peer import ADAM_EPSILON, ADAM_RATE, CHECKED_STEPS, SGD_RATE, Layers, Problem
from deep_peer import check_movement, read_problem
from network_peer import Array, time_steps

torch.set_num_threads(len(os.sched_getaffinity(0)))
torch.set_flush_denormal(True)


class TorchLayers(Layers):
    relu, gelu, tanh, exp = map(staticmethod, (torch.relu, functional.gelu, torch.tanh, torch.exp))

    def __init__(self, problem: Problem) -> None:
        first = {name: torch.tensor(w) for name, w in problem.weights.items()}
        super().__init__(problem, {name: torch.nn.Parameter(w) for name, w in first.items()})
        self.statistics = {name: torch.tensor(s) for name, s in problem.statistics.items()}
        self.given_noise = [torch.tensor(noise) for noise in problem.noise]
        self.modules: dict[str, torch.nn.Module] = {}
        self.training = True

    def flatten(self, images: Array) -> Array:
        return images.flatten(1)

    def dense(self, name: str, x: Array) -> Array:
        return functional.linear(x, *self.both(name))

    def conv(self, name: str, x: Array, stride: int, pad: int, gap: int, groups: int) -> Array:
        conv = (functional.conv1d, functional.conv2d, functional.conv3d)[x.ndim - 3]
        return conv(x, *self.both(name), stride, pad, gap, groups)

    def max_pool(self, x: Array, window: int) -> Array:
        pool = (functional.max_pool1d, functional.max_pool2d, functional.max_pool3d)[x.ndim - 3]
        return pool(x, window)

    def batch_norm(self, name: str, x: Array) -> Array:
        running = (self.statistics[f"{name}.running_{part}"] for part in ("mean", "var"))
        return functional.batch_norm(x, *running, *self.both(name), training=self.training)

    def layer_norm(self, name: str, x: Array) -> Array:
        return functional.layer_norm(x, x.shape[-1:], *self.both(name))

    def embed(self, name: str, tokens: Array) -> Array:
        table = self.weights[f"{name}.weight"]
        return functional.embedding(tokens, table, sparse=self.problem.is_sparse)

    def recur(self, name: str, x: Array) -> Array:
        if name not in self.modules:
            width = self.weights[f"{name}.weight_hh_l0"].shape[1]
            kind = torch.nn.GRU if self.problem.kind == "gru" else torch.nn.LSTM
            module = kind(x.shape[2], width, batch_first=True)
            for part in module.state_dict():
                setattr(module, part, self.weights[f"{name}.{part}"])
            self.modules[name] = module
        return self.modules[name](x)[0]

    def attend(self, name: str, x: Array, heads: int) -> Array:
        projection = (self.weights[f"{name}.in_proj_{part}"] for part in ("weight", "bias"))
        parts = functional.linear(x, *projection).chunk(3, -1)
        q, k, v = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.dense(f"{name}.out_proj", mixed.transpose(1, 2).flatten(2))

    def class_loss(self, logits: Array, classes: Array) -> Array:
        return functional.cross_entropy(logits.flatten(0, -2), classes.flatten())

    def bit_loss(self, logits: Array, targets: Array) -> Array:
        return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")

    def noise(self, like: Array) -> Array:
        return self.given_noise.pop(0) if self.given_noise else torch.randn_like(like)

    def with_slopes(self, f: Callable[[Array], Array], points: Array) -> tuple[Array, Array, Array]:
        points = points.detach().requires_grad_()
        u = f(points)
        (slopes,) = torch.autograd.grad(u.sum(), points, create_graph=True)
        return u, slopes, *torch.autograd.grad(slopes[:, 0].sum(), points, create_graph=True)

    def take_step(self, optimizer: torch.optim.Optimizer, batch: list[Array]) -> Array:
        loss = self.loss(batch)
        loss.backward(inputs=list(self.weights.values()))
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()


def main() -> None:
    problem = read_problem(sys.argv[1:])
    nn = TorchLayers(problem)
    optimizer = (
        torch.optim.SGD(nn.weights.values(), lr=SGD_RATE)
        if problem.is_sparse
        else torch.optim.Adam(nn.weights.values(), lr=ADAM_RATE, eps=ADAM_EPSILON, fused=True)
    )
    batches = [[torch.tensor(array) for array in batch] for batch in problem.batches]
    for batch in batches[:CHECKED_STEPS]:
        print("check", nn.take_step(optimizer, batch).item())
    check_movement(problem, {name: w.detach().numpy() for name, w in nn.weights.items()})
    time_steps(lambda: [nn.take_step(optimizer, batch) for batch in batches], len(batches))


if __name__ == "__main__":
    main()
