# Each tests/FOLDER/NAME_test.c is a program: list it under HAVE_CHECK in its folder's local.mk.
AM_CPPFLAGS += -I$(top_srcdir)/tests $(CHECK_CFLAGS)
LDADD = tests/libsupport.la libcore.la $(CHECK_LIBS)
AM_TESTS_ENVIRONMENT = export SOURCE_DIR='$(abs_top_srcdir)' BUILD_DIR='$(abs_top_builddir)' \
	CC='$(CC)' CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' LIBS='$(LIBS)';
TESTS += $(check_PROGRAMS)

project_tests = tests/package/amalgamation_test.sh tests/docs_test.py tests/package/exports_test.sh \
	tests/layers_test.sh tests/cpp/templates_test.sh
TESTS += $(project_tests)
EXTRA_DIST += $(project_tests) tests/public_functions.sh tests/cpp/templates.cpp tests/wasm_support.c
TESTS += tests/diff/pytorch_graphs_test.py
EXTRA_DIST += tests/diff/pytorch_graphs_test.py tests/diff/random_graph_json.c tests/programs.py
EXTRA_DIST += tests/install/CMakeLists.txt tests/install/isa.c

# The docs test reads every page, so every page is distributed. The files keep their dates:
# a docs/local.mk newer than Makefile.in would make a build from the tarball run automake.
dist-hook:
	$(MKDIR_P) $(distdir)/docs
	cp -Rfp $(srcdir)/docs/. $(distdir)/docs

if HAVE_CHECK
check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support.c tests/support.h
tests_libsupport_la_SOURCES += tests/random_graph.c tests/random_graph.h
tests_libsupport_la_SOURCES += tests/numbers.c tests/numbers.h
tests_libsupport_la_SOURCES += tests/hard_points.c tests/hard_points.h
if ON_WINDOWS
tests_libsupport_la_SOURCES += tests/system/windows_support.c tests/system/windows_support.h
endif
check_PROGRAMS += tests/allocation_test tests/portability_test tests/random_graph_test
else
# As a prerequisite of the tests, this stops `make check` before any of them runs.
check_DATA = tests/check-is-missing
tests/check-is-missing:
	@echo 'The tests need Check. Install it (Debian: check), then run configure again.' >&2
	@exit 1
endif
