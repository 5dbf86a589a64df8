#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

void *gw_reallocate(const gw_allocator *allocator, void *block, size_t count, size_t width) {
    size_t size;
    if (__builtin_mul_overflow(count, width, &size) || size > PTRDIFF_MAX) return NULL;
    if (size == 0) size = 1;
    if (allocator && allocator->resize) return allocator->resize(allocator->context, block, size);
    return realloc(block, size);
}

void *gw_allocate(const gw_allocator *allocator, size_t count, size_t width) {
    return gw_reallocate(allocator, NULL, count, width);
}

void *gw_allocate_zeros(const gw_allocator *allocator, size_t count, size_t width) {
    void *block = gw_allocate(allocator, count, width);
    return block ? memset(block, 0, count * width) : NULL;
}

char *gw_copy_string(const gw_allocator *allocator, const char *text) {
    const size_t size = strlen(text) + 1;
    char *copy = gw_allocate(allocator, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

void gw_release(const gw_allocator *allocator, void *block) {
    if (!block) return;
    if (allocator && allocator->resize)
        allocator->resize(allocator->context, block, 0);
    else
        free(block);
}

void *gw_grow(const gw_allocator *allocator, void *items, size_t *capacity, size_t needed,
              size_t width) {
    const size_t count = gw_larger(needed, *capacity + *capacity / 2 + 8);
    void *grown = gw_reallocate(allocator, items, count, width);
    if (!grown) return items;
    *capacity = count;
    return grown;
}
