libcore_la_SOURCES += \
	src/model/coder.c \
	src/model/coder.h \
	src/model/columns.c \
	src/model/dataset.c \
	src/model/dataset.h \
	src/model/dates.c \
	src/model/dates.h \
	src/model/export.c \
	src/model/export.h \
	src/model/export_labels.c \
	src/model/export_onnx.c \
	src/model/fit.c \
	src/model/folds.c \
	src/model/format.h \
	src/model/load.c \
	src/model/model.c \
	src/model/model.h \
	src/model/parameters.c \
	src/model/parameters.h \
	src/model/picture.c \
	src/model/predict.c \
	src/model/save.c \
	src/model/stem.c \
	src/model/survey.h \
	src/model/survey_labels.c \
	src/model/survey_values.c

TESTS += tests/model/pytorch_test.py tests/model/real_tables_test.py tests/cli/table_command_test.sh
EXTRA_DIST += tests/model/pytorch_test.py tests/cli/table_command_test.sh tests/cli/command.sh \
	tests/model/real_tables_test.py tests/data/format-1.safetensors tests/data/format-2.safetensors

if HAVE_CHECK
check_PROGRAMS += tests/model/model_test
endif
