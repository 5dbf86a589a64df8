libcore_la_SOURCES += \
	src/diff/aside.c \
	src/diff/aside.h \
	src/diff/backward.c \
	src/diff/backward.h \
	src/diff/derive.c \
	src/diff/fault.c \
	src/diff/fault.h \
	src/diff/flow.c \
	src/diff/flow.h \
	src/diff/gradients.c \
	src/diff/reverse.c \
	src/diff/reverse.h

if HAVE_CHECK
check_PROGRAMS += tests/diff/derive_test
endif
