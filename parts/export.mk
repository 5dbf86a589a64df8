libcore_la_SOURCES += \
	src/base/c_names.c src/base/c_names.h \
	src/compile/c_helpers.c src/compile/c_memory.c src/compile/c_writer.h \
	src/io/onnx.c \
	src/io/onnx_file.c src/io/onnx_file.h \
	src/io/onnx_ops.c src/io/onnx_ops.h \
	src/model/export.h \
	src/model/export_onnx.c

TESTS += tests/compile/device_test.py tests/io/onnx_test.py
EXTRA_DIST += tests/compile/device_test.py tests/io/onnx_test.py tests/export_cases.c \
	tests/export_cases.py

if HAVE_CHECK
check_PROGRAMS += tests/compile/export_test tests/io/onnx_misuse_test
endif
