libcore_la_SOURCES += \
	src/diff/aside.c \
	src/diff/aside.h \
	src/diff/backward.c \
	src/diff/backward.h \
	src/diff/cancel.c \
	src/diff/colouring.c \
	src/diff/derive.c \
	src/diff/derive.h \
	src/diff/descend.c \
	src/diff/directions.c \
	src/diff/directions.h \
	src/diff/fault.c \
	src/diff/fault.h \
	src/diff/flow.c \
	src/diff/flow.h \
	src/diff/gradients.c \
	src/diff/inflow.c \
	src/diff/jacobian.c \
	src/diff/passes.c \
	src/diff/passes.h \
	src/diff/pattern.c \
	src/diff/pattern.h \
	src/diff/reverse.c \
	src/diff/reverse.h \
	src/diff/risk.c \
	src/diff/root.c \
	src/diff/scan_checkpoints.c \
	src/diff/scan_gradient.c \
	src/diff/scan_reverser.h \
	src/diff/scratch.h \
	src/diff/sets.c \
	src/diff/sets.h \
	src/diff/sweep.c \
	src/diff/tensor_sums.c \
	src/diff/tensor_sums.h

if HAVE_CHECK
check_PROGRAMS += tests/diff/defaults_test tests/diff/derive_test tests/diff/root_test \
	tests/diff/sparse_test
endif
