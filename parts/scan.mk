libcore_la_SOURCES += src/graph/scan.c src/graph/scan.h src/graph/scan_turns.c
libcore_la_SOURCES += src/diff/scan_gradient.c src/compile/scans.c src/nn/recurrent.c
libcore_la_SOURCES += src/compile/c_scan.c src/draw/loop_view.c src/draw/loop_view.h

if HAVE_CHECK
check_PROGRAMS += tests/graph/scan_test tests/nn/recurrent_test
endif

TESTS += tests/nn/pytorch_recurrent_test.py
EXTRA_DIST += tests/nn/pytorch_recurrent_test.py

BENCHMARKS += tests/bench/ode
tests_bench_ode_LDADD = libgradweave.la
