"""Building and running programs, for the tests in Python."""

import os
import shlex
import subprocess

SOURCE, BUILD = os.environ["SOURCE_DIR"], os.environ["BUILD_DIR"]


def output_of(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def words_of(*variables):
    return shlex.split(" ".join(os.environ.get(name, "") for name in variables))


def build(program, *sources):
    """Compiles as the library was compiled, and links with it."""
    folders = (f"-I{SOURCE}/{folder}" for folder in ("include", "src", "tests"))
    output_of(*words_of("CC", "CFLAGS", "LDFLAGS"), *folders, *sources, f"{BUILD}/.libs/libcore.a",
              *words_of("LIBS"), "-o", program)
