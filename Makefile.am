ACLOCAL_AMFLAGS = -I build-aux/m4

# CFLAGS belong to the user. Contraction is off so that every compiler rounds as the source
# says; the kernels ask for FMA by name. In C an enum constant is an int, but recent Clang warns
# where one meets a double.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir)/src
AM_CFLAGS = -std=c11 -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wno-enum-float-conversion -ffp-contract=off -fno-math-errno \
	-fvisibility=hidden $(TARGET_CFLAGS) $(WERROR)

# The tests link libcore, where they also reach the hidden functions.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
lib_LTLIBRARIES = libgradweave.la
libgradweave_la_SOURCES =
libgradweave_la_LIBADD = libcore.la
libgradweave_la_LDFLAGS = -version-info 1:0:0 -no-undefined

include_HEADERS = include/gradweave.h include/gradweave.hpp
pkginclude_HEADERS = \
	include/gradweave/attention.h \
	include/gradweave/base.h \
	include/gradweave/check.h \
	include/gradweave/conv.h \
	include/gradweave/custom.h \
	include/gradweave/diff.h \
	include/gradweave/draw.h \
	include/gradweave/elementwise_ops.h \
	include/gradweave/formula.h \
	include/gradweave/graph.h \
	include/gradweave/inspect.h \
	include/gradweave/layer.h \
	include/gradweave/linalg.h \
	include/gradweave/mlp.h \
	include/gradweave/model.h \
	include/gradweave/onnx.h \
	include/gradweave/op_list.h \
	include/gradweave/ops.h \
	include/gradweave/optimizer.h \
	include/gradweave/perceptron.h \
	include/gradweave/pictures.h \
	include/gradweave/plot.h \
	include/gradweave/program.h \
	include/gradweave/random.h \
	include/gradweave/recurrent.h \
	include/gradweave/root.h \
	include/gradweave/scan.h \
	include/gradweave/solve.h \
	include/gradweave/sparse.h \
	include/gradweave/state.h \
	include/gradweave/table.h \
	include/gradweave/tape.h \
	include/gradweave/tensor.h \
	include/gradweave/train.h \
	include/gradweave/weights.h

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
CLEANFILES =
PICTURE_TARGETS =
EXTRA_DIST = CHANGELOG.md autogen.sh quickstart

include src/system/local.mk
include src/base/local.mk
include src/kernels/local.mk
include src/graph/local.mk
include src/diff/local.mk
include src/compile/local.mk
include src/picture/local.mk
include src/draw/local.mk
include src/plot/local.mk
include src/check/local.mk
include src/io/local.mk
include src/formula/local.mk
include src/solve/local.mk
include src/nn/local.mk
include src/model/local.mk
include src/cli/local.mk
include src/package/local.mk
include examples/local.mk
include examples/playground/local.mk
include docs/local.mk
include tests/local.mk
include tests/bench/local.mk
include tests/fuzz/local.mk

# Draws docs/images again.
pictures: $(PICTURE_TARGETS)
.PHONY: pictures
