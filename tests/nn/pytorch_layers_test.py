#!/usr/bin/env python3
"""Attention, the class loss and the layers agree with PyTorch's in values, gradients and
Hessian-vector products, and each side loads what the other saved. Skipped unless the python3 on
the PATH has torch."""

import math
import os
import random
import sys
import tempfile

try:
    import torch
    from safetensors.torch import load_file, save_file
except ImportError:
    sys.exit(77)

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from programs import SOURCE, build, output_of

nn, pick, between = torch.nn, random.choice, random.randint


def coin():
    return between(0, 1)


def check(kind, inputs, layer, apply, **options):
    """`layer` is a module or None, and `apply` gives the result from the inputs by name."""
    holder = nn.ModuleDict({"layer": layer} if layer else {}).train(bool(options.get("training")))
    for name, tensor in holder.state_dict().items():
        tensor.copy_(torch.rand(tensor.shape) + 0.5 if "var" in name or "num" in name
                     else torch.randn(tensor.shape) / 2)
    save_file({**holder.state_dict(), **{name: x.double() for name, x in inputs.items()}},
              "given.safetensors")
    output_of("./layer_results", kind, *(f"{key}={value}" for key, value in options.items()))

    variables = {name: x.requires_grad_() for name, x in inputs.items() if x.is_floating_point()}
    variables.update(holder.named_parameters())
    y, xs = apply(**inputs), list(variables.values())
    slopes = torch.autograd.grad(y.sin().sum(), xs, create_graph=True)
    curves = torch.autograd.grad(slopes, xs, [x.detach().cos() for x in xs], materialize_grads=True)
    expected = {"y": y}
    for name, slope, curve in zip(variables, slopes, curves):
        expected.update({f"backward {name}": slope, f"slope {name}": slope, f"curve {name}": curve})
    tolerance = 2e-4 if options.get("float") else 1e-9
    where = f"{kind} {options} { {name: tuple(x.shape) for name, x in inputs.items()} }"
    close = dict(rtol=tolerance, atol=tolerance, msg=lambda text: f"{where}: {text}")
    torch.testing.assert_close(load_file("results.safetensors"), expected, **close)

    stepped = {name: tensor.clone() for name, tensor in holder.state_dict().items()}
    holder.load_state_dict({name: tensor for name, tensor in load_file("saved.safetensors").items()
                            if name not in inputs})
    torch.testing.assert_close(holder.state_dict(), stepped, **close)


def lengths(least, most):
    return [between(1, 3) for _ in range(between(least, most))]


def some_of(shape):
    """A shape that broadcasts to this one."""
    return [pick([1, n, n]) for n in shape][between(0, len(shape)) * coin():]


def attention():
    heads, causal, scale = lengths(0, 2), coin(), pick([0, 0.7])
    t, s, d, e = pick([1, 3, 7, 17, 37, 70]), pick([1, 5, 19, 37, 131]), between(1, 19), between(1, 19)
    inputs = {"x": torch.randn(*heads, t, d), "k": torch.randn(*some_of(heads), s, d),
              "v": torch.randn(*some_of(heads), s, e)}
    if coin():
        inputs["mask"] = torch.rand(some_of([*heads, t, s])) < 0.7
    if coin():
        inputs["bias"] = torch.randn(some_of([*heads, t, s]))

    def apply(x, k, v, mask=True, bias=0):
        seen = (torch.ones(t, s).tril() if causal else torch.ones(t, s)).bool() & mask
        added = torch.zeros(*heads, t, s).masked_fill(~seen, -math.inf) + bias
        return nn.functional.scaled_dot_product_attention(
            x, k.expand(*heads, s, d), v.expand(*heads, s, e), added, scale=scale or None)

    # Outside training, dropout only chooses the form without the kernel.
    check("attention", inputs, None, apply, causal=causal, scale=scale, dropout=pick([0, 0, 0.5]),
          float=coin())


def class_loss():
    rows, n = lengths(0, 3), pick([1, 2, 10, 65])
    check("class_loss", {"x": torch.randn(*rows, n) * 3, "classes": torch.randint(n, rows)}, None,
          lambda x, classes: nn.functional.cross_entropy(x.view(-1, n), classes.view(-1),
                                                         reduction="sum"))


def linear():
    n, width, no_bias = between(1, 20), between(1, 20), coin()
    layer = nn.Linear(n, width, bias=not no_bias)
    check("linear", {"x": torch.randn(*lengths(0, 3), n)}, layer, lambda x: layer(x), width=width,
          no_bias=no_bias)


def conv():
    axes, groups, transposed, no_bias = between(1, 3), between(1, 3), coin(), coin()
    n, width, kernel, first = groups * between(1, 3), groups * between(1, 3), between(1, 3), between(1, 3)
    options = dict(stride=between(1, 3), padding=between(0, 1), dilation=between(1, 2), groups=groups)
    if transposed:
        options["output_padding"] = between(0, options["stride"] - 1)
    layer = getattr(nn, f"Conv{'Transpose' * transposed}{axes}d")(
        n, width, (first, kernel, kernel)[:axes], bias=not no_bias, **options)
    check("conv_transpose" if transposed else "conv",
          {"x": torch.randn(between(1, 3), n, *(between(5, 7) for _ in range(axes)))}, layer,
          lambda x: layer(x), width=width, kernel=kernel, first=first, no_bias=no_bias, **options)


def embedding():
    count, width = between(1, 9), between(1, 20)
    layer = nn.Embedding(count, width)
    check("embedding", {"classes": torch.randint(count, lengths(0, 3))}, layer,
          lambda classes: layer(classes), count=count, width=width)


def layer_norm():
    n, eps, parts = between(1, 40), pick([1e-5, 0.1]), between(0, 2)
    layer = nn.LayerNorm(n, eps, elementwise_affine=parts > 0, bias=parts > 1)
    check("layer_norm", {"x": torch.randn(*lengths(0, 3), n) + 5}, layer, lambda x: layer(x),
          eps=eps, no_weight=int(parts < 1), no_bias=int(parts < 2))


def batch_norm():
    shape, twice, plain = [between(3, 6), between(1, 9), *lengths(0, 3)], coin(), coin()
    options = dict(eps=pick([1e-5, 0.1]), momentum=pick([0.1, 0.4, 1]))
    layer = getattr(nn, f"BatchNorm{max(len(shape) - 2, 1)}d")(shape[1], affine=not plain, **options)
    check("batch_norm_twice" if twice else "batch_norm", {"x": torch.randn(shape) + 2}, layer,
          lambda x: layer(layer(x).sin()) if twice else layer(x), training=pick([0, 1, 1]),
          no_weight=plain, no_bias=plain, **options)


def multi_head():
    heads, batch, t, causal, no_bias = between(1, 4), lengths(0, 1), pick([1, 5, 35]), coin(), coin()
    width, s = heads * between(1, 9), pick([t, 9])
    layer = nn.MultiheadAttention(width, heads, bias=not no_bias, batch_first=True)
    inputs = {"x": torch.randn(*batch, t, width)}
    if s != t:
        inputs["k"] = torch.randn(*batch, s, width)
    if coin():
        inputs["mask"] = (torch.rand(*batch, 1, 1, s) < 0.7) | (torch.arange(s) == 0)

    def apply(x, k=None, mask=None):
        k = x if k is None else k
        return layer(x, k, k, None if mask is None else ~mask.view(*batch, s),
                     attn_mask=torch.ones(t, s).triu(1).bool() if causal else None)[0]

    check("multi_head", inputs, layer, apply, heads=heads, causal=causal, no_bias=no_bias)


with tempfile.TemporaryDirectory() as folder, nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
    os.chdir(folder)
    build("layer_results", f"{SOURCE}/tests/nn/layer_results.c")
    random.seed(1)
    torch.manual_seed(1)
    torch.set_num_threads(1)
    torch.set_default_dtype(torch.double)
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 8):
        for case in (attention, attention, attention, class_loss, linear, conv, embedding, layer_norm,
                     batch_norm, multi_head):
            case()
