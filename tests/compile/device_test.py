#!/usr/bin/env python3
"""C exported from a graph built for batches takes one row, and gives our outputs. With the
compiler for Arm, it also has no doubles, and LeNet runs in under 32 KB of RAM."""

import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile

sys.dont_write_bytecode = True
sys.path.append(f"{os.environ['SOURCE_DIR']}/tests")
from export_cases import assert_close, export_cases, gradweave, numbers, train_on_images
from programs import output_of

STRICT = "-std=c99 -pedantic -Wall -Wextra -Wshadow -Wdouble-promotion -Werror".split()
CORTEX_M4 = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16".split()

# Stale workspace must not matter, so it starts as NaN.
RUNNER = """
{{
    static {0}_memory memory;
    static float in[{0}_in_size], out[{0}_out_size];
    memset(&memory, 255, sizeof memory);
    {0}_reset(&memory);
    if (sizeof memory != {1} || fread(in, sizeof in, 1, stdin) != 1) return 1;
    if ({0}_run(&memory, in, out) != 0) return 2;
    fwrite(out, sizeof out, 1, stdout);
}}
"""

# All of a device's RAM is in these arrays. The emulator serves Linux's read, write and exit.
FIRMWARE = """
#include "lenet.h"
static lenet_memory memory;
static float in[lenet_in_size], out[lenet_out_size];
_Alignas(8) unsigned stack[256];
static void call(int number, int file, void *bytes, int size) {
    register int r0 __asm__("r0") = file, r2 __asm__("r2") = size, r7 __asm__("r7") = number;
    register void *r1 __asm__("r1") = bytes;
    __asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r7) : "memory");
}
void begin(void) {
    for (int i = 0; i < 16; i++) stack[i] = 0x5afe5afe;
    call(3, 0, in, sizeof in);
    lenet_reset(&memory);
    int failed = lenet_run(&memory, in, out) != 0;
    for (int i = 0; i < 16; i++) failed |= ((volatile unsigned *)stack)[i] != 0x5afe5afe;
    call(4, 1, out, sizeof out);
    call(1, failed, 0, 0);
}
__attribute__((naked)) void _start(void) { __asm__("ldr r0, =stack + 1024; mov sp, r0; b begin"); }
"""


def write(path, text):
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def check_outputs(command, cases):
    runs = [case["runs"][0] for case in cases]
    given = [x for run in runs for port in run["in"] for x in numbers(port)]
    written = subprocess.run(command, input=struct.pack(f"{len(given)}f", *given), check=True,
                             stdout=subprocess.PIPE).stdout
    got = (x for x, in struct.iter_unpack("f", written))
    for case, run in zip(cases, runs):
        for k, wanted in enumerate(map(numbers, run["out"])):
            assert_close(f"{case['name']}, output {k}", [next(got) for _ in wanted], wanted, 2e-5)


def check_on_host(cases):
    """The program knows the sources only through their headers."""
    write("main.c", "".join(f'#include "{case["name"]}.h"\n' for case in cases) +
          "#include <stdio.h>\n#include <string.h>\nint main(void) {" +
          "".join(RUNNER.format(case["name"], case["ram"]) for case in cases) + "}\n")
    output_of("cc", *STRICT, "main.c", "all.c", "-lm", "-o", "host")
    check_outputs(["./host"], cases)


def double_routines(binary):
    return re.findall(r"__aeabi_(?:c?d\w+|\w+2d)\b", output_of("arm-none-eabi-nm", binary))


def section_sizes(binary):
    return map(int, output_of("arm-none-eabi-size", binary).splitlines()[1].split()[:3])


def check_lenet(case):
    write("firmware.c", FIRMWARE)
    output_of(*CORTEX_M4, "-Os", "-nostartfiles", "firmware.c", "lenet.c", "-lm", "-o", "firmware")
    text, data, bss = section_sizes("firmware")
    print(f"LeNet: {text + data} bytes of flash, of which the report has {case['flash']}; "
          f"{data + bss} of RAM, of which the struct is {case['ram']}")
    assert case["ram"] < data + bss < 32000
    assert case["flash"] < text + data < case["flash"] + 8192
    assert not double_routines("firmware")
    check_outputs(["qemu-arm", "firmware"], [case])


def check_for_arm():
    output_of(*CORTEX_M4, *STRICT, "-c", "all.c")
    assert not double_routines("all.o")
    assert list(section_sizes("all.o"))[1:] == [0, 0], "the source has static variables"
    output_of(*CORTEX_M4, *STRICT, "-Os", "-nostartfiles", "-enet_run", "net.c", "-lm", "-o", "net")
    assert not double_routines("net")


def check_model():
    images, expected = train_on_images()
    gradweave("export", "model", "net.c")
    output_of("cc", *STRICT, "-Dnet_main", "net.c", "-lm", "-o", "net")
    _, *cells = output_of("./net", *map(str, images[1])).split(",")
    assert_close("images", list(map(float, cells)), expected[1], 1e-5)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    exported, _ = export_cases("c")
    write("all.c", "".join(f'#include "{case["name"]}.c"\n' for case in exported))
    check_on_host(exported)
    check_model()
    if not (shutil.which(CORTEX_M4[0]) and shutil.which("qemu-arm")):
        sys.exit(77)
    check_for_arm()
    check_lenet(next(case for case in exported if case["name"] == "lenet"))
