#!/bin/sh
# No two files of src declare the same name, so the library compiles as one file.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$SOURCE_DIR"
find src -name '*.c' ! -path 'src/cli/*' ! -name '*_command.c' -print0 | sort -z |
    xargs -0 python3 -B src/package/amalgamate.py . "$scratch"
${CC:-cc} -Wall -Werror -fsyntax-only "$scratch/gradweave.c"
