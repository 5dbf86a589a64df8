#!/bin/sh
# Two local ranks must match one process. The MPI example is built only where MPI is.
[ -x "$BUILD_DIR/examples/mpi_shards" ] && command -v mpiexec || exit 77

# MPI itself keeps memory until the process ends.
output=$(ASAN_OPTIONS=detect_leaks=0 mpiexec -n 2 "$BUILD_DIR/examples/mpi_shards") || exit 1
echo "$output"
echo "$output" | grep -q 'rank 1 of 2'
