#!/bin/sh
# Makes ./configure in a checkout. A release tarball has it already.
set -eu
cd "$(dirname "$0")"
mkdir -p build-aux/m4
autoreconf --install
# Autoconf's cache misses a change made within the same second. On a fast machine automake then
# overlooks libtool's macros, and `make dist` leaves them out.
rm -rf autom4te.cache
automake
