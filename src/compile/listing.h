/* What the listing of a program and its C source share. */
#ifndef GW_COMPILE_LISTING_H
#define GW_COMPILE_LISTING_H

#include "base/text.h"
#include "compile/program.h"

typedef struct {
    char text[64];
} gw_listing_term;

/* A number as a C constant of that type, safe after any operator. */
gw_listing_term gw_number_term(double value, gw_type type);

/* "in[2]", "state[0]", "t[5]", or a number. */
gw_listing_term gw_slot_term(const gw_plan *plan, size_t slot);

/* "out = a * b;" and a line break, as C for that type. */
void gw_put_assignment(gw_text *text, gw_type type, gw_primitive primitive,
                       const gw_listing_term *out, const gw_listing_term in[3]);
void gw_put_scalar_code(gw_text *text, const gw_plan *plan, const char *indent);

/* A loop's code, on the slots v0, v1 ... */
void gw_put_loop_code(gw_text *text, gw_type type, const gw_loop *loop, const char *indent);

/* The C array that holds the region. */
const char *gw_region_name(gw_region region);

/* Writes the text and frees it. */
gw_status gw_deliver_text(const char *caller, gw_program *program, gw_text *text, FILE *stream);

static inline const char *gw_c_type(gw_type type) { return type == GW_FLOAT ? "float" : "double"; }

#endif
