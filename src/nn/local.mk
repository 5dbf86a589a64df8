libcore_la_SOURCES += \
	src/nn/ancestry.c \
	src/nn/ancestry.h \
	src/nn/checkpoint.c \
	src/nn/epochs.c \
	src/nn/feed.c \
	src/nn/feed.h \
	src/nn/full_batch.c \
	src/nn/journal.c \
	src/nn/journal.h \
	src/nn/layer.c \
	src/nn/leaves.c \
	src/nn/lessons.c \
	src/nn/mlp.c \
	src/nn/named_layers.c \
	src/nn/network.h \
	src/nn/optimizer.c \
	src/nn/outcome.h \
	src/nn/parameter.c \
	src/nn/parameter.h \
	src/nn/perceptron.c \
	src/nn/perceptron.h \
	src/nn/pictures.c \
	src/nn/predict.c \
	src/nn/recurrent.c \
	src/nn/snapshot.c \
	src/nn/steps.c \
	src/nn/trainer.c \
	src/nn/trainer.h

if HAVE_CHECK
check_PROGRAMS += tests/nn/layer_test tests/nn/mlp_test tests/nn/optimizer_test tests/nn/perceptron_test \
	tests/nn/trainer_test tests/nn/one_value_test tests/nn/network_misuse_test
check_PROGRAMS += tests/nn/named_layers_test tests/nn/recurrent_test tests/nn/checkpoint_test
endif

TESTS += tests/nn/pytorch_layers_test.py tests/nn/pytorch_recurrent_test.py
EXTRA_DIST += tests/nn/pytorch_layers_test.py tests/nn/pytorch_recurrent_test.py
EXTRA_DIST += tests/nn/layer_results.c

TESTS += tests/nn/pytorch_optimizers_test.py tests/nn/pytorch_state_dict_test.py
EXTRA_DIST += tests/nn/pytorch_optimizers_test.py tests/nn/pytorch_state_dict_test.py
