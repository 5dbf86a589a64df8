# shellcheck shell=sh
# For the tests of the command. It leaves them in a scratch folder.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 99

fail() {
    echo "FAIL: $*"
    cat out
    exit 1
}

# run STATUS ARGUMENT...: leaves all that the command printed in the file "out".
run() {
    wanted=$1
    shift
    status=0
    "$BUILD_DIR/gradweave" "$@" >out 2>&1 || status=$?
    [ "$status" = "$wanted" ] || fail "status $status, not $wanted: gradweave $*"
}

says() { grep -qF -- "$1" out || fail "the output lacks: $1"; }
lacks() { ! grep -qF -- "$1" out || fail "the output holds: $1"; }
