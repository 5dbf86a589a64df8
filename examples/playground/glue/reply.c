#include "reply.h"

#include <math.h>

enum { MOST_ELEMENTS = 64 };

static FILE *reply;

void reply_begin(void) { reply = fopen("reply", "wb"); }

void reply_end(const gw_graph *graph) {
    if (gw_error(graph)) reply_text("error", gw_error(graph));
    fclose(reply);
}

FILE *reply_field(const char *key) {
    fprintf(reply, "%c%s%c", '\0', key, '\0');
    return reply;
}

void reply_text(const char *key, const char *text) { fputs(text ? text : "", reply_field(key)); }

/* In JavaScript's spelling. */
static void put_number(double number) {
    if (isinf(number))
        fputs(number < 0 ? "-Infinity" : "Infinity", reply);
    else
        fprintf(reply, "%.17g", number);
}

void reply_number(const char *key, double number) {
    reply_field(key);
    put_number(number);
}

void reply_elements(const char *key, gw_node node, double (*read)(gw_node, size_t)) {
    const gw_shape shape = gw_shape_of(node);
    reply_field(key);
    for (size_t i = 0; i < shape.rank; i++) fprintf(reply, "%s%zu", i ? " " : "", shape.dims[i]);
    for (size_t i = 0; i < gw_size(node) && i < MOST_ELEMENTS; i++) {
        fputc(i ? ' ' : ';', reply);
        put_number(read(node, i));
    }
}

/* A statement would print as its definition, so a variable of the same name stands in. */
void reply_symbol(const char *key, gw_node node) {
    gw_graph *scratch = gw_graph_new();
    gw_formula_to_stream(gw_var(scratch, gw_name_of(node) ? gw_name_of(node) : "f", 0),
                         reply_field(key), &(gw_formula_options){.latex = true});
    gw_graph_free(scratch);
}
