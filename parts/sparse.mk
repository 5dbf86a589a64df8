# Build lists to be merged into the folders' own.
pkginclude_HEADERS += include/gradweave/root.h include/gradweave/sparse.h
libcore_la_SOURCES += \
	src/diff/colouring.c \
	src/diff/derive.h \
	src/diff/directions.c \
	src/diff/directions.h \
	src/diff/jacobian.c \
	src/diff/passes.c \
	src/diff/passes.h \
	src/diff/pattern.c \
	src/diff/pattern.h \
	src/diff/root.c \
	src/diff/scratch.h \
	src/diff/sets.c \
	src/diff/sets.h \
	src/plot/sparsity.c

if HAVE_CHECK
check_PROGRAMS += tests/diff/root_test tests/diff/sparse_test
endif

BENCHMARKS += tests/bench/sparse
tests_bench_sparse_LDADD = libgradweave.la
EXTRA_DIST += tests/bench/sparse.py tests/bench/sparse_casadi.py

if HAVE_GSL
noinst_PROGRAMS += examples/grid_newton
examples_grid_newton_CPPFLAGS = $(AM_CPPFLAGS) $(GSL_CFLAGS)
examples_grid_newton_LDADD = libgradweave.la $(GSL_LIBS)
endif
