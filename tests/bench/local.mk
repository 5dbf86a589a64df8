# Each tests/bench/NAME.c is a program that links the shared library, as a user's would.
# `make benchmarks` builds them; plain `make` does not.
BENCHMARKS =
EXTRA_PROGRAMS += $(BENCHMARKS)
CLEANFILES += $(BENCHMARKS)
EXTRA_DIST += tests/bench/bench.h

benchmarks: $(BENCHMARKS)
.PHONY: benchmarks

BENCHMARKS += tests/bench/draw_million
tests_bench_draw_million_LDADD = libgradweave.la
