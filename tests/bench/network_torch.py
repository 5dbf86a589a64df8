"""PyTorch on a network problem: eager, without modules, and with its fused updates."""

import os

import torch
import torch.nn.functional as functional

from network_peer import Array, Network, asked, check_predictions, check_training
from network_peer import read_problem, time_steps

MOST_STEPS = 256  # each is slow enough that more would only use up the time

torch.set_num_threads(len(os.sched_getaffinity(0)))
torch.set_flush_denormal(True)

problem = read_problem()
network = Network(
    problem.layers,
    dense=torch.addmm,
    sigmoid=torch.sigmoid,
    tanh=torch.tanh,
    relu=torch.relu,
    squared_error=lambda o, t: functional.mse_loss(o, t, reduction="sum"),
    cross_entropy=functional.cross_entropy,
)
weights = [torch.tensor(w, requires_grad=not asked("predict")) for w in problem.parameters]
adam = torch.optim.Adam(weights, lr=problem.rate, fused=True) if network.adam else None
Batches = list[tuple[Array, Array]]


def train(batches: Batches) -> None:
    for x, t in batches:
        loss = network.loss(weights, x, t)
        if adam:
            loss.backward()
            adam.step()
            adam.zero_grad()
        else:
            gradients = torch.autograd.grad(loss, weights)
            with torch.no_grad():
                torch._foreach_add_(weights, gradients, alpha=-problem.rate)


@torch.inference_mode()
def predict(batches: Batches) -> list[Array]:
    return [network.outputs(weights, x) for x, _ in batches]


def main() -> None:
    inputs, targets = (torch.tensor(a[:MOST_STEPS]) for a in (problem.inputs, problem.targets))
    batches = list(zip(inputs, targets.argmax(2) if adam else targets))
    checked = batches[: problem.checked_steps]
    if asked("predict"):
        check_predictions(torch.stack(predict(checked)).numpy())
    else:
        train(checked)
        loss = network.loss(weights, *batches[0]).item()
        check_training(problem, loss, [w.detach().numpy() for w in weights])
    work = predict if asked("predict") else train
    time_steps(lambda: work(batches), len(batches))


main()
