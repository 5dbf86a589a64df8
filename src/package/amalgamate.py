#!/usr/bin/env python3
"""Joins the library into gradweave.h and gradweave.c.

Usage: amalgamate.py SOURCE_DIR OUTPUT_DIR FILE.c...

Names are unique across src, so the files are put one after another, and the macros of a .c file end
with it. A header stands once, before the first file that includes it. A template is a header
without an include guard, or with "per type" on its first line. It is copied into each file that
includes it, where macros give the names in template_names.txt that file's suffix.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from fnmatch import filter as matching
from pathlib import Path

INCLUDE = re.compile(r'^ *# *include *([<"])([^>"]+)[>"].*\n', re.M)
GUARD = re.compile(r"\A(?:\s|/\*(?:(?!\*/).)*\*/)*#ifndef (\w+)\n#define \1\n", re.S)
WORD = re.compile(r"[A-Za-z_]\w*")
PATTERNS = re.sub("#.*", "", Path(__file__).with_name("template_names.txt").read_text()).split()

BANNER = "/* gradweave as one file. Made by `make amalgamation`: edit the sources instead. */\n"
PROLOGUE = """
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

/* Round as the source says; the kernels ask for FMA by name. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#if defined(__i386__)
#pragma GCC target("sse2,fpmath=sse")
#endif
#endif

/* Clang excuses an unused inline function only in a header. */
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wunused-function"
#endif

#include "gradweave.h"
"""


def undefine(names: set[str]) -> str:
    return "".join(f"#undef {name}\n" for name in sorted(names))


def template_names(headers: str, text: str) -> set[str]:
    """The words of the text that match a pattern, with those that its macros paste together.
    A wildcard leaves out what the headers have too, such as the members of their structs."""
    command = [*shlex.split(os.environ.get("CC", "cc")), "-E", "-P", "-w", "-x", "c", "-"]
    command += ["-D__x86_64__", "-D__aarch64__"]  # so that no kernels are left out
    source = INCLUDE.sub("", f"{headers}\n@\n{text}")
    expanded = subprocess.check_output(command, input=source, encoding="utf-8")
    shared, own = (set(WORD.findall(part)) for part in expanded.split("\n@\n"))
    return (own & set(PATTERNS)).union(*(matching(own - shared, each) for each in PATTERNS))


class Library:
    def __init__(self, top: Path) -> None:
        self.top = top
        self.texts: dict[Path, str] = {}  # each after those that it includes

    def add(self, path: Path) -> None:
        if path in self.texts:
            return
        templates: set[Path] = set()
        text = self.expand(path, templates)
        if path.suffix == ".c":
            macros = set(re.findall(r"^ *# *define +(\w+)", text, re.M))
            headers = "".join(t for other, t in self.texts.items() if other.suffix == ".h")
            names = template_names(headers, text) if templates else set()
            suffix = f"in_{path.parent.name}_{path.stem}"
            defines = "".join(f"#define {name} {name}_{suffix}\n" for name in sorted(names))
            text = defines + text + undefine(macros | names)
        self.texts[path] = f"\n/* ---- {path.relative_to(self.top).as_posix()} ---- */\n{text}"

    def expand(self, path: Path, templates: set[Path]) -> str:
        def replace(include: re.Match[str]) -> str:
            folders = [path.parent] * (include[1] == '"') + [self.top / "include", self.top / "src"]
            header = next((f / include[2] for f in folders if (f / include[2]).is_file()), None)
            if header is None:
                return include[0]
            text = header.read_text(encoding="utf-8")
            guarded = GUARD.match(text)
            if guarded and "per type" not in text.partition("\n")[0]:
                self.add(header)
                return ""
            if guarded and header in templates:
                return ""
            templates.add(header)
            return self.expand(header, templates)

        return INCLUDE.sub(replace, path.read_text(encoding="utf-8"))


def main(top: Path, output: Path, sources: list[str]) -> None:
    library = Library(top)
    library.add(top / "include/gradweave.h")
    n_public = len(library.texts)
    # Last, so that the macros of a system's headers reach no other file.
    for source in sorted(sources, key=lambda name: "system" in Path(name).parts):
        if source.endswith(".c"):
            library.add(top / source)
    texts = list(library.texts.values())
    header, body = "".join(texts[:n_public]), "".join(texts[n_public:])
    output.mkdir(parents=True, exist_ok=True)
    (output / "gradweave.h").write_text(BANNER + header, encoding="utf-8")
    (output / "gradweave.c").write_text(BANNER + PROLOGUE + body, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:])
