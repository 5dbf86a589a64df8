# What the checks share. Each check is a script beside this file, and works in build-ci/NAME.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
top=$PWD
work=$top/build-ci
jobs=${JOBS:-$(nproc)}
mkdir -p "$work"

# .ci/pytorch installs PyTorch here, and puts its Python in $work/bin.
# shellcheck disable=SC2034 # for that check
pytorch=$work/pytorch
PATH=$work/bin:$PATH

# Installs those of the Debian packages that are missing.
need() {
    local package missing=() as_root=()
    command -v dpkg-query >/dev/null || return 0
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing: ${missing[*]}"
    "${as_root[@]}" apt-get -qq update || true
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y --no-install-recommends "${missing[@]}"
}

# need_conda PROGRAM PACKAGE: unless the program is on the PATH, puts conda-forge's package there.
# It is installed in a folder of its name, in $CONDA_PREFIXES or else in build-ci.
need_conda() {
    local prefix=${CONDA_PREFIXES:-$work}/$2
    PATH=$prefix/bin:$PATH
    ! command -v "$1" >/dev/null || return 0
    command -v micromamba >/dev/null || skip "It needs $1, or micromamba to install it."
    echo "Installing: $2"
    quietly micromamba create -y -p "$prefix" -c conda-forge "$2"
}

# Gives emcc, emconfigure and node.
need_emscripten() { need_conda emcc emscripten; }

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

fail() {
    echo "$*" >&2
    exit 1
}

# Ends a check that cannot run here, which then counts as skipped.
skip() {
    echo "Skipped: $*"
    echo '0 passed, 0 failed, 1 skipped' >>"${TALLY:-/dev/null}"
    exit 0
}

need_build_tools() {
    need gcc libc6-dev make autoconf automake libtool pkg-config graphviz check python3
    [[ -f $top/configure ]] || quietly "$top/autogen.sh"
}

# configure_in NAME ARGUMENT...: enters build-ci/NAME, configured.
configure_in() {
    need_build_tools
    mkdir -p "$work/$1"
    cd "$work/$1"
    shift
    quietly "$top/configure" "$@"
}

# Warnings are errors. In CFLAGS this would also fail configure's own probes.
strict_make() { make -s -j"$jobs" WERROR=-Werror "$@"; }

# The build that several checks run in different surroundings.
enter_gcc_build() {
    configure_in gcc CC=gcc --disable-static
    quietly strict_make
}

# The value of a variable of the Makefile here.
make_variable() { make -s --eval "print-variable: ; @echo \$($1)" print-variable; }

# Sums the results that `make check` left here into one line, and adds it to $TALLY, if set.
count_tests() {
    local result
    while read -r result; do
        awk -v verdict="$(sed -n 's/^:test-result: //p' "$result")" '
            /^[0-9]+%: Checks: / { bad += $5 + $7; good += $3 - $5 - $7 }
            /^[0-9]+ passed, [0-9]+ failed/ { good += $1; bad += $3 }
            /^skipped: / { good--; skipped++ }
            END {
                if (verdict == "SKIP") print 0, 0, 1
                else if (verdict == "PASS") print (good || skipped ? good : 1), 0, skipped + 0
                else print (good > 0 ? good : 0), (bad ? bad : 1), skipped + 0
            }' "${result%.trs}.log"
    done < <(find . -name '*.trs') | awk '
        { passed += $1; failed += $2; skipped += $3 }
        END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }' |
        tee -a "${TALLY:-/dev/null}" | sed 's/^/tests: /'
}

# run_tests MAKE_ARGUMENT...: `make check` here, counted.
run_tests() {
    local status=0
    find . -name '*.trs' -delete
    strict_make check VERBOSE=1 "$@" >check.out 2>&1 || status=$?
    ((status == 0)) || grep -vE '^(  (CC|CCLD|GEN) |PASS: )' check.out
    grep '^SKIP:' check.out | sort -u || true
    count_tests
    return $status
}

test_programs() { make_variable check_PROGRAMS | tr ' ' '\n' | grep -E '_test(\.exe)?$' | xargs; }

# run_tests_under EMULATOR MAKE_ARGUMENT...: the Check programs alone, since scripts start the
# command by themselves.
run_tests_under() { run_tests LOG_COMPILER="$1" TESTS="$(test_programs)" "${@:2}"; }

# build_check NAME CONFIGURE_ARGUMENT...: builds Check for another target, from Debian's source
# package, and sets check_variables for our configure. The system's package lists are not touched.
# $CHECK_TOOLS may give its make other variables.
build_check() {
    local prefix=$work/check-$1 sources=$work/check-source
    shift
    # shellcheck disable=SC2034 # for the caller
    check_variables=(CHECK_CFLAGS="-I$prefix/include" CHECK_LIBS="-L$prefix/lib -lcheck")
    [[ ! -f $prefix/lib/libcheck.a ]] || return 0
    need_build_tools
    compgen -G "$sources/check_*.orig.tar.*" >/dev/null || fetch_check "$sources"
    mkdir -p "$prefix/source"
    (
        cd "$prefix/source"
        tar -xf "$sources"/check_*.orig.tar.* --strip-components=1
        [[ -f configure ]] || quietly autoreconf --install
        quietly ./configure --prefix="$prefix" --disable-shared --disable-subunit \
            --disable-build-docs --disable-dependency-tracking CFLAGS=-O1 "$@"
        read -ra tools <<<"${CHECK_TOOLS:-}"
        quietly make -j"$jobs" -C lib "${tools[@]}"
        quietly make -j"$jobs" -C src install "${tools[@]}"
        install -m 644 check_stdint.h "$prefix/include"
    )
}

fetch_check() (
    mkdir -p "$1"/{lists/partial,cache}
    cd "$1"
    local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    local private=(-o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD/cache")
    apt-get indextargets --no-release-info \
        --format "deb-src [signed-by=$keyring] \$(REPO_URI) \$(RELEASE) \$(COMPONENT)" \
        'Identifier: Packages' "Release: $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" |
        sort -u >sources.list
    quietly apt-get "${private[@]}" update
    quietly apt-get "${private[@]}" source --download-only check
)

# isa_under EMULATOR: the instruction set that the library built here chooses.
isa_under() {
    $(make_variable CC) -I"$top/include" "$top/tests/install/isa.c" .libs/libcore.a -lm -o isa
    $1 ./isa
}

# configure_cross NAME ARGUMENT...: configure_in for another system, with flags that compile quickly.
configure_cross() { configure_in "$@" CFLAGS=-O1 CPPFLAGS=-DGW_UNROLL= --disable-shared; }

# expect_one_file_to_choose ISA EMULATOR: the library as one file needs no flags on the system
# configured here, and tests/install/isa.c prints ISA.
expect_one_file_to_choose() {
    local program
    program=one_file$(make_variable EXEEXT)
    make -s amalgamation CC=gcc
    $(make_variable CC) -Iamalgamation "$top/tests/install/isa.c" \
        amalgamation/gradweave.c -lm -o "$program"
    [[ $($2 "./$program") == "$1" ]] || fail "The one-file build did not choose: $1."
}
