/* What the parts of C source out share. Each program becomes a static function on the arrays
 * `state`, `work`, `in`, `out` and `constants`, in which `goto failed` reports a bad step. The
 * source has no static variable, and that of a float program no double. */
#ifndef GW_COMPILE_C_WRITER_H
#define GW_COMPILE_C_WRITER_H

#include "compile/listing.h"

/* A failure marks `functions` as failed. One that is not for lack of memory is also in `failure`.
 */
typedef struct {
    const char *name;
    gw_text functions;
    gw_failure failure;
    const gw_custom_op **customs; /* those that have been written */
    size_t n_customs, custom_capacity, n_parts;
    size_t constants, doubles; /* in elements; the doubles are for the arrays of custom ops */
} gw_c_file;

/* Writes one program. Axis n of a step has the counter `in`, and an axis of 1 has no loop. */
typedef struct {
    gw_c_file *file;
    gw_text *text;
    gw_program *program;
    const char *real;
    size_t depth;
    size_t *homes; /* for each array that owns memory, where it begins in its C array */
    size_t *tops;  /* for each step, where the buffers that it must not touch end */
    size_t work;   /* the elements needed so far */

    const gw_step *step;
    const gw_product *bound;
    size_t *band_strides; /* beside the plan's operands; NULL outside a band */
} gw_c_writer;

typedef struct {
    char text[160 + 32 * GW_MAX_RANK];
} gw_c_term;

/* c_loops.c */

gw_c_term gw_c_format(const char *format, ...) GW_PRINTF(1, 2);

/* A line that ends in { begins a block, which lasts until gw_c_close goes back past its depth. */
void gw_c_line(gw_c_writer *w, const char *format, ...) GW_PRINTF(2, 3);
void gw_c_close(gw_c_writer *w, size_t depth);

/* "work[120 + index]", for the step's operand i. The index may be empty. */
gw_c_term gw_c_element(const gw_c_writer *w, size_t i, const char *index);

/* Declares a sum of that many terms, and adds one. A long sum of floats keeps what it rounds off.
 */
void gw_c_begin_sum(gw_c_writer *w, const char *sum, const char *first, size_t terms);
void gw_c_add(gw_c_writer *w, const char *sum, const char *term, size_t terms);

void gw_put_step_loops(gw_c_writer *w);

/* c_memory.c */

/* Fills in `homes`, `tops` and `work` for the rows that the steps are bound to. The caller releases
 * the first two. False when out of memory. */
bool gw_c_lay_out(gw_c_writer *w);

/* Where in `work` this step may keep `count` more elements of its own. */
size_t gw_c_scratch(gw_c_writer *w, size_t count);

/* c_source.c */

/* Writes a turn of a loop's body, with its batch of that many rows. The carries lie end to end at
 * `state`; `in` and `out` hold a pointer to each port. It takes its workspace as scratch. */
void gw_c_call(gw_c_writer *w, gw_program *program, size_t rows, const char *state, const char *in,
               const char *out);

/* c_scan.c */

void gw_put_scan(gw_c_writer *w);

/* c_helpers.c and c_factoring.c */

extern const char *const gw_factoring_texts[]; /* ends in NULL */

/* Defines the functions, beyond libm's, that the code calls. */
void gw_put_c_helpers(gw_text *text, gw_type type, const gw_text *code);

/* Whether a function of the user's may have that name. */
bool gw_is_c_name(const char *name);

/* c_windows.c */

void gw_put_window_loops(gw_c_writer *w, const gw_call *call);

#endif
