#include "hard_points.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "support.h"

/* Reads "1" or "[1,2]", and moves *text past it. */
static gw_shape read_numbers(char **text, double *numbers) {
    if (**text != '[') {
        numbers[0] = gw_read_number(*text, text);
        return (gw_shape){0};
    }
    size_t count = 0;
    while (**text != ']') {
        ck_assert_uint_lt(count, HARD_MAX_ELEMENTS);
        numbers[count++] = gw_read_number(*text + 1, text);
    }
    ++*text;
    return (gw_shape){1, {count}};
}

/* Both columns name the same inputs in the same order. */
static void read_inputs(hard_point *row, char *at, char *gradient) {
    while (*at) {
        ck_assert_uint_lt(row->input_count, HARD_MAX_INPUTS);
        hard_input *input = &row->inputs[row->input_count++];
        const size_t length = strcspn(at, "=");
        ck_assert(strncmp(at, gradient, length + 1) == 0);
        gw_format(input->name, sizeof input->name, "%.*s", (int)length, at);
        at += length + 1;
        gradient += length + 1;
        input->shape = read_numbers(&at, input->at);
        input->size = input->shape.rank ? input->shape.dims[0] : 1;
        read_numbers(&gradient, input->gradient);
        at += strspn(at, " ");
        gradient += strspn(gradient, " ");
    }
}

static hard_point read_row(char *line) {
    hard_point row = {0};
    char *columns[4];
    for (size_t i = 0; i < 4; i++) columns[i] = strsep(&line, "\t");
    ck_assert_ptr_nonnull(line);
    gw_format(row.formula, sizeof row.formula, "%s", columns[0]);
    row.value = gw_read_number(columns[2], NULL);
    read_inputs(&row, columns[1], columns[3]);
    return row;
}

size_t hard_points_read(hard_point *rows) {
    const char *source = getenv("SOURCE_DIR");
    char path[4096], line[512];
    gw_format(path, sizeof path, "%s/tests/data/hard-points.tsv", source ? source : "..");
    FILE *file = fopen(path, "r");
    ck_assert_msg(file && fgets(line, sizeof line, file), "cannot read %s", path);
    size_t count = 0;
    while (fgets(line, sizeof line, file)) {
        ck_assert_uint_lt(count, HARD_MAX_ROWS);
        rows[count++] = read_row(line);
    }
    (void)fclose(file);
    ck_assert_uint_gt(count, 0);
    return count;
}

bool hard_point_is_scalar(const hard_point *row) {
    for (size_t k = 0; k < row->input_count; k++)
        if (row->inputs[k].shape.rank) return false;
    return true;
}

gw_node hard_point_build(gw_graph *graph, const hard_point *row, size_t copies, gw_node *inputs) {
    ck_assert(copies == 0 || (copies <= HARD_MAX_COPIES && hard_point_is_scalar(row)));
    for (size_t k = 0; k < row->input_count; k++) {
        const hard_input *input = &row->inputs[k];
        double repeated[HARD_MAX_COPIES];
        for (size_t i = 0; i < copies; i++) repeated[i] = input->at[0];
        inputs[k] = copies ? gw_vector(graph, input->name, copies, repeated)
                           : gw_tensor(graph, input->name, input->shape, input->at);
    }
    const gw_node result = gw_parse(graph, row->formula, NULL);
    ASSERT_NO_ERROR(graph);
    return result;
}

void hard_point_expect(const hard_point *row, const char *engine, double actual, double expected) {
    ck_assert_msg(is_close(actual, expected, 1e-14, 0), "%s at %s=%g: %s gives %.17g, not %.17g",
                  row->formula, row->inputs[0].name, row->inputs[0].at[0], engine, actual,
                  expected);
}
