"""The sections on deep networks."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import peers
from cells import VERDICT, Target, fastest, geometric_mean, number, numbers, table
from fashion_command import FASHION_MNIST, unpack
from runner import ROUNDED, agreed_times, gradweave, measure

DEEP_PEERS = ["JAX", "PyTorch"]
CHECKED_STEPS = 3
# How far the variables' movements may differ: rounding may put a unit on either side of a kink.
KINKED = 1e-2

# The arguments of deep.c, what they mean, and the lead to have over the faster peer.
NETWORKS = [
    ("lenet 64", "batch 64 of 28×28; 5×5 to 6, pool, 5×5 to 16, pool, 400-120-84-10", 3),
    ("lstm 32x64x128", "batch 32, 64 steps, 65 tokens embedded in 32, 128 units", 1.4),
    ("gpt 16x64x64x4x2", "batch 16, 64 steps, 65 tokens, width 64, 4 heads, 2 blocks", 1.5),
    ("vae 128", "batch 128, 784-400-20-400-784", 1.2),
    ("pinn 256", "256 points, 2-64-64-64-1, a loss on u, uₜ, uₓ and uₓₓ", 2),
]

SHAPES = {
    "1-D, dilated: 32×12×500; 7 to 24, 5 to 48":
        "convnet 32x12x500 conv,24,7 relu pool,4 conv,48,5,1,2 relu pool,5 dense,10",
    "strided: 24×3×64×64; 5×5 to 16, 3×3 to 32 and 48":
        "convnet 24x3x64x64 conv,16,5,2 relu conv,32,3,2 relu conv,48,3,2 relu dense,10",
    "depthwise: 16×32×28×28; twice 3×3 and 1×1":
        "convnet 16x32x28x28 conv,32,3,1,1,32 relu conv,64,1 relu conv,64,3,2,1,64 relu conv,96,1 "
        "relu pool,7 dense,10",
    "64 channels: 16×64×16×16; twice 3×3 and batch norm":
        "convnet 16x64x16x16 conv,64,3 norm relu conv,64,3 norm relu pool,4 dense,10",
    "256 channels: 8×128×7×7; 3×3 to 256, 1×1 to 128":
        "convnet 8x128x7x7 conv,256,3 relu conv,128,1 relu dense,10",
    "3-D: 6×2×16×16×16; 3×3×3 to 12 and 24":
        "convnet 6x2x16x16x16 conv,12,3 relu pool,2 conv,24,3 relu pool,2 dense,10",
    "batch 1: 3×48×48; 3×3 to 20, 40 and 40":
        "convnet 1x3x48x48 conv,20,3 relu pool,2 conv,40,3 relu pool,2 conv,40,3 relu dense,10",
    "GRU: batch 20, 35 steps, 200 units": "gru 20x35x200",
    "long LSTM: batch 3, 1,000 steps, 48 units": "lstm 3x1000x48",
    "long GPT: batch 2, 512 steps, width 96, 3 heads, 1 block": "gpt 2x512x96x3x1",
}  # fmt: skip

FASHION_EPOCHS, FASHION_RATE = "2", "0.003"
FASHION_LAYERS = "conv,16,3 norm relu pool,2 conv,32,3 norm relu pool,2 dense,128 relu dense,10"


def step_times(arguments: str) -> list[float]:
    """gradweave's, then those of DEEP_PEERS, in microseconds."""
    ours = gradweave("deep", *arguments.split())
    theirs = (peers.script(name, f"deep_{peers.MODULES[name]}.py", *ours) for name in DEEP_PEERS)
    results = [measure(ours), *(measure(peer, rounds=1) for peer in theirs)]
    losses = [replace(result, checks=result.checks[:CHECKED_STEPS]) for result in results]
    times = agreed_times(losses, ROUNDED)
    return times if math.isnan(times[0]) else agreed_times(results, KINKED)


def networks() -> Iterator[str]:
    steps, costs = [], []
    for arguments, shape, lead in NETWORKS:
        name = arguments.split()[0]
        ours, *theirs = times = [time / 1e3 for time in step_times(arguments)]
        verdict = Target(lead).judge(fastest(theirs) / ours)
        steps.append([f"{name}: {shape}", *numbers(*times), *verdict])

        command = gradweave("deep", *arguments.split())
        one, two = measure(command), measure(command, cores=2)
        alone, shared = agreed_times([one, two], 0)
        ready = Target(50, " ms", True).judge(one["ready_milliseconds"])
        memory = Target(40, " MB", True).judge(one["megabytes"])
        costs.append([name, *ready, *memory, *Target(1.7).judge(alone / shared)])
    yield (
        "The networks of [examples.md](examples.md) train by Adam in float, through "
        "`gw_trainer_steps`. JAX runs one jitted step with donated buffers, and has the channels "
        "last. PyTorch is eager, with its fused Adam, `nn.LSTM` and `scaled_dot_product_attention`."
    )
    yield table(["ms a step", "gradweave", *DEEP_PEERS, "ratio", *VERDICT], steps)
    yield (
        "“Getting ready” is the time to build, derive and compile, plus the extra time of the "
        "first step. The memory is the peak of the whole process, which holds 16 batches of rows."
    )
    header = ["getting ready", *VERDICT, "memory", *VERDICT, "two cores against one", *VERDICT]
    yield table(["network", *header], costs)

    small, large = (step_times(f"embedding 32x{entries}x64") for entries in (1000, 100000))
    growth = Target(1.2, at_most=True).judge(large[0] / small[0])
    yield (
        "An embedding of width 64 under a dense layer, by SGD on 32 rows. PyTorch's gradient is "
        "sparse."
    )
    yield table(
        ["µs a step", "gradweave", *DEEP_PEERS, "gradweave's growth", *VERDICT],
        [["1,000 entries", *numbers(*small)], ["100,000 entries", *numbers(*large), *growth]],
    )


def shapes() -> Iterator[str]:
    rows, ratios = [], []
    for label, arguments in SHAPES.items():
        ours, *theirs = times = [time / 1e3 for time in step_times(arguments)]
        ratios.append(fastest(theirs) / ours)
        rows.append([label, *numbers(*times), *Target(1).judge(ratios[-1])])
    rows.append(["geometric mean", "", "", "", *Target(1.5).judge(geometric_mean(ratios))])
    yield (
        "A training step as above, on shapes that the kernels were not tuned for. A convolutional "
        "row gives the batch's shape, then the kernels and their channels; `tests/bench/deep.py` "
        "has every layer."
    )
    yield table(["ms a step", "gradweave", *DEEP_PEERS, "ratio", *VERDICT], rows)


def fashion() -> Iterator[str]:
    words = ["64x1x28x28", *FASHION_LAYERS.split()]
    network = ["convnet", *words]
    agree = not math.isnan(step_times(" ".join(network))[0])
    with tempfile.TemporaryDirectory() as folder:
        run = folder, FASHION_EPOCHS, FASHION_RATE
        commands = [
            gradweave("fashion_cnn", *run, *words),
            peers.script("PyTorch", "fashion_torch.py", *run, *gradweave("deep", *network)),
        ]
        ready = agree and FASHION_MNIST.is_dir() and unpack(FASHION_MNIST, Path(folder))
        ours, theirs = (measure(command if ready else (), rounds=1) for command in commands)
    yield (
        "Two blocks of 3×3 convolution (to 16 and 32 channels), batch norm, ReLU and pooling, "
        "then 1568-128-10. Both tools start from the same weights and train once on one core: "
        f"{FASHION_EPOCHS} shuffled epochs at batch 64, by Adam at a rate that falls from "
        f"{FASHION_RATE} to 0. The time leaves out reading the files."
    )
    seconds = numbers(ours.time / 1e6, theirs.time / 1e6)
    scores = [100 * result["accuracy"] for result in (ours, theirs)]
    rows = [
        ["seconds", *seconds, *Target(2).judge(theirs.time / ours.time)],
        ["test accuracy", *(number(s, "%") for s in scores), *Target(91, "%").judge(scores[0])],
    ]
    yield table(["", "gradweave", "PyTorch", "figure", *VERDICT], rows)
