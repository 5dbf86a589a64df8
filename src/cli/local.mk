bin_PROGRAMS += gradweave
gradweave_LDADD = libgradweave.la libsystem.la
gradweave_SOURCES = \
	src/cli/cli.h src/cli/commands.h \
	src/cli/check.c src/cli/grad.c src/cli/marking.h src/cli/marking.c \
	src/cli/formulas.h src/cli/formula_input.c src/cli/formula_output.c \
	src/cli/draw.c src/cli/formula_pictures.h src/cli/formula_pictures.c \
	src/cli/main.c src/cli/options.c src/cli/output.c

TESTS += tests/cli/formula_command_test.sh
EXTRA_DIST += tests/cli/formula_command_test.sh

dist_man1_MANS = docs/gradweave.1

gradweave_SOURCES += \
	src/cli/destination.h src/cli/destination.c \
	src/cli/export.c src/cli/predict.c src/cli/test.c src/cli/train.c \
	src/cli/tables.h src/cli/progress.c src/cli/summary.c src/cli/tables.c

TESTS += tests/cli/files_command_test.sh
EXTRA_DIST += tests/cli/files_command_test.sh

TESTS += tests/cli/pictures_command_test.sh tests/cli/train_command_test.sh
EXTRA_DIST += tests/cli/pictures_command_test.sh tests/cli/train_command_test.sh
