libcore_la_SOURCES += \
	src/base/arena.c \
	src/base/arena.h \
	src/base/atomic_file.c \
	src/base/atomic_file.h \
	src/base/buffers.c \
	src/base/buffers.h \
	src/base/c_names.c \
	src/base/c_names.h \
	src/base/failure.c \
	src/base/failure.h \
	src/base/fault_flags.h \
	src/base/fold.c \
	src/base/fold.h \
	src/base/hash.c \
	src/base/hash.h \
	src/base/interner.c \
	src/base/interner.h \
	src/base/json.c \
	src/base/json.h \
	src/base/labels.c \
	src/base/labels.h \
	src/base/memory.c \
	src/base/memory.h \
	src/base/number.c \
	src/base/number.h \
	src/base/pattern.c \
	src/base/pattern.h \
	src/base/random.h \
	src/base/shape_words.h \
	src/base/text.c \
	src/base/text.h \
	src/base/transpose.h \
	src/base/utf8.c \
	src/base/utf8.h \
	src/base/version.c

if HAVE_CHECK
check_PROGRAMS += tests/base/base_test tests/base/pattern_test
if ON_LINUX
check_PROGRAMS += tests/base/atomic_file_test
endif
endif
