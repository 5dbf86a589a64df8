/* The floating-point flags that arithmetic raises when it turns finite numbers into others. */
#ifndef GW_BASE_FAULT_FLAGS_H
#define GW_BASE_FAULT_FLAGS_H

#include <fenv.h>

/* 0 on a machine that keeps no flags, such as WebAssembly's. */
#if defined(FE_INVALID) && defined(FE_DIVBYZERO) && defined(FE_OVERFLOW)
#define GW_FAULT_FLAGS (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)
#else
#define GW_FAULT_FLAGS 0
#endif

#endif
