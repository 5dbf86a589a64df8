#!/bin/sh
# The GSL example is built only where GSL is.
[ -x "$BUILD_DIR/examples/gsl_minimiser" ] || exit 77
exec "$BUILD_DIR/examples/gsl_minimiser"
