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
	src/system/wasm.c
libcore_la_SOURCES += $(system_sources)

# The shared library hides these functions, so the command links them itself.
noinst_LTLIBRARIES += libsystem.la
libsystem_la_SOURCES = $(system_sources) \
	src/system/command.h \
	src/system/posix_command.c

if HAVE_CHECK
if ON_LINUX
check_PROGRAMS += tests/system/linux_quota_test
endif
endif
