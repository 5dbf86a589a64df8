#!/bin/sh
# gradweave train with checkpoints, and with convolution layers.
# shellcheck source=tests/cli/command.sh
. "$SOURCE_DIR/tests/cli/command.sh"
iris=$SOURCE_DIR/examples/data/iris.csv

# The run is stopped once it has shown its first epoch.
long() { run "$1" train "$iris" --hidden 8 --optimizer rmsprop --epochs 8000 "$2" "$3" ${4+"$4" "$5"}; }
long 0 --out whole.model
mkfifo lines
"$BUILD_DIR/gradweave" train "$iris" --hidden 8 --optimizer rmsprop --epochs 8000 \
    --checkpoint run >/dev/null 2>lines &
{
    read -r _
    kill $!
    cat >out
} <lines
wait
grep -q 'the same command to resume\|epoch 8000/' out || fail 'the run neither stopped nor ended'
long 0 --out resumed.model --checkpoint run
says 'Reading the checkpoint run'
lacks 'epoch 1/'
cmp whole.model resumed.model || fail 'the resumed run gave another model'

cp run copy
long 2 --batch 16 --checkpoint run
says 'run is from another run: it has "batch 32" where this one has "batch 16"'
long 2 --activation tanh --checkpoint run
says 'run is from another run'
long 2 --out run --checkpoint run
says 'a file of its own'
cmp run copy || fail 'a refused run changed the checkpoint'
long 2 --checkpoint whole.model
says 'is not a checkpoint'
cmp whole.model resumed.model || fail 'a model was overwritten'
run 2 train "$iris" --model perceptron --checkpoint other
says 'does not apply to a perceptron'

# Images of 4x6 with a bar across or down.
pixels() { echo "$*" | tr -d ' \n' | tr '.#' '\000\377'; }
bars() {
    pixels '###... ...... ...... ......' '.#.... .#.... .#.... ......' \
        '...... ...... ...... ..###.' '...... .....# .....# .....#'
}
{ printf '\0\0\10\3\0\0\0\4\0\0\0\4\0\0\0\6' && bars; } >images
{ printf '\0\0\10\3\0\0\0\4\0\0\0\6\0\0\0\4' && bars; } >upright
printf '\0\0\10\1\0\0\0\4\0\1\0\1' >labels
run 0 train images --labels labels --conv 4,5 --hidden none --epochs 40 --rate 0.02 --out conv.model
says 'Model: 4x6 images, conv 4-5 (3x3, pooled), mlp 5-2, relu'
run 0 test conv.model images --labels labels
says '100.00%'
run 0 train images --labels labels --from conv.model --epochs 1 --out later.model
run 0 draw conv.model conv.dot
grep -q conv2 conv.dot || fail 'the picture lacks a convolution layer'
run 2 predict conv.model upright
says "another shape than the model's 4x6"
LC_ALL=C sed 's/"kernel":"3"/"kernel":"4"/' conv.model >damaged.model
run 2 predict damaged.model images
says 'is corrupt'

run 2 train images --labels labels --conv 2,2,2
says '3 are too many for images of 4x6'
run 2 train images --labels labels --conv 2 --kernel 5
says 'fit in images of 4x6'
run 2 train images --labels labels --kernel 3
says 'without --conv'
run 2 train images --labels labels --conv 2 --ignore pixel3
says 'every pixel'
run 2 train "$iris" --conv 2
says 'needs IDX images'
