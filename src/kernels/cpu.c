#include "kernels/cpu.h"

#include <stdlib.h>
#include <strings.h>

static const char *const isa_names[GW_ISA_COUNT] = {"portable", "neon", "avx2", "avx512"};

bool gw_isa_runs(gw_isa_id isa) {
#if defined(__x86_64__)
    /* These also ask XGETBV whether the system saves the registers. */
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == GW_ISA_AVX2) return avx2;
    if (isa == GW_ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    if (isa == GW_ISA_NEON) return true;
#endif
    return isa == GW_ISA_PORTABLE;
}

gw_isa_id gw_choose_isa(void) {
    const char *wanted = getenv("GRADWEAVE_ISA");
    gw_isa_id widest = GW_ISA_PORTABLE;
    for (gw_isa_id isa = GW_ISA_PORTABLE; isa < GW_ISA_COUNT; isa++) {
        if (!gw_isa_runs(isa)) continue;
        if (wanted && strcasecmp(wanted, isa_names[isa]) == 0) return isa;
        widest = isa;
    }
    return widest;
}

const char *gw_isa(void) { return isa_names[gw_choose_isa()]; }
