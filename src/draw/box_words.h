/* What a graph view calls its nodes, as the text of DOT labels. */
#ifndef GW_DRAW_BOX_WORDS_H
#define GW_DRAW_BOX_WORDS_H

#include "base/number.h"
#include "base/text.h"
#include "draw/scene.h"

/* A short name for a node, such as "net", "v₃" or "0.5"; "…" when it is hidden and has none. */
void gw_put_node_name(gw_text *out, const gw_scene *scene, size_t place);

/* The same for a box, which may be a group. */
void gw_put_box_name(gw_text *out, const gw_scene *scene, const gw_box *box);

/* The op applied to the names of its operands: "t − o", "sigmoid(net)". A statement takes
 * up to `lines`. */
void gw_put_op_formula(gw_text *out, const gw_scene *scene, size_t place, size_t lines);

/* "1st", "then" and so on, or "" where the order of operands does not matter. */
gw_digits gw_operand_role(const gw_scene *scene, const gw_scene_link *link);

#endif
