#define KERNEL_BITS 32
#define KERNEL_TABLE gw_portable_float
#include "kernels/variant.h"
