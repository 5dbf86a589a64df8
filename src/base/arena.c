#include "base/arena.h"

#include "base/memory.h"

enum { FIRST_CHUNK = 4096, LARGEST_SHARED_CHUNK = 1 << 22 };

struct gw_chunk {
    gw_chunk *next;
    size_t size;
    char bytes[];
};

static void free_chunks(gw_chunk **link, const gw_allocator *allocator) {
    while (*link) {
        gw_chunk *chunk = *link;
        *link = chunk->next;
        gw_release(allocator, chunk);
    }
}

void *gw_arena_take(gw_arena *arena, const gw_allocator *allocator, size_t count, size_t width) {
    size_t size;
    if (__builtin_mul_overflow(count, width, &size) || size > PTRDIFF_MAX) return NULL;
    size = gw_round_up(size, GW_ALIGNMENT);
    gw_chunk *chunk = arena->top.chunk;
    if (!chunk || chunk->size - arena->top.used < size) {
        gw_chunk **next = chunk ? &chunk->next : &arena->first;
        if (*next && (*next)->size < size) free_chunks(next, allocator);
        if (!*next) {
            const size_t usual =
                gw_smaller(chunk ? 2 * chunk->size : FIRST_CHUNK, LARGEST_SHARED_CHUNK);
            const size_t room = gw_larger(size, usual);
            *next = gw_allocate(allocator, 1, sizeof(gw_chunk) + GW_ALIGNMENT + room);
            if (!*next) return NULL;
            (*next)->next = NULL;
            (*next)->size = room;
        }
        arena->top = (gw_arena_position){*next, 0};
    }
    char *block = gw_align(arena->top.chunk->bytes) + arena->top.used;
    arena->top.used += size;
    return block;
}

void gw_arena_free(gw_arena *arena, const gw_allocator *allocator) {
    free_chunks(&arena->first, allocator);
    arena->top = (gw_arena_position){0};
}
