libcore_la_SOURCES += \
	src/io/csv.c \
	src/io/decimal.c \
	src/io/decimal.h \
	src/io/idx.c \
	src/io/input.c \
	src/io/input.h \
	src/io/layout.c \
	src/io/layout.h \
	src/io/onnx.c \
	src/io/onnx_file.c \
	src/io/onnx_file.h \
	src/io/onnx_ops.c \
	src/io/onnx_ops.h \
	src/io/record.c \
	src/io/record.h \
	src/io/safetensors.h \
	src/io/sample.c \
	src/io/sample.h \
	src/io/table.c \
	src/io/table.h \
	src/io/variables.c \
	src/io/weights_read.c \
	src/io/weights_write.c

EXTRA_DIST += tests/scratch.h tests/data/variables-0.1.safetensors

if HAVE_CHECK
check_PROGRAMS += tests/io/safetensors_test tests/io/table_test tests/io/weights_test \
	tests/io/variables_test
check_PROGRAMS += tests/io/onnx_misuse_test
endif

TESTS += tests/io/onnx_test.py
EXTRA_DIST += tests/io/onnx_test.py
EXTRA_DIST += tests/export_cases.c tests/export_cases.py
