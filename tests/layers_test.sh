#!/bin/sh
# A folder of src includes only its own headers, public headers, and those of lower layers.
# Only src/system names an operating system, or goes beyond standard C.
set -eu
cd "$SOURCE_DIR"

may_include() {
    case $1 in
    include | examples | src/system) ;;
    src/base | src/cli) echo system ;;
    src/kernels | src/nn | src/solve | src/model) echo system base ;;
    src/graph) echo system base kernels ;;
    src/diff) echo system base kernels graph ;;
    src/picture | src/formula | src/compile | src/io) echo system base kernels graph diff ;;
    src/draw | src/plot) echo system base kernels graph diff picture ;;
    src/check) echo system base kernels graph diff formula ;;
    *) echo "$1 has no place among the layers" >&2 && return 1 ;;
    esac
}

status=0 checked=0
for file in include/*.h include/*/*.h examples/*.[ch] src/*/*.[ch] src/*/*/*.[ch]; do
    [ -f "$file" ] || continue
    case $file in
    src/*) folder=$(echo "$file" | cut -d/ -f1,2) ;;
    *) folder=${file%%/*} ;;
    esac
    allowed=" $(may_include "$folder") "
    headers=$(sed -n 's/^ *# *include *["<]\([^">]*\)[">].*/\1/p' "$file")
    for header in $headers; do
        checked=$((checked + 1))
        used=${header%%/*}
        [ "$used" = .. ] || [ -f "src/$header" ] || continue
        [ "src/$used" != "$folder" ] || continue
        case $allowed in
        *" $used "*) ;;
        *) echo "$file must not include $header" && status=1 ;;
        esac
    done
done

outside_system() { find src include -name '*.[ch]' ! -path 'src/system/*' -exec grep -nE "$1" {} +; }

# Standard C, the compiler's own headers, and two that every C library has.
everywhere='assert|ctype|errno|fenv|float|inttypes|limits|math|signal|std[a-z]*|string|time'
everywhere="$everywhere|immintrin|arm_neon|getopt|strings|gradweave(/[a-z_]*)?"
systems='_WIN(32|64)|__(APPLE|linux|unix|wasm|CYGWIN|MINGW|EMSCRIPTEN|GLIBC|[A-Za-z]*BSD)|GW_ON_'
# fopen and its like would misread a UTF-8 path on Windows.
calls='qsort_r|mempcpy|memmem|memrchr|stpcpy|strsep|strndup|strcasestr|strchrnul|getdelim|getline'
calls="$calls|v?asprintf|fmemopen|open_memstream|clock_gettime|fileno|fopen|remove|rename|tmpfile"
if {
    outside_system '^ *# *include *<' | grep -vE "<($everywhere)\.h>" || true
    outside_system "(^|[^A-Za-z0-9_])($systems|PATH_MAX|($calls)\()" || true
} | grep .; then
    echo 'These lines need standard C, or a function of src/system.'
    status=1
fi
echo "$checked includes checked"
[ "$checked" -gt 0 ] && exit $status
