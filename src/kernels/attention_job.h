/* The work of the attention kernel, on dense arrays. */
#ifndef GW_KERNELS_ATTENTION_JOB_H
#define GW_KERNELS_ATTENTION_JOB_H

#include "base/memory.h"

/* The kernel takes this many bytes of queries at a time, one in each lane. */
enum { GW_QUERY_BLOCK_BYTES = 128 };

/* Each of `count` heads has q (queries, depth), k (keys, depth) and v (keys, width). Without g, y
 * gets its (queries, width) result. With that result's gradient in g, y gets those of q, k and v,
 * one after another. */
typedef struct {
    size_t count, queries, keys, depth, width;
    size_t bias_head, bias_query; /* strides */
    bool causal;
    double scale;
    const void *q, *k, *v, *bias, *g; /* the last two may be NULL */
    void *y;
} gw_attention_job;

/* For one thread: a block's queries and their gradients, and its weights and theirs. */
static inline size_t gw_attention_scratch_bytes(const gw_attention_job *job) {
    return gw_bytes_after(0, job->depth + job->width + 2 * job->keys, GW_QUERY_BLOCK_BYTES);
}

#endif
