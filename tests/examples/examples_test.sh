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
    newton custom_op training_loop ode_fit gaussian_process; do
    run "$example"
done
run iris "$SOURCE_DIR/examples/data/iris.csv"

for picture in neuron.png delta_rule.png perceptron.png and.svg xor.svg xor_network.png \
    custom_network.png gradient_ascent.svg truth_table.png curve_fit.svg region.svg newton.svg \
    custom_op.png iris_network.png iris_loss.svg ode_fit.svg gaussian_process.svg \
    and_updates.svg and_updates.html delta_sample.png sample_and_batch.svg local_minimum.svg; do
    [ -s "$picture" ] || { echo "no example drew $picture"; exit 1; }
done
