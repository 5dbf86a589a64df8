libcore_la_SOURCES += \
	src/formula/errors.c src/formula/functions.c src/formula/lexer.c src/formula/lexer.h \
	src/formula/operands.c src/formula/parser.c src/formula/parser.h src/formula/scope.c

if HAVE_CHECK
check_PROGRAMS += tests/checkers_test tests/formula_out_test tests/hard_points_test tests/parse_test
endif
EXTRA_DIST += tests/data/hard-points.tsv
