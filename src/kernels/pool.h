/* A thread pool. The caller works too, and never waits for a task that nobody has begun. */
#ifndef GW_KERNELS_POOL_H
#define GW_KERNELS_POOL_H

#include <gradweave/base.h>

enum { GW_MAX_THREADS = 64 };

typedef struct gw_pool gw_pool;

/* `thread` is below gw_pool_threads, and no two tasks that run at once share it. */
typedef void gw_pool_task(const void *job, size_t task, size_t thread);

/* The CPUs that its affinity and quota leave the process, or `at_most` if that is fewer and not 0.
 */
size_t gw_usable_threads(size_t at_most);

/* NULL when out of memory. The threads start with the first job, or with gw_pool_start. If the
 * system refuses some, the others do their share. */
gw_pool *gw_pool_new(const gw_allocator *allocator, size_t threads);
void gw_pool_start(gw_pool *pool);
void gw_pool_free(gw_pool *pool);

/* A NULL pool is the caller alone. */
size_t gw_pool_threads(const gw_pool *pool);
void gw_pool_run(gw_pool *pool, size_t tasks, gw_pool_task *run, const void *job);

#endif
