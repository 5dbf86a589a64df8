#if defined(__aarch64__)
#define KERNEL_NEON
#define KERNEL_BITS 64
#define KERNEL_TABLE gw_neon_double
#include "kernels/variant.h"
#endif
