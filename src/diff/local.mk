libcore_la_SOURCES += \
	src/diff/aside.c \
	src/diff/aside.h \
	src/diff/backward.c \
	src/diff/backward.h \
	src/diff/cancel.c \
	src/diff/derive.c \
	src/diff/descend.c \
	src/diff/fault.c \
	src/diff/fault.h \
	src/diff/flow.c \
	src/diff/flow.h \
	src/diff/gradients.c \
	src/diff/inflow.c \
	src/diff/reverse.c \
	src/diff/reverse.h \
	src/diff/risk.c \
	src/diff/scan_gradient.c \
	src/diff/sweep.c \
	src/diff/tensor_sums.c \
	src/diff/tensor_sums.h

if HAVE_CHECK
check_PROGRAMS += tests/diff/defaults_test tests/diff/derive_test
endif
