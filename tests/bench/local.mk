# Each tests/bench/NAME.c is a program that links the shared library, as a user's would.
# `make benchmarks` builds them; plain `make` does not.
BENCHMARKS =
EXTRA_PROGRAMS += $(BENCHMARKS)
CLEANFILES += $(BENCHMARKS)
EXTRA_DIST += tests/bench/bench.h

benchmarks: $(BENCHMARKS)
.PHONY: benchmarks
