libcore_la_SOURCES += src/nn/checkpoint.c src/nn/leaves.c src/nn/snapshot.c src/model/stem.c

if HAVE_CHECK
check_PROGRAMS += tests/nn/checkpoint_test
endif

train_scripts = tests/cli/train_command_test.sh tests/nn/pytorch_optimizers_test.py
TESTS += $(train_scripts)
EXTRA_DIST += $(train_scripts)
