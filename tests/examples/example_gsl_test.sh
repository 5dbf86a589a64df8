#!/bin/sh
# The GSL examples are built only where GSL is.
[ -x "$BUILD_DIR/examples/gsl_minimiser" ] || exit 77
"$BUILD_DIR/examples/gsl_minimiser" && "$BUILD_DIR/examples/grid_newton"
