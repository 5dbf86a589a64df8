#if defined(__x86_64__)
#define KERNEL_AVX2
#define KERNEL_BITS 64
#define KERNEL_TABLE gw_avx2_double
#include "kernels/variant.h"
#endif
