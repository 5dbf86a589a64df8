libcore_la_SOURCES += \
	src/check/claim.c \
	src/check/claim.h \
	src/check/gradient.c \
	src/check/point.c \
	src/check/probe.c \
	src/check/probe.h \
	src/check/stable.c \
	src/check/stable.h \
	src/check/trace.c

if HAVE_CHECK
check_PROGRAMS += tests/check/checkers_test
endif
