/* One self-contained HTML page, on which a slider and the arrow keys move through frames. */
#ifndef GW_PICTURE_SLIDES_H
#define GW_PICTURE_SLIDES_H

#include "base/text.h"

/* The attributes of an element that shows only from one frame to another, counted from 0. */
#define GW_SHOWN_IN_FRAMES " data-first=\"%zu\" data-last=\"%zu\""

bool gw_is_slides_path(const char *path);

/* Saves `body`, within a page if the path asks for one. The title may be NULL. */
gw_status gw_save_pictures(const gw_text *body, size_t frames, const char *title, const char *path,
                           gw_failure *failure);

#endif
