libcore_la_SOURCES += \
	src/plot/boundary.c \
	src/plot/boundary.h \
	src/plot/canvas.c \
	src/plot/canvas.h \
	src/plot/curves.c \
	src/plot/descent.c \
	src/plot/field.c \
	src/plot/field.h \
	src/plot/marks.c \
	src/plot/marks.h \
	src/plot/sparsity.c \
	src/plot/updates.c

if HAVE_CHECK
check_PROGRAMS += tests/plot/plot_test
check_PROGRAMS += tests/plot/lessons_test
endif
