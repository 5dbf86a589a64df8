# Build lists to be merged into the folders' own.
libcore_la_SOURCES += src/kernels/panel_sizes.h

BENCHMARKS += tests/bench/factoring
tests_bench_factoring_LDADD = libgradweave.la
EXTRA_DIST += tests/bench/factoring.py tests/bench/factoring_jax.py

include_HEADERS += include/gradweave.hpp
TESTS += tests/cpp/templates_test.sh
EXTRA_DIST += tests/cpp/templates_test.sh tests/cpp/templates.cpp

noinst_PROGRAMS += examples/gaussian_process examples/ode_fit
examples_gaussian_process_LDADD = libgradweave.la
examples_ode_fit_LDADD = libgradweave.la

PICTURE_TARGETS += fitting-pictures
fitting-pictures: examples/gaussian_process examples/ode_fit
	cd $(srcdir)/docs/images && for example in gaussian_process ode_fit; do \
		'$(abs_builddir)'/examples/$$example >/dev/null || exit; done
.PHONY: fitting-pictures
