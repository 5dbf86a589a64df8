/* Printing derivatives and the elements of nodes. */
#include <stdlib.h>
#include <string.h>

#include "cli/formulas.h"
#include "system/command.h"

static FILE *open_text(gw_text_stream *text) {
    if (!gw_begin_text_stream(text)) exit((int)cli_fail("out of memory"));
    return text->stream;
}

static char *close_text(gw_text_stream *text) {
    if (!gw_end_text_stream(text)) exit((int)cli_fail("out of memory"));
    return text->text;
}

/* Index notation is read into reshapes and broadcasts, which are clearer as matrix products. */
static void write_as_read(FILE *stream, gw_node node) {
    char start[1024];
    gw_formula_options options = {.pretty = true, .as_typed = true};
    gw_formula_to_string(node, start, sizeof start, &options);
    options.as_typed = !strstr(start, "broadcast(");
    gw_formula_to_stream(node, stream, &options);
}

char *cli_formula_text(gw_node node, bool with_statements) {
    enum { MOST_NODES_SHOWN = 2000 };
    gw_text_stream text;
    FILE *stream = open_text(&text);
    bool *used = cli_allocate((size_t)node.index + 1, sizeof *used);
    if (with_statements) gw_mark_ancestors(1, &node, used);
    for (size_t i = 0; i <= node.index && node.index < MOST_NODES_SHOWN; i++) {
        const gw_node part = gw_node_at(node.graph, i);
        const bool is_statement = used[i] && gw_name_of(part) && gw_inspect(part).operands;
        if (is_statement) (void)fprintf(stream, "%s = ", gw_name_of(part));
        if (is_statement || i == node.index) write_as_read(stream, part);
        if (is_statement && i < node.index) (void)fputs("; ", stream);
    }
    free(used);
    return close_text(&text);
}

char *cli_derivative_text(gw_node y, gw_node x, bool latex) {
    gw_text_stream text;
    gw_derivative_to_stream(y, x, open_text(&text), &(gw_formula_options){.latex = latex});
    return close_text(&text);
}

void cli_json_steps(gw_node y, size_t n, const gw_node *xs, gw_formula_options options) {
    gw_text_stream text;
    gw_steps_to_stream(y, n, xs, open_text(&text), &options);
    cli_json_string(stdout, close_text(&text));
    free(text.text);
}

/* Ends the first statement, and returns the next; NULL after the last. */
static char *split_statement(char *text) {
    for (bool quoted = false; *text; text++) {
        quoted ^= *text == '`';
        if (*text != ';' || quoted) continue;
        *text = '\0';
        return text + 2;
    }
    return NULL;
}

void cli_print_derivative(gw_node y, gw_node x, bool latex) {
    char *text = cli_derivative_text(y, x, latex), *result = text;
    for (char *next = text; next && !latex; next = split_statement(next)) result = next;
    printf("∂%s/∂%s = %s\n", gw_name_of(y) ? gw_name_of(y) : "", gw_name_of(x), result);
    for (const char *part = text; part < result; part += strlen(part) + 2)
        printf("    %s %s\n", part == text ? "where" : "     ", part);
    free(text);
}

cli_place cli_place_of(gw_node node, size_t element) {
    const gw_shape shape = gw_shape_of(node);
    cli_place place = {""};
    for (size_t axis = 0, stride = gw_size(node); axis < shape.rank; axis++) {
        const size_t used = strlen(place.text);
        stride /= shape.dims[axis];
        (void)snprintf(place.text + used, sizeof place.text - used, "%c%zu%s", axis ? ',' : '[',
                       element / stride % shape.dims[axis], axis + 1 == shape.rank ? "]" : "");
    }
    return place;
}

/* One bracket for each axis whose entries divide the count. */
static void print_brackets(gw_shape shape, size_t count, char bracket) {
    for (size_t axis = shape.rank, block = 1; axis-- > 0;) {
        block *= shape.dims[axis];
        if (count % block == 0) putchar(bracket);
    }
}

void cli_print_elements(gw_node node, double (*read)(gw_node, size_t),
                        void (*write)(FILE *, double)) {
    const gw_shape shape = gw_shape_of(node);
    for (size_t i = 0; i < gw_size(node); i++) {
        if (i) putchar(',');
        print_brackets(shape, i, '[');
        write(stdout, read(node, i));
        print_brackets(shape, i + 1, ']');
    }
}
