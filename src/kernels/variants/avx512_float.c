#if defined(__x86_64__)
#define KERNEL_AVX512
#define KERNEL_BITS 32
#define KERNEL_TABLE gw_avx512_float
#include "kernels/variant.h"
#endif
