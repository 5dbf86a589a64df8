libcore_la_SOURCES += \
	src/solve/lbfgs.c \
	src/solve/least_squares.c \
	src/solve/marquardt.c \
	src/solve/marquardt.h \
	src/solve/problem.c \
	src/solve/problem.h \
	src/solve/search.c \
	src/solve/triangle.c \
	src/solve/triangle.h

if HAVE_CHECK
check_PROGRAMS += tests/solve/solve_test
endif
