libcore_la_SOURCES += \
	src/graph/ancestors.c \
	src/graph/ancestors.h \
	src/graph/attention.c \
	src/graph/attention.h \
	src/graph/branch.c \
	src/graph/build.h \
	src/graph/changes.c \
	src/graph/changes.h \
	src/graph/class_loss.c \
	src/graph/compute.c \
	src/graph/compute.h \
	src/graph/convolution.c \
	src/graph/custom.c \
	src/graph/draft.c \
	src/graph/draft.h \
	src/graph/elementwise.c \
	src/graph/evaluate.c \
	src/graph/evaluate.h \
	src/graph/extent.c \
	src/graph/extent.h \
	src/graph/factoring.c \
	src/graph/factoring.h \
	src/graph/graph.c \
	src/graph/handles.c \
	src/graph/handles.h \
	src/graph/inspect.c \
	src/graph/leaves.c \
	src/graph/linalg.c \
	src/graph/names.c \
	src/graph/names.h \
	src/graph/number_rules.h \
	src/graph/op_table.c \
	src/graph/op_table.h \
	src/graph/operation.c \
	src/graph/operation.h \
	src/graph/parts.c \
	src/graph/products.c \
	src/graph/random.c \
	src/graph/random.h \
	src/graph/recipe.c \
	src/graph/recipe.h \
	src/graph/reductions.c \
	src/graph/reductions.h \
	src/graph/results.c \
	src/graph/results.h \
	src/graph/routines.c \
	src/graph/rules.h \
	src/graph/running.c \
	src/graph/scan.c \
	src/graph/scan.h \
	src/graph/scan_turns.c \
	src/graph/scopes.c \
	src/graph/sharing.c \
	src/graph/simplify.c \
	src/graph/statistics.c \
	src/graph/store.c \
	src/graph/store.h \
	src/graph/values.c \
	src/graph/views.c \
	src/graph/walk.c \
	src/graph/walk.h \
	src/graph/windowed.c \
	src/graph/windowed.h

if HAVE_CHECK
check_PROGRAMS += tests/graph/graph_test tests/graph/handles_test tests/graph/ops_test
check_PROGRAMS += tests/graph/axes_test tests/graph/linalg_test
check_PROGRAMS += tests/graph/conv_test tests/graph/scan_test
endif

TESTS += tests/graph/pytorch_linalg_test.py
EXTRA_DIST += tests/graph/pytorch_linalg_test.py

TESTS += tests/graph/pytorch_conv_test.py
EXTRA_DIST += tests/graph/pytorch_conv_test.py
