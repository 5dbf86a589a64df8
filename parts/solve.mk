# Build lists to be merged into the folders' own.
pkginclude_HEADERS += include/gradweave/solve.h
libcore_la_SOURCES += \
	src/solve/lbfgs.c \
	src/solve/least_squares.c \
	src/solve/marquardt.c \
	src/solve/marquardt.h \
	src/solve/problem.c \
	src/solve/problem.h \
	src/solve/search.c \
	src/solve/triangle.c \
	src/solve/triangle.h

gradweave_SOURCES += src/cli/fit.c src/cli/fit.h src/cli/fit_formula.c src/cli/fit_output.c

libcore_la_SOURCES += src/nn/full_batch.c

BENCHMARKS += tests/bench/mgh
tests_bench_mgh_LDADD = libgradweave.la
EXTRA_DIST += tests/bench/mgh_problems.h
BENCHMARKS += tests/bench/fit_rows
tests_bench_fit_rows_LDADD = libgradweave.la
EXTRA_DIST += tests/bench/fitting.py tests/bench/fit_mpmath.py tests/bench/fit_scipy.py

if HAVE_CHECK
check_PROGRAMS += tests/solve/solve_test
endif
TESTS += tests/cli/fit_command_test.sh
EXTRA_DIST += tests/cli/fit_command_test.sh
