noinst_PROGRAMS += examples/gpt examples/lenet examples/lstm examples/pinn examples/vae
examples_gpt_LDADD = libgradweave.la
examples_lenet_LDADD = libgradweave.la
examples_lstm_LDADD = libgradweave.la
examples_pinn_LDADD = libgradweave.la
examples_vae_LDADD = libgradweave.la

TESTS += tests/examples/networks_test.sh tests/nn/pytorch_state_dict_test.py
EXTRA_DIST += tests/examples/networks_test.sh tests/nn/pytorch_state_dict_test.py docs/examples.md \
	examples/course.h examples/images.h examples/text.h examples/networks/gpt.h \
	examples/networks/lenet.h examples/networks/lstm.h examples/networks/network.h \
	examples/networks/pinn.h examples/networks/vae.h
