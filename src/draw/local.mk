libcore_la_SOURCES += src/draw/formula.c src/draw/formula.h src/draw/formula_atoms.c \
	src/draw/formula_notation.c src/draw/formula_plan.c

libcore_la_SOURCES += \
	src/draw/axis.c src/draw/axis.h \
	src/draw/canvas.c src/draw/canvas.h \
	src/draw/dot_page.c src/draw/dot_page.h \
	src/draw/field.c src/draw/field.h \
	src/draw/marks.c src/draw/marks.h \
	src/draw/markup.c src/draw/markup.h \
	src/draw/network_view.c \
	src/draw/palette.h \
	src/draw/plot_boundary.c \
	src/draw/plot_curves.c \
	src/draw/plot_descent.c \
	src/draw/render.c src/draw/render.h
