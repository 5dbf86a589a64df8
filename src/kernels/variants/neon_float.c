#if defined(__aarch64__)
#define KERNEL_NEON
#define KERNEL_BITS 32
#define KERNEL_TABLE gw_neon_float
#include "kernels/variant.h"
#endif
