libcore_la_SOURCES += src/kernels/attention.h src/kernels/attention_job.h src/kernels/uniform.h \
	src/kernels/uniform_hash.h
