libcore_la_SOURCES += \
	src/formula/errors.c \
	src/formula/functions.c \
	src/formula/index.c \
	src/formula/lexer.c \
	src/formula/lexer.h \
	src/formula/operands.c \
	src/formula/parser.c \
	src/formula/parser.h \
	src/formula/print.c \
	src/formula/print.h \
	src/formula/print_atoms.c \
	src/formula/print_notation.c \
	src/formula/print_plan.c \
	src/formula/scope.c

if HAVE_CHECK
check_PROGRAMS += tests/formula/formula_out_test tests/formula/hard_points_test \
	tests/formula/parse_test
endif
EXTRA_DIST += tests/data/hard-points.tsv
