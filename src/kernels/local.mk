libcore_la_SOURCES += \
	src/kernels/arrange.c \
	src/kernels/attention.h \
	src/kernels/attention_job.h \
	src/kernels/block.h \
	src/kernels/coefficients.h \
	src/kernels/cpu.c \
	src/kernels/cpu.h \
	src/kernels/elements.c \
	src/kernels/elements.h \
	src/kernels/factoring.h \
	src/kernels/isa.h \
	src/kernels/kernels.c \
	src/kernels/kernels.h \
	src/kernels/lanes.h \
	src/kernels/lone_row.h \
	src/kernels/loop.h \
	src/kernels/packing.h \
	src/kernels/panel_sizes.h \
	src/kernels/panels.h \
	src/kernels/pool.c \
	src/kernels/pool.h \
	src/kernels/primitives.h \
	src/kernels/product.h \
	src/kernels/reduce.h \
	src/kernels/sizes.h \
	src/kernels/slabs.h \
	src/kernels/special.h \
	src/kernels/tile.h \
	src/kernels/uniform.h \
	src/kernels/uniform_hash.h \
	src/kernels/variant.h \
	src/kernels/variants/avx2_double.c \
	src/kernels/variants/avx2_float.c \
	src/kernels/variants/avx512_double.c \
	src/kernels/variants/avx512_float.c \
	src/kernels/variants/neon_double.c \
	src/kernels/variants/neon_float.c \
	src/kernels/variants/portable_double.c \
	src/kernels/variants/portable_float.c \
	src/kernels/vec_arithmetic.h \
	src/kernels/vec_exp_log.h \
	src/kernels/vec_math.h \
	src/kernels/vec_special.h \
	src/kernels/vec_trigonometry.h \
	src/kernels/window_plan.c \
	src/kernels/window_plan.h \
	src/kernels/window_sums.h \
	src/kernels/window_tasks.h \
	src/kernels/windows.h

EXTRA_DIST += tests/kernels/fit_coefficients.py

if HAVE_CHECK
check_PROGRAMS += tests/kernels/kernels_test tests/kernels/math_test
endif
