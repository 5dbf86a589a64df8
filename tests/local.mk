# Each tests/NAME_test.c is a program: list it under HAVE_CHECK in its folder's local.mk.
AM_CPPFLAGS += $(CHECK_CFLAGS)
LDADD = tests/libsupport.la libcore.la $(CHECK_LIBS)
AM_TESTS_ENVIRONMENT = export SOURCE_DIR='$(abs_top_srcdir)' BUILD_DIR='$(abs_top_builddir)';
TESTS += $(check_PROGRAMS)

if HAVE_CHECK
check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support.c tests/support.h
check_PROGRAMS += tests/base_test
else
check-local:
	@echo 'The tests need Check. Install it (Debian: check), then run configure again.' >&2
	@exit 1
endif
