#!/bin/sh
# The shared library needs only libc and libm, and exports just what the headers declare.
# The static library, which cannot hide anything, defines only gw_ names.
set -eu
export LC_ALL=C
shared=$BUILD_DIR/.libs/libgradweave.so
case ${CFLAGS-} in
*-fsanitize* | *--coverage*) echo 'An instrumented library has a runtime of its own.' && exit 77 ;;
esac
[ -f "$shared" ] || { echo 'The shared library is not built.' && exit 77; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
status=0

readelf -d "$shared" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' >"$scratch/needed"
grep -q '^libc\.' "$scratch/needed"
# The loader is part of libc, and so was libpthread before glibc 2.34.
if grep -Ev '^(libc\.|libm\.|libpthread\.|ld-linux)' "$scratch/needed"; then
    echo 'The library needs these too.'
    status=1
fi

"$SOURCE_DIR/tests/public_functions.sh" >"$scratch/declared"
# musl's start files add _init and _fini.
nm -D --defined-only "$shared" | awk '$3 != "_init" && $3 != "_fini" { print $3 }' |
    sort >"$scratch/exported"
diff -U0 "$scratch/declared" "$scratch/exported" || status=1

nm -g --defined-only "$BUILD_DIR/.libs/libcore.a" >"$scratch/global"
if awk 'NF == 3 && $3 !~ /^(gw_|__)/ { print $3 }' "$scratch/global" | grep .; then
    echo 'These names would collide with those of a program that links statically.'
    status=1
fi
exit $status
