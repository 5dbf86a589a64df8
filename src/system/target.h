/* Which system this is. Outside this folder, the GW_ON_ names are not for use. */
#ifndef GW_SYSTEM_TARGET_H
#define GW_SYSTEM_TARGET_H

#if defined(_WIN32)
#define GW_ON_WINDOWS
#elif defined(__wasm__)
#define GW_ON_WASM
#else
#define GW_ON_POSIX
#endif

#if defined(GW_ON_WINDOWS)
#define GW_GET_GRAPHVIZ "winget install graphviz, and add its bin folder to the PATH"
#elif defined(__APPLE__)
#define GW_GET_GRAPHVIZ "brew install graphviz"
#elif defined(__FreeBSD__)
#define GW_GET_GRAPHVIZ "pkg install graphviz"
#else
#define GW_GET_GRAPHVIZ "Debian and Ubuntu: apt install graphviz"
#endif

/* 1 where C on x86-64 follows Microsoft's calling convention, and not System V's. */
#if defined(__x86_64__) && (defined(_WIN64) || defined(__CYGWIN__))
#define GW_CALLS_AS_WIN64 1
#else
#define GW_CALLS_AS_WIN64 0
#endif

/* On 64-bit Windows, GCC moves AVX vectors to the stack as if it were aligned for them, which it is
 * not. The moves that take any address are as fast, so the assembler is told to use those. */
#if defined(_WIN64) && defined(__x86_64__) && !defined(__clang__)
/* clang-format off */
#define GW_ASSEMBLE_AS(name, other) ".macro " #name " all:vararg\n" #other " \\all\n.endm\n"
__asm__(".ifndef .Lgw_unaligned\n.set .Lgw_unaligned, 1\n"
        GW_ASSEMBLE_AS(vmovaps, vmovups) GW_ASSEMBLE_AS(vmovapd, vmovupd)
        GW_ASSEMBLE_AS(vmovdqa, vmovdqu) GW_ASSEMBLE_AS(vmovdqa32, vmovdqu32)
        GW_ASSEMBLE_AS(vmovdqa64, vmovdqu64) ".endif");

/* mingw's own versions of these are faulty, so calls go to windows_libm.c instead. */
#define GW_REPLACES_LIBM
double (sin)(double) __asm__("gw_windows_sin");
double (cos)(double) __asm__("gw_windows_cos");
double (tan)(double) __asm__("gw_windows_tan");
double (pow)(double, double) __asm__("gw_windows_pow");
int (fesetexceptflag)(const unsigned short *, int) __asm__("gw_windows_fesetexceptflag");
double (acosh)(double) __asm__("gw_windows_acosh");
/* clang-format on */
#endif

#endif
