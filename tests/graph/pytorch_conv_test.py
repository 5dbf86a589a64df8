#!/usr/bin/env python3
"""Values, gradients and Hessian-vector products of convolution and pooling agree with PyTorch's,
over seeded shapes and options. Skipped unless the python3 on the PATH has torch."""

import os
import random
import subprocess
import sys
import tempfile

try:
    import torch
    import torch.nn.functional as F
except ImportError:
    sys.exit(77)

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from programs import build

PROGRAM = r"""
#include <gradweave.h>
#include <string.h>
static double numbers[1 << 24];
static void read_sizes(size_t n, size_t *sizes) {
    for (size_t i = 0; i < n; i++) sizes[i] = fread(numbers, 8, 1, stdin) ? (size_t)*numbers : 0;
}
static gw_node read_tensor(gw_graph *g, size_t rank) {
    gw_shape shape = {rank, {0}};
    read_sizes(rank, shape.dims);
    const gw_node leaf = gw_tensor(g, NULL, shape, NULL);
    gw_set_values(leaf, fread(numbers, 8, gw_size(leaf), stdin), numbers);
    return leaf;
}
int main(int argc, char **argv) {
    gw_graph *g = gw_graph_new_with(&(gw_graph_options){.type = argc > 1 ? GW_FLOAT : GW_DOUBLE});
    for (size_t head[3]; read_sizes(3, head), head[1] && !gw_error(g);) {
        const size_t op = head[0], axes = head[1];
        gw_conv_options c = {.groups = head[2]};
        gw_pool_options p = {.window = {0}};
        size_t *lists[] = {c.stride, c.padding, c.dilation, c.output_padding,
                           p.stride, p.padding, p.dilation, p.window};
        for (size_t i = 0; i < 4; i++) read_sizes(axes, lists[op / 2 * 4 + i]);
        gw_node xs[2], vs[2], out[5];
        const size_t n = op < 2 ? 2 : 1;
        for (size_t k = 0; k < 2 * n; k++) (k < n ? xs : vs)[k % n] = read_tensor(g, 2 + axes);
        out[0] = op < 2 ? (op ? gw_conv_transpose : gw_conv)(xs[0], xs[1], &c)
                        : (op == 2 ? gw_max_pool : gw_mean_pool)(xs[0], 0, &p);
        const gw_node loss = gw_sum(gw_sin(out[0]));
        for (size_t k = 0; k < n; k++) out[1 + k] = gw_derive(loss, xs[k]);
        gw_hvp(loss, n, xs, vs, out + 1 + n);
        for (size_t i = 0; i <= 2 * n && gw_values(out[i], gw_size(out[i]), numbers) == GW_OK; i++)
            fwrite(numbers, 8, gw_size(out[i]), stdout);
        if (!gw_error(g)) gw_graph_reset(g);
    }
    const int failed = gw_error(g) ? fputs(gw_error(g), stderr) + 1 : 0;
    gw_graph_free(g);
    (void)argv;
    return failed;
}
"""

NAMES = ["conv{}d", "conv_transpose{}d", "max_pool{}d", "avg_pool{}d"]


def draw_case(op, axes):
    """One case in four is long enough to be cut into boxes, and has few channels."""
    def each(*choices):
        return [random.choice(choices) for _ in range(axes)]
    long = random.random() < 0.25
    taps, stride = each(1, 2, 2, 3, 3, 5 if axes < 3 else 2), each(1, 1, 2, 3)
    if random.random() < 0.3:
        stride = each(1)
    dilation = each(1, 1, 2, 3) if op < 3 else each(1)
    padding = [random.randint(0, t // 2 if op >= 2 else t) for t in taps]
    longest = [2600, 70, 17][axes - 1] // (2 if op == 1 else 1) if long else [30, 9, 4][axes - 1]
    lengths = [d * (t - 1) + p * 2 * (op == 1) + random.randint(longest // 2 if long else 1, longest)
               for d, t, p in zip(dilation, taps, padding)]
    groups = random.choice([1, 1, 1, 2, 3] if long else [1, 1, 1, 2, 5, 11, 17])
    wide, narrow = random.choices([1, 2, 3] if long or groups > 2 else [1, 3, 8, 13, 35], k=2)
    shapes = [[random.choice([1, 2, 3] if long else [1, 2, 5, 7, 19]), groups * (narrow if op == 1 else wide), *lengths]]
    options = {"stride": stride, "padding": padding}
    if op < 3:
        options["dilation"] = dilation
    if op >= 2:
        return shapes, {**options, "kernel_size": taps}
    if op == 1:
        options["output_padding"] = [random.randrange(max(pair)) for pair in zip(stride, dilation)]
    return shapes + [[groups * narrow, wide, *taps]], {**options, "groups": groups}


def solve_case(op, axes):
    """The program's input, what it should write, and the case in words."""
    shapes, options = draw_case(op, axes)
    xs, vs = ([torch.randn(shape).double() for shape in shapes] for _ in range(2))
    if op < 2:
        xs[1] /= xs[1][0].numel() ** 0.5
    given = [op, axes, options.get("groups", 0)]
    for name in ("stride", "padding", "dilation", "kernel_size" if op >= 2 else "output_padding"):
        given += options.get(name, [0] * axes)
    parts = [torch.tensor(given)]
    for tensor in xs + vs:
        parts += [torch.tensor(tensor.shape), tensor.flatten()]
    given = torch.cat([part.double() for part in parts])
    y = getattr(F, NAMES[op].format(axes))(*(x.requires_grad_() for x in xs), **options)
    slopes = torch.autograd.grad(y.sin().sum(), xs, create_graph=True)
    curves = torch.autograd.grad(slopes, xs, vs)
    return given, [y, *slopes, *curves], f"{NAMES[op].format(axes)} {shapes} {options}"


def check(cases, tolerance, *arguments):
    written = subprocess.run(["./windows", *arguments], check=True, stdout=subprocess.PIPE,
                             input=torch.cat([case[0] for case in cases]).numpy().tobytes()).stdout
    ours = torch.frombuffer(bytearray(written), dtype=torch.double)
    for _, expected, words in cases:
        for index, part in enumerate(part.detach().flatten() for part in expected):
            error = (ours[:len(part)] - part).abs().max() / (1 + part.abs().max())
            assert error < tolerance, f"result {index} of {words} is off by {error}"
            ours = ours[len(part):]
    assert len(ours) == 0


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with open("windows.c", "w") as source:
        source.write(PROGRAM)
    build("windows", "windows.c")
    seed = int(os.environ.get("SEED", 1))
    random.seed(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    all_cases = [solve_case(op, axes) for op in range(4) for axes in (1, 2, 3) for _ in range(8)]
    check(all_cases, 1e-12)
    check(all_cases, 1e-4, "float")
