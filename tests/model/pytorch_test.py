#!/usr/bin/env python3
"""PyTorch reproduces a model's predictions from its file alone, and a graph loads what PyTorch
wrote. Skipped unless the python3 on the PATH has torch and safetensors."""

import csv
import json
import os
import struct
import sys
import tempfile

try:
    import torch
    from safetensors import safe_open
    from safetensors.torch import load_file, save_file
except ImportError:
    sys.exit(77)

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from programs import BUILD, SOURCE, build, output_of

IRIS = f"{SOURCE}/examples/data/iris.csv"
ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh, "gelu": torch.nn.GELU}

LOADER = r"""
#include <gradweave.h>
int main(void) {
    gw_graph *g = gw_graph_new();
    const gw_layer a = gw_layer_new(g, "0", 3, 3, NULL), b = gw_layer_new(g, "2", 3, 1, NULL);
    const gw_node x = gw_const_tensor(g, NULL, (gw_shape){1, {3}}, (double[]){1, -2, 0.5});
    const gw_node y = gw_layer_net(&b, gw_layer_apply(&a, x));
    gw_load(g, "torch.safetensors");
    gw_save(g, "ours.safetensors");
    const int failed = gw_error(g) ? fputs(gw_error(g), stderr) + 1 : 0;
    printf("%.17g\n", gw_value_at(y, 0));
    gw_graph_free(g);
    return failed;
}
"""


def inputs_of(row, columns):
    for column in columns:
        if column["role"] == "number":
            yield (float(row[column["name"]]) - column["mean"]) / column["scale"]
        elif column["role"] == "text":
            yield from (float(row[column["name"]] == label) for label in column["labels"])


def check_model(*options):
    output_of(f"{BUILD}/gradweave", "train", IRIS, "--out", "model", "--epochs", "9", *options)
    metadata = safe_open("model", "pt").metadata()
    widths, columns = json.loads(metadata["widths"]), json.loads(metadata["columns"])
    target = columns.pop(int(metadata["target"]))
    layers = []
    for inputs, outputs in zip(widths, widths[1:]):
        layers += [ACTIVATIONS[metadata["activation"]](), torch.nn.Linear(inputs, outputs)]
    net = torch.nn.Sequential(*layers[1:])
    net.load_state_dict(load_file("model"))
    with open(IRIS) as table:
        y = net(torch.tensor([list(inputs_of(row, columns)) for row in csv.DictReader(table)]))
    y = y.softmax(1) if "labels" in target else y * target["scale"] + target["mean"]
    _, *rows = csv.reader(output_of(f"{BUILD}/gradweave", "predict", "model", IRIS).splitlines())
    ours = torch.tensor([[float(cell) for cell in row[-widths[-1]:]] for row in rows])
    torch.testing.assert_close(ours, y, rtol=1e-5, atol=1e-6)
    if "labels" in target:
        assert [row[0] for row in rows] == [target["labels"][i] for i in y.argmax(1)]


def check_convolution(shape, order, kernel):
    images = torch.randint(256, (6, *shape), dtype=torch.uint8)
    for path, items in (("images", images), ("labels", torch.arange(6, dtype=torch.uint8) % 3)):
        with open(path, "wb") as idx:
            idx.write(struct.pack(f">2xBB{items.dim()}I", 8, items.dim(), *items.shape))
            idx.write(items.numpy().tobytes())
    output_of(f"{BUILD}/gradweave", "train", "images", "--labels", "labels", "--out", "model",
              "--conv", "4,3", "--kernel", str(kernel), "--hidden", "5", "--epochs", "3")
    pixel = json.loads(safe_open("model", "pt").metadata()["columns"])[0]
    x = (images.permute(order) if order else images[:, None]).float()
    nn = torch.nn
    net = nn.Sequential(nn.Conv2d(x.shape[1], 4, kernel, padding="same"), nn.ReLU(), nn.MaxPool2d(2),
                        nn.Conv2d(4, 3, kernel, padding="same"), nn.ReLU(), nn.MaxPool2d(2),
                        nn.Flatten(), nn.Linear(6, 5), nn.ReLU(), nn.Linear(5, 3))
    net.load_state_dict(load_file("model"))
    _, *rows = csv.reader(output_of(f"{BUILD}/gradweave", "predict", "model", "images").splitlines())
    torch.testing.assert_close(torch.tensor([[float(cell) for cell in row[-3:]] for row in rows]),
                               net((x - pixel["mean"]) / pixel["scale"]).softmax(1))


def check_variables(dtype):
    net = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Tanh(), torch.nn.Linear(3, 1)).to(dtype)
    save_file({**net.state_dict(), "steps": torch.tensor(7)}, "torch.safetensors")
    expected = net.double()(torch.tensor([1, -2, 0.5], dtype=torch.float64)).item()
    assert abs(float(output_of("./loader")) - expected) < 1e-14
    torch.testing.assert_close(load_file("ours.safetensors"), dict(net.state_dict()), rtol=0, atol=0)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    torch.manual_seed(0)
    check_model()
    check_model("--hidden", "4,4", "--activation", "tanh", "--loss", "squared")
    check_model("--target", "sepal_width", "--ignore", "1", "--activation", "gelu")
    check_convolution((7, 9), None, 5)
    check_convolution((7, 9, 3), (0, 3, 1, 2), 3)
    check_convolution((2, 7, 9), (0, 1, 2, 3), 1)
    with open("loader.c", "w") as source:
        source.write(LOADER)
    build("loader", "loader.c")
    for dtype in (torch.float64, torch.float32, torch.float16, torch.bfloat16):
        check_variables(dtype)
