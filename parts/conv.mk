libcore_la_SOURCES += \
	src/compile/c_windows.c \
	src/graph/convolution.c \
	src/graph/windowed.c \
	src/graph/windowed.h \
	src/kernels/slabs.h \
	src/kernels/window_plan.c \
	src/kernels/window_plan.h \
	src/kernels/window_sums.h \
	src/kernels/window_tasks.h \
	src/kernels/windows.h

if HAVE_CHECK
check_PROGRAMS += tests/graph/conv_test
tests_libsupport_la_SOURCES += tests/numbers.c tests/numbers.h
endif

TESTS += tests/graph/pytorch_conv_test.py
EXTRA_DIST += tests/graph/pytorch_conv_test.py
