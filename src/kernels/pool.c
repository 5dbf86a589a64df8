#include "kernels/pool.h"

#include <stdatomic.h>

#include "base/fault_flags.h"
#include "base/memory.h"
#include "kernels/cpu.h"
#include "system/system.h"

/* Long enough to bridge the serial parts of a training step; then the thread sleeps. */
enum { SPINS_BEFORE_SLEEP = 4000 };

/* Each thread gets the same share of every job, so its data stays in its own cache. It takes
 * tasks from the front of that share, and others steal from the back. */
typedef struct {
    gw_thread base;
    _Atomic uint64_t share; /* first task << 32 | end */
    gw_pool *pool;
    char own_cache_lines[2 * GW_ALIGNMENT];
} pool_thread;

typedef struct {
    gw_monitor monitor;
    atomic_size_t sleepers;
} pool_signal;

struct gw_pool {
    gw_pool_task *run;
    const void *job;
    gw_float_mode mode;
    atomic_int raised; /* floating-point flags of the other threads */
    atomic_size_t unfinished;
    char own_cache_lines[GW_ALIGNMENT];
    atomic_bool stopping;
    pool_signal work, done;
    gw_allocator allocator;
    long process;
    size_t count, started;
    pool_thread threads[];
};

static bool share_is_empty(uint64_t share) { return share >> 32 == (uint32_t)share; }

static bool has_work(gw_thread *base) {
    pool_thread *thread = (pool_thread *)base;
    return !share_is_empty(thread->share) || thread->pool->stopping;
}

static bool job_is_done(gw_thread *base) { return ((pool_thread *)base)->pool->unfinished == 0; }

static void wait_until(bool (*ready)(gw_thread *), gw_thread *thread, pool_signal *signal) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
        if (ready(thread)) return;
        gw_cpu_relax();
    }
    signal->sleepers++;
    gw_monitor_wait(&signal->monitor, ready, thread);
    signal->sleepers--;
}

static void wake_sleepers(gw_pool *pool, pool_signal *signal) {
    if (signal->sleepers > 0 && pool->process == gw_process_id()) gw_monitor_wake(&signal->monitor);
}

static bool claim_task(pool_thread *owner, bool from_front, size_t *task) {
    uint64_t share = owner->share;
    while (!share_is_empty(share)) {
        const uint64_t rest = from_front ? share + ((uint64_t)1 << 32) : share - 1;
        *task = from_front ? (uint32_t)(share >> 32) : (uint32_t)rest;
        if (atomic_compare_exchange_weak(&owner->share, &share, rest)) return true;
    }
    return false;
}

/* A claimed task keeps its job alive, so the job is read only after a claim. */
static void work_while_tasks_last(gw_pool *pool, size_t self) {
    size_t finished = 0;
    for (size_t i = 0, task; i < pool->count; i++) {
        while (claim_task(&pool->threads[(self + i) % pool->count], i == 0, &task)) {
            if (self != 0 && finished == 0) gw_set_float_mode(pool->mode);
            pool->run(pool->job, task, self);
            finished++;
        }
    }
    const int raised = self != 0 && finished ? fetestexcept(GW_FAULT_FLAGS) : 0;
    if (raised && feclearexcept(raised) == 0) pool->raised |= raised;
    if (finished && atomic_fetch_sub(&pool->unfinished, finished) == finished)
        wake_sleepers(pool, &pool->done);
}

static void serve_pool(gw_thread *base) {
    pool_thread *thread = (pool_thread *)base;
    gw_pool *pool = thread->pool;
    while (!pool->stopping) {
        work_while_tasks_last(pool, (size_t)(thread - pool->threads));
        wait_until(has_work, base, &pool->work);
    }
}

size_t gw_usable_threads(size_t at_most) {
    if (at_most == 1) return 1;
    return gw_smaller(gw_smaller(gw_usable_cpus(), GW_MAX_THREADS), at_most ? at_most : SIZE_MAX);
}

gw_pool *gw_pool_new(const gw_allocator *allocator, size_t threads) {
    gw_pool *pool = gw_allocate_zeros(allocator, 1, sizeof *pool + threads * sizeof(pool_thread));
    if (!pool) return NULL;
    pool->allocator = *allocator;
    pool->process = gw_process_id();
    gw_monitor_init(&pool->work.monitor);
    gw_monitor_init(&pool->done.monitor);
    pool->count = threads;
    for (size_t i = 0; i < threads; i++) pool->threads[i].pool = pool;
    return pool;
}

void gw_pool_start(gw_pool *pool) {
    if (!pool || pool->started) return;
    pool->process = gw_process_id();
    for (pool->started = 1; pool->started < pool->count; pool->started++) {
        gw_thread *thread = &pool->threads[pool->started].base;
        thread->run = serve_pool;
        if (!gw_thread_start(thread)) break;
    }
}

void gw_pool_free(gw_pool *pool) {
    if (!pool) return;
    /* The child of a fork has the pool without its threads. */
    if (pool->process == gw_process_id()) {
        pool->stopping = true;
        wake_sleepers(pool, &pool->work);
        for (size_t i = 1; i < pool->started; i++) gw_thread_join(&pool->threads[i].base);
        gw_monitor_destroy(&pool->work.monitor);
        gw_monitor_destroy(&pool->done.monitor);
    }
    const gw_allocator allocator = pool->allocator;
    gw_release(&allocator, pool);
}

size_t gw_pool_threads(const gw_pool *pool) { return pool ? pool->count : 1; }

void gw_pool_run(gw_pool *pool, size_t tasks, gw_pool_task *run, const void *job) {
    if (!pool || tasks < 2) {
        for (size_t task = 0; task < tasks; task++) run(job, task, 0);
        return;
    }
    gw_pool_start(pool);
    pool->run = run;
    pool->job = job;
    pool->mode = gw_get_float_mode();
    atomic_store_explicit(&pool->unfinished, tasks, memory_order_relaxed);
    const uint64_t count = pool->count;
    for (uint64_t i = count; i-- > 0;)
        pool->threads[i].share = tasks * i / count << 32 | tasks * (i + 1) / count;
    wake_sleepers(pool, &pool->work);
    work_while_tasks_last(pool, 0);
    wait_until(job_is_done, &pool->threads[0].base, &pool->done);
    if (pool->raised) (void)feraiseexcept(atomic_exchange(&pool->raised, 0));
}
