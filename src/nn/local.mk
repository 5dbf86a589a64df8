libcore_la_SOURCES += \
	src/nn/ancestry.c src/nn/ancestry.h \
	src/nn/epochs.c \
	src/nn/feed.c src/nn/feed.h \
	src/nn/journal.c src/nn/journal.h \
	src/nn/layer.c \
	src/nn/mlp.c src/nn/network.h \
	src/nn/optimizer.c \
	src/nn/outcome.h \
	src/nn/perceptron.c \
	src/nn/pictures.c \
	src/nn/predict.c \
	src/nn/steps.c \
	src/nn/trainer.c src/nn/trainer.h

if HAVE_CHECK
check_PROGRAMS += tests/nn/layer_test tests/nn/mlp_test tests/nn/optimizer_test tests/nn/perceptron_test \
	tests/nn/trainer_test tests/nn/one_value_test tests/nn/network_misuse_test
endif
