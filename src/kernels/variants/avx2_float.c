#if defined(__x86_64__)
#define KERNEL_AVX2
#define KERNEL_BITS 32
#define KERNEL_TABLE gw_avx2_float
#include "kernels/variant.h"
#endif
