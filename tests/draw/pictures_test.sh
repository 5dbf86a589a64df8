#!/bin/sh
# The example of pictures runs, and dot has no complaint about any of them.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$BUILD_DIR/examples/pictures" dot | grep -q 'has 10 frames'
for name in graph statements faults scopes layers million network step-007; do
    dot -Tsvg "draw-$name.dot" >drawn.svg 2>complaints
    if [ -s complaints ]; then
        cat complaints
        exit 1
    fi
done
grep -q 'first infinite gradient' draw-faults.dot
grep -q 'first NaN' draw-million.dot
grep -q 'wrong: 1 of 4' plot-boundary.svg
