noinst_PROGRAMS += \
	examples/curve_fit \
	examples/custom_network \
	examples/custom_op \
	examples/delta_rule \
	examples/gaussian_process \
	examples/gpt \
	examples/gradient_ascent \
	examples/iris \
	examples/lenet \
	examples/logic_gates \
	examples/lstm \
	examples/neuron \
	examples/newton \
	examples/ode_fit \
	examples/pinn \
	examples/region \
	examples/training_loop \
	examples/truth_table \
	examples/vae
examples_curve_fit_LDADD = libgradweave.la
examples_custom_network_LDADD = libgradweave.la
examples_custom_op_LDADD = libgradweave.la
examples_delta_rule_LDADD = libgradweave.la
examples_gaussian_process_LDADD = libgradweave.la
examples_gpt_LDADD = libgradweave.la
examples_gradient_ascent_LDADD = libgradweave.la
examples_iris_LDADD = libgradweave.la
examples_lenet_LDADD = libgradweave.la
examples_logic_gates_LDADD = libgradweave.la
examples_lstm_LDADD = libgradweave.la
examples_neuron_LDADD = libgradweave.la
examples_newton_LDADD = libgradweave.la
examples_ode_fit_LDADD = libgradweave.la
examples_pinn_LDADD = libgradweave.la
examples_region_LDADD = libgradweave.la
examples_training_loop_LDADD = libgradweave.la
examples_truth_table_LDADD = libgradweave.la
examples_vae_LDADD = libgradweave.la

if HAVE_GSL
noinst_PROGRAMS += examples/grid_newton examples/gsl_minimiser
examples_grid_newton_CPPFLAGS = $(AM_CPPFLAGS) $(GSL_CFLAGS)
examples_grid_newton_LDADD = libgradweave.la $(GSL_LIBS)
examples_gsl_minimiser_CPPFLAGS = $(AM_CPPFLAGS) $(GSL_CFLAGS)
examples_gsl_minimiser_LDADD = libgradweave.la $(GSL_LIBS)
endif

if HAVE_MPI
noinst_PROGRAMS += examples/mpi_shards
examples_mpi_shards_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
examples_mpi_shards_LDADD = libgradweave.la $(MPI_LIBS)
endif

example_tests = tests/examples/examples_test.sh tests/examples/example_gsl_test.sh tests/examples/example_mpi_test.sh \
	tests/examples/networks_test.sh
TESTS += $(example_tests)
EXTRA_DIST += $(example_tests) examples/lesson.h examples/rosenbrock.h \
	examples/data/README.md examples/data/iris.csv \
	examples/course.h examples/images.h examples/text.h examples/networks/gpt.h \
	examples/networks/lenet.h examples/networks/lstm.h examples/networks/network.h \
	examples/networks/pinn.h examples/networks/vae.h

# The examples that the manual shows draw its pictures.
drawing_examples = examples/neuron examples/logic_gates examples/gradient_ascent \
	examples/delta_rule examples/curve_fit examples/region examples/custom_network \
	examples/training_loop examples/gaussian_process examples/ode_fit
PICTURE_TARGETS += example-pictures
example-pictures: $(drawing_examples)
	$(MKDIR_P) $(srcdir)/docs/images
	cd $(srcdir)/docs/images && for example in $(drawing_examples); do \
		'$(abs_builddir)'/$$example >/dev/null || exit; done
.PHONY: example-pictures
