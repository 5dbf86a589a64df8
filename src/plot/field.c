/* Marching squares, by following each outline once around. */
#include "plot/field.h"

#include <math.h>
#include <string.h>

void gw_field_row_points(const gw_canvas *canvas, size_t row, double *points) {
    const double y = gw_axis_value(&canvas->y, 1 - (double)row / (GW_FIELD_ROWS - 1));
    for (size_t column = 0; column < GW_FIELD_COLUMNS; column++) {
        points[2 * column] = gw_axis_value(&canvas->x, (double)column / (GW_FIELD_COLUMNS - 1));
        points[2 * column + 1] = y;
    }
}

/* The outline passes between (x, y), which is inside, and (x + dx, y + dy), which is not. */
typedef struct {
    int x, y, dx, dy;
} field_crossing;

static double field_height(const gw_height_field *field, int x, int y) {
    const bool on_grid = x >= 0 && x < GW_FIELD_COLUMNS && y >= 0 && y < GW_FIELD_ROWS;
    return on_grid ? field->heights[y][x] : NAN;
}

static field_crossing next_crossing(const gw_height_field *field, double level, field_crossing at) {
    const int x = at.x - at.dy, y = at.y + at.dx; /* one step along the outline */
    if (!(field_height(field, x, y) >= level)) return (field_crossing){at.x, at.y, -at.dy, at.dx};
    if (!(field_height(field, x + at.dx, y + at.dy) >= level))
        return (field_crossing){x, y, at.dx, at.dy};
    return (field_crossing){x + at.dx, y + at.dy, at.dy, -at.dx};
}

static gw_pixel crossing_pixel(const gw_height_field *field, double level, field_crossing at) {
    const double inside = field_height(field, at.x, at.y) / 2;
    const double outside = field_height(field, at.x + at.dx, at.y + at.dy) / 2;
    const double exact = (inside - level / 2) / (inside - outside);
    const double share = isfinite(exact) ? exact : 0.5;
    return (gw_pixel){GW_FIELD_CELL * (at.x + share * at.dx),
                      GW_FIELD_CELL * (at.y + share * at.dy)};
}

/* Whether `next` leaves the line from `from` through `through` by more than the eye can see. */
static bool outline_bends(gw_pixel from, gw_pixel through, gw_pixel next) {
    const double x = through.x - from.x, y = through.y - from.y;
    const double onward = x * (next.x - through.x) + y * (next.y - through.y);
    return onward < 0 || x * x + y * y < 1e-6 ||
           fabs(x * (next.y - from.y) - y * (next.x - from.x)) > 0.25 * hypot(x, y);
}

static void trace_outline(gw_height_field *field, double level, field_crossing start,
                          gw_text *out) {
    gw_pixel written = crossing_pixel(field, level, start), aim = written, held = written;
    gw_text_printf(out, "M%.1f %.1f", written.x, written.y);
    field_crossing at = start;
    bool aimed = false;
    do {
        at = next_crossing(field, level, at);
        if (at.dx == 1) field->traced[at.y][at.x] = true;
        const gw_pixel next = crossing_pixel(field, level, at);
        if (aimed && outline_bends(written, aim, next)) {
            gw_text_printf(out, " %.1f %.1f", held.x, held.y);
            written = held;
            aimed = false;
        }
        if (!aimed) aim = next;
        aimed = true;
        held = next;
    } while (at.x != start.x || at.y != start.y || at.dx != 1);
    gw_text_put(out, "z");
}

void gw_field_outline(gw_height_field *field, double level, gw_text *out) {
    memset(field->traced, 0, sizeof field->traced);
    for (int y = 0; y < GW_FIELD_ROWS; y++)
        for (int x = 0; x < GW_FIELD_COLUMNS; x++)
            if (field->heights[y][x] >= level && !field->traced[y][x] &&
                !(field_height(field, x + 1, y) >= level))
                trace_outline(field, level, (field_crossing){x, y, 1, 0}, out);
}
