/* Statuses, allocators and the plain types that every other header uses. */
#ifndef GRADWEAVE_BASE_H
#define GRADWEAVE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Declarations between these two are exported. The rest of the library is hidden. */
#ifdef __cplusplus
#define GW_BEGIN_DECLS                                                                             \
    extern "C" {                                                                                   \
    _Pragma("GCC visibility push(default)")
#define GW_END_DECLS                                                                               \
    _Pragma("GCC visibility pop")                                                                  \
    }
#else
#define GW_BEGIN_DECLS _Pragma("GCC visibility push(default)")
#define GW_END_DECLS _Pragma("GCC visibility pop")
#endif

#define GW_INLINE inline __attribute__((always_inline))
#ifdef __clang__
#define GW_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#else /* where plain `printf` may mean a dialect without %zu */
#define GW_PRINTF(format_at, values_at) __attribute__((format(gnu_printf, format_at, values_at)))
#endif

#define GW_VERSION "0.2.0"
#define GW_MAX_RANK 8

/* Changes whenever code built with older headers would not work with the library. */
#define GW_BINARY_INTERFACE 2

GW_BEGIN_DECLS

typedef enum gw_status {
    GW_OK,
    GW_ERROR_MEMORY,   /* out of memory */
    GW_ERROR_HANDLE,   /* a NULL graph, or a zeroed, dropped or foreign node */
    GW_ERROR_SHAPE,    /* shapes that do not fit the op */
    GW_ERROR_ARGUMENT, /* any other argument that makes no sense */
    GW_ERROR_STATE,    /* a call that came too early, such as gw_grad before gw_backward */
    GW_ERROR_LIMIT,    /* past a documented limit */
    GW_ERROR_FORMAT,   /* a formula or file that cannot be understood */
    GW_ERROR_SYSTEM,   /* a file or another program failed */
    GW_ERROR_DIVERGED, /* the loss or a weight became NaN or infinite */
    GW_ERROR_BRANCH    /* a comparison that gw_branch recorded has changed its result */
} gw_status;

/* Receives the error of a call that has no graph. Zero it first. It keeps the first error. */
typedef struct gw_failure {
    gw_status status;
    char message[512];
} gw_failure;

/* `resize` acts as realloc, and frees the block when `size` is 0. A zeroed allocator uses the C
 * library. */
typedef struct gw_allocator {
    void *(*resize)(void *context, void *block, size_t size);
    void *context;
} gw_allocator;

typedef enum gw_type { GW_DOUBLE, GW_FLOAT } gw_type;

/* The length of each axis. Elements are stored in row-major order. Rank 0 is a scalar. */
typedef struct gw_shape {
    size_t rank;
    size_t dims[GW_MAX_RANK];
} gw_shape;

/* The version of the linked library. */
const char *gw_version(void);

/* The instruction set that new graphs use: "avx512", "avx2", "neon" or "portable". */
const char *gw_isa(void);

GW_END_DECLS

#endif
