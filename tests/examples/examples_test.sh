#!/bin/sh
# Each example checks its own claims, and must leave the pictures that it promises.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

run() {
    example=$1
    shift
    echo "== $example"
    "$BUILD_DIR/examples/$example" "$@"
}

[ "$(run neuron | tail -n 1)" = 0.147592 ]
for example in delta_rule logic_gates custom_network gradient_ascent truth_table curve_fit region \
    newton custom_op recurrent training_loop; do
    run "$example"
done
run iris "$SOURCE_DIR/examples/data/iris.csv"

# Made-up images in Fashion-MNIST's format: 200 of them, in which class k lights row k.
printf '\0\0\10\3\0\0\0\310\0\0\0\34\0\0\0\34' >images
printf '\0\0\10\1\0\0\0\310' >labels
awk 'BEGIN { for (i = 0; i < 200 * 784; i++) printf "%d", int(i % 784 / 28) == int(i / 784) % 10 }' |
    tr 01 '\000\377' >>images
awk 'BEGIN { for (i = 0; i < 200; i++) printf "%d", i % 10 }' | tr 0-9 '\000-\011' >>labels
run fashion_mnist images labels images labels

for picture in neuron.png delta_rule.png perceptron.png and.svg xor.svg xor_network.png \
    custom_network.png gradient_ascent.svg truth_table.png curve_fit.svg region.svg newton.svg \
    custom_op.png iris_network.png iris_loss.svg fashion_mnist_loss.svg \
    and_updates.svg and_updates.html delta_sample.png sample_and_batch.svg local_minimum.svg; do
    [ -s "$picture" ] || { echo "no example drew $picture"; exit 1; }
done
