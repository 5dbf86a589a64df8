/* Numbered pictures: for "step.png", step-001.png and so on. Each ends in a comment that gives its
 * number, so that a later run can tell a frame from a file that only has a frame's name. */
#ifndef GW_PICTURE_FRAMES_H
#define GW_PICTURE_FRAMES_H

#include "base/text.h"

enum { GW_MOST_FRAMES = 999 };

/* gw_check_picture_path has accepted the path. */
gw_status gw_render_frame(const gw_text *dot, const char *path, size_t number, gw_failure *failure);
gw_status gw_remove_frames_after(const char *path, size_t last, gw_failure *failure);

#endif
