libcore_la_SOURCES += \
	src/check/claim.c \
	src/check/claim.h \
	src/check/edits.c \
	src/check/exercise.c \
	src/check/exercise.h \
	src/check/gradient.c \
	src/check/mistakes.c \
	src/check/mistakes.h \
	src/check/point.c \
	src/check/probe.c \
	src/check/probe.h \
	src/check/slips.c \
	src/check/stable.c \
	src/check/stable.h \
	src/check/statement.c \
	src/check/trace.c

if HAVE_CHECK
check_PROGRAMS += tests/check/checkers_test
check_PROGRAMS += tests/check/exercise_test
endif
EXTRA_DIST += tests/data/derivations.tsv tests/data/homework.tsv tests/data/textbook.tsv
