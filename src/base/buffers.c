#include "base/buffers.h"

void *gw_take_buffer(gw_buffers *buffers, const gw_allocator *allocator, size_t count,
                     size_t width) {
    size_t bytes;
    if (__builtin_mul_overflow(count, width, &bytes)) return NULL;
    const size_t size_class = gw_size_class(&bytes);
    if (size_class >= GW_SIZE_CLASSES) return NULL;
    gw_buffer_head *head = buffers->vacant[size_class];
    if (head) {
        buffers->vacant[size_class] = head->next_vacant;
    } else {
        char *block = gw_allocate(allocator, bytes / GW_ALIGNMENT + 2, GW_ALIGNMENT);
        if (!block) return NULL;
        head = gw_head_of(gw_align(block + sizeof *head));
        *head = (gw_buffer_head){.block = block, .size_class = (uint32_t)size_class};
    }
    head->holders = 1, head->finish = NULL;
    return head + 1;
}

void gw_free_buffers(gw_buffers *buffers, const gw_allocator *allocator) {
    for (size_t size_class = 0; size_class < GW_SIZE_CLASSES; size_class++) {
        for (gw_buffer_head *head; (head = buffers->vacant[size_class]);) {
            buffers->vacant[size_class] = head->next_vacant;
            gw_release(allocator, head->block);
        }
    }
}
