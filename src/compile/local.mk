libcore_la_SOURCES += \
	src/compile/bands.c \
	src/compile/bind.c \
	src/compile/bind.h \
	src/compile/c_factoring.c \
	src/compile/c_helpers.c \
	src/compile/c_layers.c \
	src/compile/c_layers.h \
	src/compile/c_loops.c \
	src/compile/c_memory.c \
	src/compile/c_scan.c \
	src/compile/c_source.c \
	src/compile/c_windows.c \
	src/compile/c_writer.h \
	src/compile/calls.c \
	src/compile/compile.c \
	src/compile/contract.c \
	src/compile/defer.c \
	src/compile/fold.c \
	src/compile/fuse.c \
	src/compile/fuse.h \
	src/compile/ir.c \
	src/compile/ir.h \
	src/compile/listing.c \
	src/compile/listing.h \
	src/compile/lower.c \
	src/compile/native/aarch64.c \
	src/compile/native/emitter.h \
	src/compile/native/lanes.c \
	src/compile/native/loop_passes.c \
	src/compile/native/native.c \
	src/compile/native/order.c \
	src/compile/native/registers.c \
	src/compile/native/select.c \
	src/compile/native/tuples.c \
	src/compile/native/vector_code.h \
	src/compile/native/x86.c \
	src/compile/native/x86_encode.c \
	src/compile/native/x86_encode.h \
	src/compile/native/x86_pass.c \
	src/compile/pace.c \
	src/compile/pace.h \
	src/compile/place.c \
	src/compile/plan.h \
	src/compile/program.c \
	src/compile/program.h \
	src/compile/prune.c \
	src/compile/rows.c \
	src/compile/run.c \
	src/compile/scalar_rows.c \
	src/compile/scans.c \
	src/compile/schedule_scalars.c \
	src/compile/schedule_tensors.c \
	src/compile/share.c \
	src/compile/state.c \
	src/compile/steps.c \
	src/compile/targets.c \
	src/compile/targets.h \
	src/compile/unroll.c \
	src/compile/user_arrays.c

if HAVE_CHECK
check_PROGRAMS += tests/compile/calls_test tests/compile/compile_test tests/compile/mistakes_test tests/compile/program_test \
	tests/compile/views_test
check_PROGRAMS += tests/compile/export_test tests/compile/long_code_test \
	tests/compile/pace_test \
	tests/compile/loop_passes_test
endif

TESTS += tests/compile/device_test.py
EXTRA_DIST += tests/compile/device_test.py
