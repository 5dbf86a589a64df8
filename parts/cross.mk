# Build lists to be merged into the folders' own.
libcore_la_SOURCES += src/compile/native/aarch64.c
libcore_la_SOURCES += src/base/fault_flags.h
EXTRA_DIST += tests/wasm_support.c

if HAVE_CHECK
check_PROGRAMS += tests/compile/long_code_test tests/portability_test
endif
