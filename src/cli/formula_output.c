/* Printing derivatives and the elements of nodes. */
#include <stdlib.h>
#include <string.h>

#include "cli/formulas.h"

char *cli_formula_text(gw_node node, bool latex) {
    const gw_formula_options options = {.latex = latex};
    const size_t size = gw_formula_to_string(node, NULL, 0, &options) + 1;
    char *text = cli_allocate(size, 1);
    gw_formula_to_string(node, text, size, &options);
    return text;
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

void cli_print_derivative(gw_node y, gw_node x, gw_node derivative, bool latex) {
    char *text = cli_formula_text(derivative, latex), *result = text;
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
