#!/bin/bash
# The command for Windows, under Wine, beside the command of this system.
# Usage: wine_test.sh GRADWEAVE.EXE GRADWEAVE
set -eu
exe=$1 native=$2
source "$SOURCE_DIR/tests/cli/command.sh"
touch out

windows() { wine "$exe" "$@"; }

# agree ARGUMENT...: both print the same bytes, and end in the same way.
agree() {
    local status=0 expected=0
    windows "$@" >out 2>&1 || status=$?
    "$native" "$@" >expected 2>&1 || expected=$?
    if [ $status != $expected ] || ! diff expected out; then fail "gradweave $*"; fi
}

refuses() { ! windows "$@" >out 2>&1 || fail "accepted: gradweave $*"; }

# Arguments, paths and output in UTF-8.
agree grad 'δ^2 * sin(η) + 权重 * x̂' δ=3 η=1e-7 权重=2 x̂=1
agree grad 'norm(A x - b)^2' A:4x3 x:3 b:4 --formula --json
agree check 'z = W x; E = zᵀz/2' W:3x2 x:2 --wrt W --claim 'z xᵀ'
agree check 'x^2' x --claim x
printf 'formula;claim\r\nx^3;3 x^2\r\n' >'hömework δ.csv'
agree check --claims 'hömework δ.csv'

# Each system reads what the other trained. The second run replaces a file.
mkdir 花
cp "$SOURCE_DIR/examples/data/iris.csv" 花/íris.csv
for _ in 1 2; do windows train '花\íris.csv' --epochs 20 --out '花\δ.model' >out 2>&1 || fail train; done
"$native" train 花/íris.csv --epochs 20 --out native.model >out 2>&1
for model in 花/δ.model native.model; do agree test $model 花/íris.csv; done
cmp <("$native" test 花/δ.model 花/íris.csv) <("$native" test native.model 花/íris.csv)
[ "$(find 花 -type f | wc -l)" = 2 ] || fail 'a temporary file is left'
windows export native.model '花\iris.c' >out 2>&1 || fail export
"$native" export native.model iris.c >out 2>&1
cmp iris.c 花/iris.c

# The standard streams are binary.
windows train - --epochs 20 --out - <花/íris.csv 2>out | cat >piped.model
cmp <("$native" test piped.model 花/íris.csv) <("$native" test native.model 花/íris.csv)
windows test - 花/íris.csv <native.model >out 2>&1 || fail 'a model on standard input'

# Nothing is overwritten by mistake, however its path is spelled.
refuses train 花/íris.csv --out '花\.\ÍRIS.CSV'
says 'is also an input'
refuses train 花/íris.csv --out 'hömework δ.csv'
says 'is not a gradweave model'

windows grad 'δ^2' δ=3 --draw 花/图.png >out 2>&1 || fail draw
"$native" grad 'δ^2' δ=3 --draw native.png >out 2>&1
cmp native.png 花/图.png
WINEPATH='' refuses grad 'x^2' x=3 --draw a.png
says 'winget install graphviz'
