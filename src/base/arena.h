/* Aligned blocks that are freed newest first. The memory stays, so a loop that fills and rewinds
 * an arena soon stops allocating. */
#ifndef GW_BASE_ARENA_H
#define GW_BASE_ARENA_H

#include <gradweave/base.h>

typedef struct gw_chunk gw_chunk;

typedef struct {
    gw_chunk *chunk;
    size_t used;
} gw_arena_position;

/* The zero value is empty. Assign an earlier `top` to rewind; the zero position is the start. */
typedef struct {
    gw_chunk *first;
    gw_arena_position top;
} gw_arena;

void *gw_arena_take(gw_arena *arena, const gw_allocator *allocator, size_t count, size_t width);
void gw_arena_free(gw_arena *arena, const gw_allocator *allocator);

#endif
