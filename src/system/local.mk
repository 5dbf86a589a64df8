system_sources = \
	src/system/linux_quota.c \
	src/system/linux_quota.h \
	src/system/paths.c \
	src/system/paths.h \
	src/system/posix.c \
	src/system/posix_files.c \
	src/system/posix_libc.c \
	src/system/system.h \
	src/system/target.h \
	src/system/wasm.c \
	src/system/windows.c \
	src/system/windows_files.c \
	src/system/windows_libm.c
libcore_la_SOURCES += $(system_sources)

# The shared library hides these functions, so the command links them itself.
noinst_LTLIBRARIES += libsystem.la
libsystem_la_SOURCES = $(system_sources) \
	src/system/command.h \
	src/system/posix_command.c \
	src/system/windows_command.c

if HAVE_CHECK
check_PROGRAMS += tests/system/system_test
if ON_LINUX
check_PROGRAMS += tests/system/linux_quota_test
endif
endif

# A DLL has no hidden symbols, so it is told which to export. It needs no DLL of GCC's.
if ON_WINDOWS
libgradweave_la_LDFLAGS += -export-symbols gradweave.sym -Wc,-static-libgcc
EXTRA_libgradweave_la_DEPENDENCIES = gradweave.sym
CLEANFILES += gradweave.sym
gradweave.sym: $(pkginclude_HEADERS)
	$(AM_V_GEN)SOURCE_DIR='$(srcdir)' $(SHELL) $(srcdir)/tests/public_functions.sh >$@
endif
EXTRA_DIST += tests/system/wine_dot.c tests/system/wine_test.sh tests/system/quickstart_test.sh
TESTS += tests/system/quickstart_test.sh
