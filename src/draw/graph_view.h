/* A scene as DOT. What a moment has not reached is written in clear ink rather than left out, so
 * every moment of a scene has the same layout. */
#ifndef GW_DRAW_GRAPH_VIEW_H
#define GW_DRAW_GRAPH_VIEW_H

#include "base/text.h"
#include "draw/scene.h"

/* In SVG, dot gives wholly transparent text a solid colour. */
#define GW_CLEAR_INK "#ffffff01"

void gw_put_graph_view(gw_text *out, const gw_scene *scene, gw_moment moment);

/* Its parts: a node statement, and the row that says what happens in a frame of the step view. */
void gw_put_box(gw_text *out, const gw_scene *scene, size_t index, gw_moment moment);
void gw_put_step_caption(gw_text *out, const gw_scene *scene, gw_moment moment);

/* Steps on from the first frame, which has only `stepping` set. False after the last. */
bool gw_next_moment(const gw_scene *scene, gw_moment *moment);

#endif
