# `make bench` measures gradweave beside the peers and writes docs/performance.md, which says how.
# `make benchmarks` only builds gradweave's programs; plain `make` does neither. They link the
# shared library, as a user's would. The peers' programs are built by peers.py.
BENCHMARKS = tests/bench/chain tests/bench/cliffs tests/bench/formula tests/bench/matmul \
	tests/bench/network tests/bench/network_export tests/bench/peak tests/bench/scalar
EXTRA_PROGRAMS += $(BENCHMARKS)
CLEANFILES += $(BENCHMARKS) tests/bench/peers/*
EXTRA_DIST += docs/performance.md \
	tests/bench/bench.h tests/bench/cells.py tests/bench/cliffs.py \
	tests/bench/page.py tests/bench/peers.py tests/bench/report.py \
	tests/bench/runner.py tests/bench/sections.py tests/bench/network_fann.c \
	tests/bench/network_jax.py tests/bench/network_peer.py tests/bench/network_problem.h \
	tests/bench/network_torch.py tests/bench/network_wiring.h tests/bench/scalar_adolc.cpp \
	tests/bench/scalar_casadi.cpp tests/bench/scalar_cppad.cpp tests/bench/scalar_peer.h \
	tests/bench/scalar_workloads.h

benchmarks: $(BENCHMARKS)
bench: benchmarks gradweave$(EXEEXT)
	CC='$(CC)' CFLAGS='$(CFLAGS)' PEERS='$(PEERS)' \
		python3 -B $(srcdir)/tests/bench/report.py $(ONLY)
.PHONY: bench benchmarks

tests_bench_chain_LDADD = libgradweave.la
tests_bench_cliffs_LDADD = libgradweave.la
tests_bench_formula_LDADD = libgradweave.la
tests_bench_matmul_LDADD = libgradweave.la
tests_bench_network_LDADD = libgradweave.la
tests_bench_network_export_LDADD =
tests_bench_peak_LDADD = libgradweave.la
tests_bench_scalar_LDADD = libgradweave.la

BENCHMARKS += tests/bench/draw_million
tests_bench_draw_million_LDADD = libgradweave.la

BENCHMARKS += tests/bench/table_load tests/bench/fashion_step
tests_bench_table_load_LDADD = libgradweave.la
tests_bench_fashion_step_LDADD = libgradweave.la
EXTRA_DIST += tests/bench/fashion_command.py tests/bench/table_accuracy.py

BENCHMARKS += tests/bench/deep tests/bench/fashion_cnn tests/bench/ode
tests_bench_ode_LDADD = libgradweave.la
tests_bench_deep_LDADD = libgradweave.la
tests_bench_fashion_cnn_LDADD = libgradweave.la
EXTRA_DIST += tests/bench/convnet.h tests/bench/deep.py tests/bench/deep_jax.py \
	tests/bench/deep_peer.py tests/bench/deep_torch.py tests/bench/fashion_torch.py \
	tests/bench/jax_descent.py

BENCHMARKS += tests/bench/factoring tests/bench/fit_rows tests/bench/mgh tests/bench/sparse
tests_bench_factoring_LDADD = libgradweave.la
tests_bench_fit_rows_LDADD = libgradweave.la
tests_bench_mgh_LDADD = libgradweave.la
tests_bench_sparse_LDADD = libgradweave.la
EXTRA_DIST += tests/bench/factoring.py tests/bench/factoring_jax.py tests/bench/fit_mpmath.py \
	tests/bench/fit_scipy.py tests/bench/fitting.py tests/bench/mgh_problems.h \
	tests/bench/real_tables.py tests/bench/sparse.py tests/bench/sparse_casadi.py
