/* A loop as one cluster, which holds its body. */
#ifndef GW_DRAW_LOOP_VIEW_H
#define GW_DRAW_LOOP_VIEW_H

#include "base/text.h"
#include "draw/scene.h"

typedef struct {
    gw_text *out;
    gw_text edges;     /* for the caller to write once it has closed all clusters */
    uint32_t numbered; /* the boxes without a name so far */
} gw_loop_view;

/* Such a box is written by gw_put_loop_cluster, and so are its links. */
bool gw_is_loop_box(const gw_scene *scene, size_t box);
bool gw_is_loop_link(const gw_scene *scene, size_t link);

/* In DOT, each box of the scene is called `prefix` and its index. */
void gw_put_loop_cluster(gw_loop_view *view, const gw_scene *scene, const char *prefix, size_t box);

#endif
