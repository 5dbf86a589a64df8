libcore_la_SOURCES += \
	src/formula/algebra.c \
	src/formula/algebra.h \
	src/formula/blackboard.c \
	src/formula/call.c \
	src/formula/chains.c \
	src/formula/errors.c \
	src/formula/functions.c \
	src/formula/functions.h \
	src/formula/index.c \
	src/formula/inputs.c \
	src/formula/layout.c \
	src/formula/lexer.c \
	src/formula/lexer.h \
	src/formula/operands.c \
	src/formula/operators.c \
	src/formula/parser.c \
	src/formula/parser.h \
	src/formula/plain.c \
	src/formula/print.c \
	src/formula/print.h \
	src/formula/print_atoms.c \
	src/formula/print_book.c \
	src/formula/print_notation.c \
	src/formula/print_plan.c \
	src/formula/reading.h \
	src/formula/scope.c \
	src/formula/shorten.c \
	src/formula/simplify.c \
	src/formula/simplify.h \
	src/formula/spelling.c \
	src/formula/spelling.h \
	src/formula/statements.c \
	src/formula/steps.c \
	src/formula/subscripts.c \
	src/formula/words.c

if HAVE_CHECK
check_PROGRAMS += tests/formula/formula_out_test tests/formula/hard_points_test \
	tests/formula/parse_test
endif
EXTRA_DIST += tests/data/hard-points.tsv
