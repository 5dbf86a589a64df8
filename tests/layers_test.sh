#!/bin/sh
# A folder of src includes only its own headers, public headers, and those of lower layers.
set -eu
cd "$SOURCE_DIR"

may_include() {
    case $1 in
    include | examples | src/base | src/cli) ;;
    src/kernels | src/nn | src/solve | src/model) echo base ;;
    src/graph) echo base kernels ;;
    src/diff) echo base kernels graph ;;
    src/picture | src/formula | src/compile | src/io) echo base kernels graph diff ;;
    src/draw | src/plot) echo base kernels graph diff picture ;;
    src/check) echo base kernels graph diff formula ;;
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
echo "$checked includes checked"
[ "$checked" -gt 0 ] && exit $status
