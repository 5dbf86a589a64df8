#!/bin/sh
# quickstart asks each package manager for the right packages. The PATH holds only stand-ins.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$SOURCE_DIR/quickstart" "$scratch"
mkdir "$scratch/bin"

stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"$scratch/bin/$1"
    chmod +x "$scratch/bin/$1"
}

# machine SYSTEM USER_ID PROGRAM...: each program only says how it was called.
machine() {
    rm -f "$scratch"/bin/*
    stand_in uname "echo $1"
    stand_in id "echo $2"
    stand_in dirname "echo '$scratch'"
    shift 2
    for program; do stand_in "$program" "echo $program \"\$*\""; done
}

# expect LINE MODE [VARIABLE=VALUE...]: quickstart prints the line. It then fails to build.
expect() {
    line=$1 mode=$2
    shift 2
    output=$(env -i PATH="$scratch/bin" "$@" /bin/sh "$scratch/quickstart" "$mode" 2>&1) || true
    echo "$output" | grep -qxF "$line" || { printf 'Expected: %s\nGot: %s\n' "$line" "$output" && exit 1; }
}

machine Linux 1000 dnf sudo brew
expect 'sudo dnf install -y -q gcc glibc-devel make autoconf automake libtool pkgconf-pkg-config graphviz check-devel python3' test
machine Linux 1000 dnf cc make autoreconf automake libtoolize pkg-config
expect 'quickstart: as root, run: dnf install graphviz' demo
machine Linux 1000 apt-get sudo cc make autoreconf automake libtoolize pkg-config
expect 'sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends graphviz' demo
machine Linux 0 pacman cc make autoreconf automake libtoolize pkg-config
expect "quickstart: install these first (the names are Debian's): graphviz" demo

machine Darwin 501 brew cc make
expect 'brew install autoconf automake libtool pkgconf graphviz check python' test
machine Darwin 501 brew
expect "quickstart: first install Apple's compiler with: xcode-select --install" demo
machine Darwin 501 cc make autoreconf automake glibtoolize pkg-config
expect 'quickstart: first install Homebrew, from https://brew.sh, or else these: graphviz' demo

machine MINGW64_NT-10.0 197609 pacman
p=mingw-w64-ucrt-x86_64
expect "pacman -S --needed --noconfirm $p-cc make $p-autotools $p-pkgconf $p-graphviz $p-check $p-python" \
    test MSYSTEM=UCRT64 MINGW_PACKAGE_PREFIX=$p
expect 'quickstart: open the "MSYS2 UCRT64" shell, and run this there' demo MSYSTEM=MSYS
