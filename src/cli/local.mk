bin_PROGRAMS += gradweave
gradweave_LDADD = libgradweave.la libsystem.la
gradweave_SOURCES = \
	src/cli/check.c \
	src/cli/cli.h \
	src/cli/commands.h \
	src/cli/destination.c \
	src/cli/destination.h \
	src/cli/draw.c \
	src/cli/export.c \
	src/cli/fit.c \
	src/cli/fit.h \
	src/cli/fit_formula.c \
	src/cli/fit_output.c \
	src/cli/formula_input.c \
	src/cli/formula_output.c \
	src/cli/formula_pictures.c \
	src/cli/formula_pictures.h \
	src/cli/formulas.h \
	src/cli/grad.c \
	src/cli/main.c \
	src/cli/marking.c \
	src/cli/marking.h \
	src/cli/options.c \
	src/cli/output.c \
	src/cli/predict.c \
	src/cli/progress.c \
	src/cli/summary.c \
	src/cli/tables.c \
	src/cli/tables.h \
	src/cli/test.c \
	src/cli/train.c

dist_man1_MANS = docs/gradweave.1

command_tests = tests/cli/files_command_test.sh tests/cli/fit_command_test.sh \
	tests/cli/formula_command_test.sh tests/cli/pictures_command_test.sh \
	tests/cli/train_command_test.sh
TESTS += $(command_tests)
EXTRA_DIST += $(command_tests)
