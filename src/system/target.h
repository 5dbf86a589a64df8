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

/* 1 where functions on x86-64 follow Microsoft's calling convention, and 0 for System V's. */
#if defined(_WIN64) || defined(__CYGWIN__)
#define GW_CALLS_AS_WIN64 1
#else
#define GW_CALLS_AS_WIN64 0
#endif

#endif
