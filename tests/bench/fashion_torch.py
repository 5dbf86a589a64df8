"""PyTorch's side of fashion_cnn.c. It takes its first three arguments, then deep_peer.py's."""

import sys
import time

import numpy as np
import torch

from deep_peer import convnet_logits, read_problem
from deep_torch import TorchLayers
from network_peer import Array


def read_images(folder: str, part: str) -> tuple[Array, Array]:
    pixels = np.fromfile(f"{folder}/{part}-images-idx3-ubyte", np.uint8, offset=16)
    classes = np.fromfile(f"{folder}/{part}-labels-idx1-ubyte", np.uint8, offset=8)
    return torch.tensor(pixels).reshape(-1, 1, 28, 28) / 255, torch.tensor(classes).long()


def main(folder: str, epochs: str, rate: str, *command: str) -> None:
    problem = read_problem(command)
    nn, batch = TorchLayers(problem), len(problem.batches[0][0])
    images, classes = read_images(folder, "train")
    torch.manual_seed(0)
    adam = torch.optim.Adam(nn.weights.values(), lr=float(rate), fused=True)

    start = time.perf_counter()
    orders = (torch.randperm(len(images)) for _ in range(int(epochs)))
    batches = [rows for order in orders for rows in order.split(batch)]
    for step, rows in enumerate(batches):
        adam.param_groups[0]["lr"] = float(rate) * (1 - step / len(batches))
        nn.take_step(adam, [images[rows], classes[rows]])
    print("microseconds", 1e6 * (time.perf_counter() - start))

    nn.training = False
    images, classes = read_images(folder, "t10k")
    with torch.inference_mode():
        answers = torch.cat([convnet_logits(nn, part).argmax(1) for part in images.split(batch)])
    print("accuracy", (answers == classes).double().mean().item())


main(*sys.argv[1:])
