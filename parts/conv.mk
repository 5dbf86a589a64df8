libcore_la_SOURCES += \
	src/graph/convolution.c \
	src/graph/windowed.c \
	src/graph/windowed.h \
	src/kernels/slabs.h \
	src/kernels/window_plan.c \
	src/kernels/window_plan.h \
	src/kernels/window_sums.h \
	src/kernels/window_tasks.h \
	src/kernels/windows.h

TESTS += tests/graph/pytorch_conv_test.py
EXTRA_DIST += tests/graph/pytorch_conv_test.py
