/* What the CPU offers, and its floating-point mode. */
#ifndef GW_KERNELS_CPU_H
#define GW_KERNELS_CPU_H

#include <gradweave/base.h>

#include "system/target.h"

typedef enum { GW_ISA_PORTABLE, GW_ISA_NEON, GW_ISA_AVX2, GW_ISA_AVX512, GW_ISA_COUNT } gw_isa_id;

/* Whether both the CPU and the operating system support it. */
bool gw_isa_runs(gw_isa_id isa);

/* The one that GRADWEAVE_ISA names, if it runs; otherwise the widest that does. */
gw_isa_id gw_choose_isa(void);

/* Native code is entered by one calling convention on each CPU. This marks its type, for where C
 * follows another. No C function is defined so, since GCC crashes on a file that mixes the two. */
#if GW_CALLS_AS_WIN64
#define GW_NATIVE_ABI __attribute__((sysv_abi))
#else
#define GW_NATIVE_ABI
#endif

typedef unsigned long gw_float_mode;

#if defined(__i386__) && !defined(__SSE2_MATH__)
#error "The x87 unit does not round as the kernels need. Compile with -msse2 -mfpmath=sse."
#elif defined(__x86_64__) || defined(__i386__)
static inline gw_float_mode gw_get_float_mode(void) { return __builtin_ia32_stmxcsr(); }
static inline void gw_set_float_mode(gw_float_mode mode) { __builtin_ia32_ldmxcsr((unsigned)mode); }
static inline void gw_cpu_relax(void) { __builtin_ia32_pause(); }
#elif defined(__aarch64__)
static inline gw_float_mode gw_get_float_mode(void) {
    gw_float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void gw_set_float_mode(gw_float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
static inline void gw_cpu_relax(void) { __asm__ volatile("isb"); }
#else
static inline gw_float_mode gw_get_float_mode(void) { return 0; }
static inline void gw_set_float_mode(gw_float_mode mode) { (void)mode; }
static inline void gw_cpu_relax(void) {}
#endif

#endif
