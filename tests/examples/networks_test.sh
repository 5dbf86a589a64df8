#!/bin/sh
# Each deep network trains for a few steps, checks that its loss falls, and leaves its pictures.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Made-up images in Fashion-MNIST's format: 70 of them, in which class k lights row k.
for part in train t10k; do
    {
        printf '\0\0\10\3\0\0\0\106\0\0\0\34\0\0\0\34'
        awk 'BEGIN { for (i = 0; i < 70 * 784; i++) printf "%d", int(i % 784 / 28) == int(i / 784) % 10 }' |
            tr 01 '\000\377'
    } >"$part-images-idx3-ubyte"
    {
        printf '\0\0\10\1\0\0\0\106'
        awk 'BEGIN { for (i = 0; i < 70; i++) printf "%d", i % 10 }' | tr 0-9 '\000-\011'
    } >"$part-labels-idx1-ubyte"
done

run() {
    example=$1
    shift
    echo "== $example"
    "$BUILD_DIR/examples/$example" --quick "$@"
    test -s "$example.png"
    test -s "${example}_loss.svg"
}

run lenet .
run vae .
run lstm "$SOURCE_DIR/README.md"
run gpt "$SOURCE_DIR/README.md"
run pinn
test -s vae_samples.pgm
test -s pinn_front.svg
