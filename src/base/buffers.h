/* Aligned blocks that count their holders. A block that nobody holds waits for the next request of
 * about its size, so a loop that builds and drops tensors soon stops allocating. */
#ifndef GW_BASE_BUFFERS_H
#define GW_BASE_BUFFERS_H

#include "base/memory.h"

/* It lies just before the block's data. */
typedef struct gw_buffer_head {
    struct gw_buffer_head *next_vacant;
    void *block;
    void (*finish)(void *data); /* if set, frees what the data owns when its last holder goes */
    uint32_t holders, size_class;
} gw_buffer_head;

enum { GW_SIZE_CLASSES = 4 * 40 };

/* Rounds a size up to whole cache lines, with four sizes for each power of two, and numbers those.
 * The number is below GW_SIZE_CLASSES for up to 2⁴⁶ bytes. */
static inline size_t gw_size_class(size_t *bytes) {
    const uint64_t last_line = (*bytes - (*bytes > 0)) / GW_ALIGNMENT;
    const unsigned shift = last_line < 8 ? 0 : 61 - (unsigned)__builtin_clzll(last_line);
    *bytes = (size_t)(((last_line >> shift) + 1) << shift) * GW_ALIGNMENT;
    return (size_t)4 * shift + (size_t)(last_line >> shift);
}

/* The zero value is empty. */
typedef struct {
    gw_buffer_head *vacant[GW_SIZE_CLASSES];
} gw_buffers;

/* The caller is its one holder. NULL when out of memory. */
void *gw_take_buffer(gw_buffers *buffers, const gw_allocator *allocator, size_t count,
                     size_t width);

/* Frees the blocks that nobody holds. */
void gw_free_buffers(gw_buffers *buffers, const gw_allocator *allocator);

static inline gw_buffer_head *gw_head_of(void *data) { return (gw_buffer_head *)data - 1; }

static inline void *gw_hold_buffer(void *data) { return gw_head_of(data)->holders++, data; }

/* `data` may be NULL. */
static inline void gw_drop_buffer(gw_buffers *buffers, void *data) {
    gw_buffer_head *head = data ? gw_head_of(data) : NULL;
    if (!head || --head->holders > 0) return;
    if (head->finish) head->finish(data);
    head->next_vacant = buffers->vacant[head->size_class];
    buffers->vacant[head->size_class] = head;
}

#endif
