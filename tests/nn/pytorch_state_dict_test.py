#!/usr/bin/env python3
"""A state_dict of torch.nn's own modules loads and gives their outputs. After more training here,
PyTorch loads ours, strictly, and gives our outputs. Skipped unless python3 has torch."""

import os
import subprocess
import sys
import tempfile

try:
    import torch
    from safetensors.torch import load_file, save_file
    from torch import nn
except ImportError:
    sys.exit(77)

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from programs import build

PROGRAM = r"""
#include <stdlib.h>
#include "../examples/networks/gpt.h"
static gw_node cnn(gw_node x) {
    x = gw_nn_conv(x, "0", 6, 3, &(gw_nn_conv_options){.padding = 1, .no_bias = true});
    x = gw_max_pool(gw_relu(gw_nn_batch_norm(x, "1", NULL)), 2, NULL);
    x = gw_nn_conv(x, "4", 4, 3, &(gw_nn_conv_options){.stride = 2, .groups = 2});
    return gw_nn_linear(gw_nn_flatten(gw_nn_batch_norm(x, "5", NULL)), "7", 3, NULL);
}
static gw_node memory(gw_node x) {
    const gw_nn_recurrent_options options = {.layers = 2, .bidirectional = true, .batch_first = true};
    x = gw_nn_lstm(gw_nn_embedding(x, "tokens", 11, 5), "lstm", 7, &options);
    return gw_nn_linear(x, "head", 3, &(gw_nn_linear_options){.no_bias = true});
}
static gw_node block(gw_node x) { return transformer_block(x, "block", 12, 3); }
static void write_values(gw_node y) {
    static float values[4096];
    if (gw_values_float(y, gw_size(y), values) == GW_OK) fwrite(values, sizeof *values, gw_size(y), stdout);
}
int main(int argc, char **argv) {
    static float input[4096];
    gw_node (*const networks[])(gw_node) = {cnn, memory, block};
    gw_shape shape = {0};
    for (int i = 2; i < argc; i++) shape.dims[shape.rank++] = (size_t)atoi(argv[i]);
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = GW_FLOAT});
    const gw_node x = gw_batch(g, "x", shape), y = networks[atoi(argv[1])](x);
    gw_set_floats(x, fread(input, sizeof *input, gw_size(x), stdin), input);
    gw_load(g, "theirs");
    write_values(y);
    gw_train(&(gw_objective){.loss = gw_mean(gw_sin(y)), .inputs = {x}},
             &(gw_rows){.count = shape.dims[0], .floats = {input}},
             &(gw_train_options){.optimizer = {.rate = 0.02}, .epochs = 3}, NULL);
    gw_save(g, "ours");
    write_values(y);
    const int failed = gw_error(g) ? fputs(gw_error(g), stderr) + 1 : 0;
    gw_graph_free(g);
    return failed;
}
"""


class Memory(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(11, 5)
        self.lstm = nn.LSTM(5, 7, 2, bidirectional=True, batch_first=True)
        self.head = nn.Linear(14, 3, bias=False)

    def forward(self, x):
        return self.head(self.lstm(self.tokens(x))[0])


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.block = nn.TransformerEncoderLayer(12, 3, 48, 0, "gelu", batch_first=True, norm_first=True)

    def forward(self, x):
        return self.block(x, nn.Transformer.generate_square_subsequent_mask(x.shape[1]), is_causal=True)


def cnn():
    return nn.Sequential(nn.Conv2d(3, 6, 3, padding=1, bias=False), nn.BatchNorm2d(6), nn.ReLU(),
                         nn.MaxPool2d(2), nn.Conv2d(6, 4, 3, 2, groups=2), nn.BatchNorm2d(4),
                         nn.Flatten(), nn.Linear(24, 3))


def check(index, make, x):
    # Training makes gains, biases and running statistics differ from their first values.
    model = make()
    adam = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(3):
        adam.zero_grad()
        model(x).cos().mean().backward()
        adam.step()
    save_file(model.state_dict(), "theirs")
    written = subprocess.run(["./state_dict", str(index), *map(str, x.shape)], check=True,
                             input=x.float().numpy().tobytes(), stdout=subprocess.PIPE).stdout
    loaded, trained = torch.frombuffer(bytearray(written), dtype=torch.float).chunk(2)
    torch.testing.assert_close(loaded, model.eval()(x).flatten(), rtol=1e-4, atol=1e-5)

    fresh, ours, theirs = make().eval(), load_file("ours"), model.state_dict()
    fresh.load_state_dict(ours, strict=True)
    torch.testing.assert_close(trained, fresh(x).flatten(), rtol=1e-4, atol=1e-5)
    for name in (name for name in theirs if "weight" in name or "running" in name):
        assert not torch.equal(ours[name], theirs[name]), f"training left {name} alone"


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with open("state_dict.c", "w") as source:
        source.write(PROGRAM)
    build("state_dict", "state_dict.c")
    torch.manual_seed(1)
    torch.set_num_threads(1)
    check(0, cnn, torch.randn(5, 3, 11, 14))
    check(1, Memory, torch.randint(11, (3, 9)))
    check(2, Block, torch.randn(2, 7, 12))
