#!/usr/bin/env python3
"""Each optimizer takes PyTorch's steps, with parameter groups, a frozen variable and a changing
rate. Skipped unless the python3 on the PATH has torch."""

import os
import sys
import tempfile

try:
    import torch
except ImportError:
    sys.exit(77)

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from programs import build, output_of

PROGRAM = r"""
#include <gradweave.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    gw_graph *g = gw_graph_new();
    const gw_node x = gw_const(g, 0), w[] = {gw_var(g, "a.weight", 1.5), gw_var(g, "a.bias", -0.25),
                                             gw_var(g, "b.weight", 0.5), gw_var(g, "b.bias", 2)};
    const gw_node loss = gw_square(gw_add(gw_mul(gw_sin(gw_add(gw_mul(w[0], x), w[1])), w[2]), w[3]));
    const gw_override overrides[] = {{.names = "*.bias", .weight_decay = GW_ZERO},
                                     {.names = "b.*", .rate = 0.005, .weight_decay = 0.3},
                                     {w[3], .frozen = true}};
    const gw_optimizer_options options = {(gw_method)atoi(argv[1]), 0.02, atof(argv[argc - 1]),
        .weight_decay = 0.1, .clip_norm = 4, .n_overrides = 3, .overrides = overrides};
    gw_trainer *trainer = gw_trainer_new(&(gw_objective){loss, .inputs = {x}},
                                         &(gw_train_options){.optimizer = options});
    for (int step = 0; step < 30; step++) {
        gw_trainer_steps(trainer, &(gw_rows){1, .doubles = {&(double){step % 5 - 2}}}, NULL);
        gw_trainer_set_rate(trainer, 0.95 * gw_trainer_rate(trainer));
        for (int i = 0; i < 4; i++) printf("%.17g\n", gw_value(w[i]));
    }
    const int failed = gw_error(g) ? fputs(gw_error(g), stderr) + 1 : 0;
    gw_trainer_free(trainer);
    gw_graph_free(g);
    return failed;
}
"""


def check(method, given_momentum, kind, **options):
    w = [torch.tensor(v, dtype=torch.double, requires_grad=v != 2) for v in (1.5, -0.25, 0.5, 2)]
    groups = [{"params": w[:1]}, {"params": w[1:2], "weight_decay": 0},
              {"params": w[2:3], "lr": 0.005, "weight_decay": 0.3}]
    optimizer = kind(groups, lr=0.02, weight_decay=0.1, **options)
    expected = []
    for step in range(30):
        optimizer.zero_grad()
        ((w[0] * (step % 5 - 2) + w[1]).sin() * w[2] + w[3]).square().backward()
        norm = torch.stack([each.grad for each in w[:3]]).norm()
        for each, group in zip(w, optimizer.param_groups):
            each.grad *= 4 / max(norm, 4)
            group["lr"] = 0.02 * 0.95 ** step / (4 if each is w[2] else 1)
        optimizer.step()
        expected += [each.item() for each in w]
    ours = [float(line) for line in output_of("./steps", str(method), str(given_momentum)).split()]
    torch.testing.assert_close(ours, expected, rtol=1e-11, atol=1e-13)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with open("steps.c", "w") as source:
        source.write(PROGRAM)
    build("steps", "steps.c")
    check(0, 0, torch.optim.Adam)
    check(1, 0, torch.optim.AdamW)
    check(2, 0, torch.optim.SGD)
    check(3, 0, torch.optim.SGD, momentum=0.9)
    check(4, 0, torch.optim.SGD, momentum=0.9, nesterov=True)
    check(5, 0, torch.optim.RMSprop)
    check(5, 0.8, torch.optim.RMSprop, momentum=0.8)
