#!/usr/bin/env python3
"""Joins the library into gradweave.h and gradweave.c.

Usage: amalgamate.py SOURCE_DIR OUTPUT_DIR FILE.c...

The result is a row of pieces. A header with an include guard is a piece, and stands once, before
the first piece that includes it. Each .c file is a piece. A header without a guard, or with
"per type" on its first line, is copied into every piece that includes it. Names that two pieces
both declare are told apart, and the macros of a .c file end with it.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from c_names import TOKEN, Names, add_names, rename

INCLUDE = re.compile(r'^ *# *include *([<"])([^>"]+)[>"].*\n', re.M)
GUARD = re.compile(r"\A(?:\s|/\*(?:(?!\*/).)*\*/)*#ifndef (\w+)\n#define \1\n", re.S)
DEFINE = re.compile(r"^ *# *define +(\w+)", re.M)
MARKER = "@piece@"

# The names of every conditional branch are found by preprocessing once for each of these.
PLATFORMS = [["-D__x86_64__", "-D__linux__", "-D__GNUC__=12"],
             ["-D__aarch64__", "-D__linux__", "-D__GNUC__=4", "-D__clang__"],
             ["-D__GNUC__=12"]]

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
#endif

/* Clang excuses an unused inline function only in a header. */
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wunused-function"
#endif

#include "gradweave.h"
"""


@dataclass(eq=False)
class Piece:
    path: str
    text: str = ""
    sees: set[Piece] = field(default_factory=set)  # itself, and all that it includes
    names: Names = field(default_factory=Names)

    @property
    def is_public(self) -> bool:
        return self.path.startswith("include/")

    @property
    def is_unit(self) -> bool:
        return self.path.endswith(".c")

    def macros(self) -> set[str]:
        """Those that it defines and does not remove again."""
        last = re.findall(r"^ *# *(define|undef) +(\w+)", self.text, re.M)
        return {name for name, verb in {n: v for v, n in last}.items() if verb == "define"}

    def alias(self, name: str) -> str:
        return name + "_in_" + re.sub(r"\W", "_", re.sub(r"^src/|\.c$", "", self.path))


class Library:
    def __init__(self, top: Path) -> None:
        self.top = top
        self.pieces: dict[Path, Piece] = {}  # each after those that it includes

    def add(self, path: Path) -> Piece:
        if path not in self.pieces:
            piece = Piece(path.relative_to(self.top).as_posix())
            piece.sees.add(piece)
            piece.text = self.expand(path, piece, set())
            self.pieces[path] = piece
        return self.pieces[path]

    def expand(self, path: Path, piece: Piece, copied: set[Path]) -> str:
        def replace(include: re.Match[str]) -> str:
            folders = [path.parent] * (include[1] == '"') + [self.top / "include", self.top / "src"]
            header = next((f / include[2] for f in folders if (f / include[2]).is_file()), None)
            if header is None:
                return include[0]
            text = header.read_text(encoding="utf-8")
            guarded = GUARD.match(text)
            if guarded and "per type" not in text.partition("\n")[0]:
                piece.sees |= self.add(header).sees
                return ""
            if guarded and header in copied:
                return ""
            copied.add(header)
            return self.expand(header, piece, copied)

        return INCLUDE.sub(replace, path.read_text(encoding="utf-8"))


def preprocess(text: str, flags: list[str]) -> str:
    command = [*shlex.split(os.environ.get("CC", "cc")), "-E", "-P", "-w", *flags, "-x", "c", "-"]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8",
                          check=True).stdout


def unconditional_includes(piece: Piece) -> set[str]:
    depth, found = -1 if GUARD.match(piece.text) else 0, set()
    for verb, rest in re.findall(r"^ *# *(if|endif|include)(.*)", piece.text, re.M):
        depth += {"if": 1, "endif": -1}.get(verb, 0)
        if verb == "include" and depth == 0:
            found.add(f"#include {rest.split()[0]}\n")
    return found


def undefine(names: set[str]) -> str:
    return "".join(f"#undef {name}\n" for name in sorted(names))


def closed(piece: Piece) -> str:
    """The piece's text, leaving nothing behind that the next piece must not see."""
    return piece.text + (undefine(piece.macros()) if piece.is_unit else "")


def separate_macros(pieces: list[Piece], system_macros: set[str]) -> None:
    """A header's macro gets another name if a piece that cannot see it uses its name."""
    words = {piece: set(TOKEN.findall(piece.text)) for piece in pieces}
    for owner in pieces:
        strangers = set(system_macros)
        if not owner.is_unit:
            strangers.update(*(words[piece] for piece in pieces if owner not in piece.sees
                               and piece not in owner.sees))
        # A default, as in `#ifndef X`, is meant to give way.
        defaults = set(re.findall(r"^ *# *ifndef +(\w+)", owner.text, re.M))
        clashes = set() if owner.is_public else (owner.macros() & strangers) - defaults
        for piece in pieces:
            if clashes and owner in piece.sees:
                piece.text = rename(piece.text, {name: owner.alias(name) for name in clashes})


def find_names(pieces: list[Piece]) -> None:
    joined = INCLUDE.sub("", "".join(f"{closed(piece)}\n{MARKER}\n" for piece in pieces))
    for platform in PLATFORMS:
        for piece, text in zip(pieces, preprocess(joined, ["-undef", *platform]).split(MARKER)):
            add_names(text, piece.names)


def clashing_names(pieces: list[Piece], system: set[str]) -> dict[Piece, set[str]]:
    """For each piece, its own names that are also declared elsewhere."""
    declared = {piece: piece.names.local | piece.names.linked for piece in pieces}
    own = {piece: declared[piece].difference(*(declared[seen] for seen in piece.sees - {piece}))
           for piece in pieces}
    owners = Counter(name for names in own.values() for name in names)
    return {piece: {name for name in own[piece] & piece.names.local
                    if not piece.is_public and (owners[name] > 1 or name in system)}
            for piece in pieces}


def separated(piece: Piece, clashes: dict[Piece, set[str]], system_macros: set[str]) -> str:
    """Renames by #define, which also reaches the names that macros paste together. A #define
    would hit the members of others' structs too, so such names are replaced in the text."""
    by_macro, in_text = {}, {}
    for owner in piece.sees:
        foreign = system_macros.union(*(seen.names.members for seen in piece.sees
                                        if owner not in seen.sees))
        foreign.update(DEFINE.findall(piece.text))
        for name in clashes[owner]:
            (in_text if name in foreign else by_macro)[name] = owner.alias(name)
    defines = "".join(f"#define {name} {alias}\n" for name, alias in sorted(by_macro.items()))
    text = rename(closed(piece), in_text) + undefine(set(by_macro))
    return f"\n/* ---- {piece.path} ---- */\n{defines}{text}"


def main(top: Path, output: Path, sources: list[str]) -> None:
    library = Library(top)
    library.add(top / "include/gradweave.h")
    for source in sources:
        if source.endswith(".c"):
            library.add(top / source)
    pieces = list(library.pieces.values())

    includes = "".join(sorted(set().union(*map(unconditional_includes, pieces))))
    system = Names()
    add_names(preprocess(includes, ["-D_GNU_SOURCE"]), system)
    system_macros = set(DEFINE.findall(preprocess(includes, ["-D_GNU_SOURCE", "-dM"])))
    separate_macros(pieces, system_macros)
    find_names(pieces)
    clashes = clashing_names(pieces, system.local | system.linked | system_macros)

    header = "\n".join(piece.text for piece in pieces if piece.is_public)
    body = "".join(separated(piece, clashes, system_macros)
                   for piece in pieces if not piece.is_public)
    output.mkdir(parents=True, exist_ok=True)
    (output / "gradweave.h").write_text(BANNER + header, encoding="utf-8")
    (output / "gradweave.c").write_text(f"{BANNER}{PROLOGUE}\n{includes}{body}", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:])
