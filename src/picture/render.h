/* From finished text to a file, through Graphviz where the format needs it. */
#ifndef GW_PICTURE_RENDER_H
#define GW_PICTURE_RENDER_H

#include "base/text.h"

/* From the last dot of the file's name, or the empty end of the path. */
const char *gw_picture_extension(const char *path);

/* Refuses a path whose extension gw_render_dot does not know. */
gw_status gw_check_picture_path(const char *path, gw_failure *failure);

/* Appends the bytes of the file that `path` should hold. */
gw_status gw_make_picture(const gw_text *dot, const char *path, gw_text *picture,
                          gw_failure *failure);

/* Both report text that ran out of memory, and leave an old file whole when they fail. */
gw_status gw_save_picture_text(const gw_text *text, const char *path, gw_failure *failure);
gw_status gw_render_dot(const gw_text *dot, const char *path, gw_failure *failure);

gw_status gw_picture_out_of_memory(gw_failure *failure);

#endif
