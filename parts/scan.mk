libcore_la_SOURCES += src/graph/scan.c src/graph/scan.h src/graph/scan_turns.c
libcore_la_SOURCES += src/diff/scan_gradient.c src/compile/scans.c

if HAVE_CHECK
check_PROGRAMS += tests/graph/scan_test
endif
