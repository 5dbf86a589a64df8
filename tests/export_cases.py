"""The graphs of export_cases.c, exported into the current folder."""

import json
import math
import os
import struct

from programs import BUILD, SOURCE, build, output_of


def export_cases(way):
    """Returns the cases, and the ops that none of them has. RANDOM_CASES sets how many are random."""
    build("cases", "-O0", f"{SOURCE}/tests/export_cases.c", f"{SOURCE}/tests/random_graph.c")
    lines = output_of("./cases", *os.environ.get("RANDOM_CASES", "").split(), way).splitlines()
    *cases, unseen = map(json.loads, lines)
    return cases, set(unseen.split())


def train_on_images():
    """Saves a model with convolution as "model". Returns the images' pixels, and its predictions."""
    images = [[(i * i + 5 * k * i) % 256 for i in range(48)] for k in range(6)]
    with open("images", "wb") as file:
        file.write(struct.pack(">4I", 0x803, 6, 8, 6) + bytes(sum(images, [])))
    with open("labels", "wb") as file:
        file.write(struct.pack(">2I", 0x801, 6) + bytes([0, 1, 2] * 2))
    gradweave("train", "images", "--labels", "labels", "--conv", "3,4", "--epochs", "3", "--out", "model")
    lines = gradweave("predict", "model", "images").splitlines()[1:]
    return images, [[float(cell) for cell in line.split(",")[1:]] for line in lines]


def gradweave(*arguments):
    return output_of(f"{BUILD}/gradweave", *arguments)


def numbers(port):
    return [float(word) for word in port[1].split()]


def assert_close(label, actual, expected, tolerance):
    assert len(actual) == len(expected), f"{label}: {len(actual)} numbers, not {len(expected)}"
    size = max(1, *map(abs, expected))
    for got, wanted in zip(actual, expected):
        assert math.isclose(got, wanted, abs_tol=tolerance * size), f"{label}: {got}, not {wanted}"
