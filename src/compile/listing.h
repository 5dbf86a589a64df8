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

/* The C array that holds an operand, and where in it the operand begins; NULL if it is absent. For
 * a row count that is "rows", and the count. */
const char *gw_array_of_operand(const gw_program *program, size_t operand, size_t *offset);

/* Writes the text and frees it. */
gw_status gw_deliver_text(const char *caller, gw_program *program, gw_text *text, FILE *stream);

/* The tensor steps as loops, and before them the functions of custom ops. */
void gw_put_step_loops(gw_text *text, gw_program *program, const char *name);
gw_status gw_put_custom_functions(gw_text *text, gw_program *program, const char *name);
void gw_put_factoring_functions(gw_text *text, const gw_plan *plan);

/* The code is one line; this gives each statement its own. */
void gw_put_statements(gw_text *text, const char *code);

bool gw_is_c_name(const char *name);

static inline const char *gw_c_type(gw_type type) { return type == GW_FLOAT ? "float" : "double"; }

#endif
