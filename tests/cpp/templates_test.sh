#!/bin/sh
# gradweave.hpp, through the C++ front end of the compiler that built the library.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The sanitizer's check of virtual tables needs a runtime that the C driver does not link.
# shellcheck disable=SC2086 # the flags are lists of words
cxx() { $CC $CFLAGS -O0 -g0 -fno-sanitize=vptr -I"$SOURCE_DIR/include" -x c++ "$@"; }
# shellcheck disable=SC2086
build() { cxx "$@" -x none "$BUILD_DIR/.libs/libcore.a" $LDFLAGS -lstdc++ $LIBS -o program; }

printf '#include <string>\nint main() { return !std::string("C++").size(); }\n' >probe.cpp
{ build probe.cpp && ./program; } || exit 77

build -std=c++11 -pedantic -Wall -Wextra -Wconversion -Wshadow -Werror \
    "$SOURCE_DIR/tests/cpp/templates.cpp"
./program

# The manual's program prints what its comment says.
# shellcheck disable=SC2016 # the backticks are a fence
sed -n '/^```cpp$/,/^```$/{/^```/!p;}' "$SOURCE_DIR/docs/cpp.md" >manual.cpp
build -std=c++17 -Wall -Wextra -Werror manual.cpp
grep -F "// $(./program)" manual.cpp
