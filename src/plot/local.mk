libcore_la_SOURCES += \
	src/plot/boundary.c \
	src/plot/canvas.c \
	src/plot/canvas.h \
	src/plot/curves.c \
	src/plot/descent.c \
	src/plot/field.c \
	src/plot/field.h \
	src/plot/marks.c \
	src/plot/marks.h

if HAVE_CHECK
check_PROGRAMS += tests/plot/plot_test
endif
