libcore_la_SOURCES += \
	src/diff/backward.c \
	src/diff/backward.h \
	src/diff/check.c src/diff/check.h src/diff/check_gradient.c src/diff/trace.c \
	src/diff/check_claim.c src/diff/check_claim.h src/diff/check_point.c \
	src/diff/derive.c \
	src/diff/flow.c \
	src/diff/flow.h \
	src/diff/gradients.c \
	src/diff/reverse.c \
	src/diff/reverse.h

if HAVE_CHECK
check_PROGRAMS += tests/ops_test tests/derive_test
endif
