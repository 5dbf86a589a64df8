/* What the plots of labelled points share. */
#ifndef GW_PLOT_BOUNDARY_H
#define GW_PLOT_BOUNDARY_H

#include "plot/canvas.h"

/* Checks the points and their classes, fits the axes to them, and adds the classes' keys. */
bool gw_canvas_frame_classes(gw_canvas *canvas, const gw_boundary_view *view);

#endif
