# Build lists to be merged into the folders' own.
libcore_la_SOURCES += \
	src/model/dates.c \
	src/model/dates.h \
	src/model/export_labels.c \
	src/model/folds.c \
	src/model/survey.h \
	src/model/survey_labels.c \
	src/model/survey_values.c

TESTS += tests/model/real_tables_test.py
EXTRA_DIST += tests/model/real_tables_test.py tests/data/format-2.safetensors tests/bench/real_tables.py
