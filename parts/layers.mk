pkginclude_HEADERS += include/gradweave/state.h
libcore_la_SOURCES += src/base/shape_words.h
libcore_la_SOURCES += src/kernels/attention.h src/kernels/attention_job.h src/kernels/uniform.h \
	src/kernels/uniform_hash.h
libcore_la_SOURCES += src/graph/attention.c src/graph/attention.h src/graph/changes.c \
	src/graph/changes.h src/graph/class_loss.c src/graph/random.c src/graph/random.h
libcore_la_SOURCES += src/compile/c_layers.c src/compile/c_layers.h
libcore_la_SOURCES += src/nn/named_layers.c src/nn/parameter.c src/nn/parameter.h

if HAVE_CHECK
check_PROGRAMS += tests/nn/named_layers_test
endif
TESTS += tests/nn/pytorch_layers_test.py
EXTRA_DIST += tests/nn/pytorch_layers_test.py tests/nn/layer_results.c
