#!/usr/bin/env python3
"""LSTM and GRU layers load PyTorch's files, and give its values and gradients, from the graph and
from a program. Skipped unless the python3 on the PATH has torch."""

import os
import random
import subprocess
import sys
import tempfile

try:
    import torch
    from safetensors.torch import load_file, save_file
except ImportError:
    sys.exit(77)

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from programs import build

PROGRAM = r"""
#include <gradweave.h>
#include <stdlib.h>
static double numbers[1 << 17];
static gw_node like_in_file(gw_graph *g, const gw_weights *file, const char *name) {
    const gw_tensor_info info = gw_weights_find(file, name);
    return info.name ? gw_tensor(g, name, info.shape, NULL) : (gw_node){0};
}
int main(int argc, char **argv) {
    size_t a[6] = {0};
    for (int i = 1; i < argc; i++) a[i - 1] = (size_t)atoi(argv[i]);
    gw_graph *g = gw_graph_new();
    gw_weights *file = gw_weights_read("given", NULL, NULL);
    gw_recurrent_state last;
    const gw_nn_recurrent_options options = {
        a[2], a[3], a[4], a[5], 0, {like_in_file(g, file, "h"), like_in_file(g, file, "c")}, &last};
    gw_node out[64], leaves[61];
    out[0] = (a[0] ? gw_nn_lstm : gw_nn_gru)(like_in_file(g, file, "x"), "rnn", a[1], &options);
    out[1] = last.h, out[2] = a[0] ? last.c : last.h;
    gw_load(g, "given");
    gw_node loss = gw_number(g, 0);
    for (size_t i = 0; i < 3; i++) loss = gw_add(loss, gw_sum(gw_sin(out[i])));
    const size_t n = gw_variables(loss, 61, leaves);
    gw_derive_all(loss, n, leaves, out + 3);
    gw_program *program = gw_compile(n, leaves, 3 + n, out);
    double *at = numbers;
    for (size_t i = 0; i < n; at += gw_size(leaves[i++])) gw_values(leaves[i], gw_size(leaves[i]), at);
    double *const results = at;
    gw_run(program, numbers, results);
    for (size_t i = 0; i < 3; at += gw_size(out[i++])) fwrite(at, sizeof *at, gw_size(out[i]), stdout);
    for (size_t i = 0; i < n; at += gw_size(leaves[i++])) gw_set_values(leaves[i], gw_size(leaves[i]), at);
    gw_save(g, "compiled");
    gw_load(g, "given");
    gw_backward(loss);
    at = numbers;
    for (size_t i = 0; i < n; at += gw_size(leaves[i++])) gw_grads(leaves[i], gw_size(leaves[i]), at);
    at = numbers;
    for (size_t i = 0; i < n; at += gw_size(leaves[i++])) gw_set_values(leaves[i], gw_size(leaves[i]), at);
    gw_save(g, "swept");
    const int failed = gw_error(g) ? fputs(gw_error(g), stderr) + 1 : 0;
    gw_program_free(program), gw_weights_free(file), gw_graph_free(g);
    return failed;
}
"""


def check(is_lstm):
    inputs, width = random.choice([1, 3, 10]), random.choice([1, 5, 19])
    layers, steps = random.randint(1, 3), random.choice([1, 2, 9])
    both, batch_first, no_bias, has_state = (random.random() < 0.5 for _ in range(4))
    batch = random.choice([(), (1,), (4,), (27,)])
    rnn = (torch.nn.LSTM if is_lstm else torch.nn.GRU)(
        inputs, width, layers, not no_bias, batch_first, bidirectional=both)
    given = {"x": torch.randn(*((*batch, steps) if batch_first else (steps, *batch)), inputs)}
    for name in "hc"[:has_state * (1 + is_lstm)]:
        given[name] = torch.randn(layers * (1 + both), *batch, width)
    for leaf in given.values():
        leaf.requires_grad_()
    given |= {f"rnn.{name}": weight for name, weight in rnn.named_parameters()}
    save_file(given, "given")
    settings = [str(int(n)) for n in (is_lstm, width, layers, both, batch_first, no_bias)]
    written = subprocess.run(["./recurrent", *settings], check=True, stdout=subprocess.PIPE).stdout

    first = (given["h"], given["c"]) if "c" in given else given.get("h")
    y, last = rnn(given["x"], first)
    values = torch.cat([part.flatten() for part in (y, *(last if is_lstm else (last, last)))])
    values.sin().sum().backward()
    close = {"rtol": 1e-10, "atol": 1e-11}
    torch.testing.assert_close(torch.frombuffer(bytearray(written), dtype=torch.double),
                               values.detach(), **close)
    for path in ("compiled", "swept"):
        torch.testing.assert_close(load_file(path), {k: v.grad for k, v in given.items()}, **close)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with open("recurrent.c", "w") as source:
        source.write(PROGRAM)
    build("recurrent", "recurrent.c")
    random.seed(1)
    torch.manual_seed(1)
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.double)
    for trial in range(40):
        check(trial % 2)
