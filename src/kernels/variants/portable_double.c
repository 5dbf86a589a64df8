#define KERNEL_BITS 64
#define KERNEL_TABLE gw_portable_double
#include "kernels/variant.h"
