/* A model as ONNX. Its scaling becomes nodes around the network, and its labels metadata. */
#include <gradweave/onnx.h>
#include <gradweave/ops.h>
#include <gradweave/tensor.h>
#include <math.h>

#include "base/failure.h"
#include "base/json.h"
#include "base/memory.h"
#include "model/export.h"

/* Any number would do, but one row could be mistaken for an axis of 1. */
enum { ONNX_MODEL_ROWS = 2 };

typedef enum {
    LIST_NUMBERS,
    LIST_TEXTS,
    LIST_TEXT_LABELS,
    LIST_LABELS,
    ONNX_LISTS
} onnx_model_list;

typedef struct {
    gw_model *model;
    size_t counts[2]; /* of number columns and of text columns, by role */
    double *means, *scales;
    bool is_wide;
    gw_node *parts;
    gw_text lists[ONNX_LISTS]; /* in JSON */
} onnx_model;

static void put_label_list(gw_text *text, const gw_labels *labels) {
    gw_text_put(text, "[");
    for (size_t i = 0; i < labels->count; i++) {
        gw_text_put(text, i ? ", " : "");
        gw_json_put_string(text, gw_labels_text(labels, i));
    }
    gw_text_put(text, "]");
}

static void survey_onnx_columns(onnx_model *m) {
    const gw_model *model = m->model;
    for (size_t list = 0; list < LIST_LABELS; list++) gw_text_put(&m->lists[list], "[");
    for (size_t i = 0; i < model->column_count; i++) {
        const gw_model_field *field = &model->columns[i];
        if (field->role == GW_ROLE_NUMBER && fabs(log10(field->scale)) > 30)
            gw_fail(model->graph, GW_ERROR_LIMIT,
                    "the column %s is beyond the range of the floats in ONNX", field->name);
        if (field->role == GW_ROLE_DATE)
            gw_fail(model->graph, GW_ERROR_ARGUMENT,
                    "the column %s holds dates, which ONNX cannot take; export the model as C, or "
                    "train it without that column",
                    field->name);
        if (!gw_is_feature(model, i) || field->role == GW_ROLE_DATE) continue;
        const size_t place = m->counts[field->role]++;
        gw_text *names = &m->lists[field->role == GW_ROLE_TEXT ? LIST_TEXTS : LIST_NUMBERS];
        gw_text_put(names, place ? ", " : "");
        gw_json_put_string(names, field->name);
        m->is_wide |= gw_needs_double(field);
        if (field->role == GW_ROLE_NUMBER) {
            m->means[place] = field->mean, m->scales[place] = field->scale;
        } else {
            gw_text_put(&m->lists[LIST_TEXT_LABELS], place ? ", " : "");
            put_label_list(&m->lists[LIST_TEXT_LABELS], &field->labels);
        }
    }
    for (size_t list = 0; list < LIST_LABELS; list++) gw_text_put(&m->lists[list], "]");
    put_label_list(&m->lists[LIST_LABELS], &model->columns[model->target].labels);
}

/* Where the column accepts them, the place after its labels is any other text, and the next a gap.
 */
static gw_node code_onnx_text(const gw_model_field *field, gw_node place) {
    const size_t labels = field->labels.count;
    if (!field->fills) return gw_one_hot(place, labels);
    const gw_node all = gw_one_hot(place, labels + 2), other = gw_slice(all, 1, labels, labels + 1),
                  gap = gw_slice(all, 1, labels + 1, labels + 2);
    gw_node parts[3] = {gw_slice(all, 1, 0, labels)};
    size_t n = 1;
    if (field->has[GW_EXTRA_RARE])
        parts[n++] = field->has[GW_EXTRA_GAP] ? other : gw_add(other, gap);
    if (field->has[GW_EXTRA_GAP]) parts[n++] = gap;
    return gw_concat(n, parts, 1);
}

/* A gap is NaN, which alone is not equal to itself. */
static gw_node fill_onnx_number(const gw_model_field *field, gw_node scaled) {
    const gw_node known = gw_equal(scaled, scaled), zero = gw_number(scaled.graph, 0);
    const gw_node parts[] = {gw_where(known, scaled, zero), gw_equal(known, zero)};
    return gw_concat(field->width, parts, 1);
}

/* The network's inputs, in the order of the columns. */
static gw_node code_onnx_columns(const onnx_model *m, gw_node numbers, gw_node texts) {
    const gw_model *model = m->model;
    const gw_shape line = {1, {m->counts[GW_ROLE_NUMBER]}};
    if (numbers.graph && !m->is_wide)
        numbers = gw_sub(numbers, gw_const_tensor(model->graph, "means", line, m->means));
    if (numbers.graph)
        numbers = gw_div(numbers, gw_const_tensor(model->graph, "scales", line, m->scales));
    size_t n = 0, begin = 0, end = 0, text = 0;
    for (size_t i = 0; i < model->column_count; i++) {
        if (!gw_is_feature(model, i)) continue;
        const gw_model_field *field = &model->columns[i];
        const bool is_number = field->role == GW_ROLE_NUMBER;
        if (is_number && !field->fills && field->width == 1) {
            end++;
            continue;
        }
        if (begin < end) m->parts[n++] = gw_slice(numbers, 1, begin, end);
        m->parts[n++] = is_number ? fill_onnx_number(field, gw_slice(numbers, 1, end, end + 1))
                                  : code_onnx_text(field, gw_at_axis(texts, 1, text++));
        begin = end += is_number;
    }
    if (!n) return numbers;
    if (begin < end) m->parts[n++] = gw_slice(numbers, 1, begin, end);
    return gw_concat(n, m->parts, 1);
}

static void write_onnx_model(const onnx_model *m, const char *path) {
    const gw_model *model = m->model;
    const gw_model_field *target = &model->columns[model->target];
    gw_node in[2] = {0}, out[2];
    for (gw_role role = GW_ROLE_NUMBER; role <= GW_ROLE_TEXT; role++)
        if (m->counts[role])
            in[role] = gw_batch(model->graph, role == GW_ROLE_TEXT ? "texts" : "numbers",
                                (gw_shape){2, {ONNX_MODEL_ROWS, m->counts[role]}});
    const size_t skipped = !m->counts[GW_ROLE_NUMBER],
                 n_in = 2 - skipped - !m->counts[GW_ROLE_TEXT];
    const double *origins[4] = {m->is_wide ? m->means : NULL};
    out[0] = gw_model_apply(model, code_onnx_columns(m, in[GW_ROLE_NUMBER], in[GW_ROLE_TEXT]));
    if (gw_class_count(model)) {
        out[1] = model->outputs > 1
                     ? gw_argmax(out[0], 1)
                     : gw_greater_equal(gw_at_axis(out[0], 1, 0), gw_number(model->graph, 0));
        gw_name(out[1], "class");
    } else if (gw_needs_double(target)) {
        out[0] = gw_scale(out[0], target->scale);
        origins[n_in] = &target->mean;
    } else {
        out[0] = gw_shift(gw_scale(out[0], target->scale), target->mean);
    }
    gw_name(out[0], "outputs");
    const gw_metadata metadata[] = {{"number_columns", m->lists[LIST_NUMBERS].bytes},
                                    {"text_columns", m->lists[LIST_TEXTS].bytes},
                                    {"text_labels", m->lists[LIST_TEXT_LABELS].bytes},
                                    {"labels", m->lists[LIST_LABELS].bytes}};
    gw_write_onnx(
        n_in, in + skipped, gw_class_count(model) ? 2 : 1, out, path,
        &(gw_onnx_options){.origins = origins, .n_metadata = ONNX_LISTS, .metadata = metadata});
}

gw_status gw_model_write_onnx(gw_model *model, const char *path, gw_failure *failure) {
    const gw_allocator *allocator = &model->allocator;
    onnx_model m = {model, .means = gw_allocate(allocator, model->column_count, sizeof(double)),
                    .scales = gw_allocate(allocator, model->column_count, sizeof(double)),
                    .parts = gw_allocate(allocator, model->column_count, sizeof(gw_node))};
    for (size_t list = 0; list < ONNX_LISTS; list++) m.lists[list].allocator = allocator;
    bool ready = m.means && m.scales && m.parts;
    if (ready) survey_onnx_columns(&m);
    for (size_t list = 0; list < ONNX_LISTS; list++) ready &= !m.lists[list].failed;
    const gw_position mark = gw_mark(model->graph);
    if (ready && gw_error_status(model->graph) == GW_OK) write_onnx_model(&m, path);
    const gw_status status = gw_model_take_error(model, failure);
    gw_rewind(mark);
    for (size_t list = 0; list < ONNX_LISTS; list++) gw_text_free(&m.lists[list]);
    gw_release(allocator, m.means);
    gw_release(allocator, m.scales);
    gw_release(allocator, m.parts);
    return ready ? status : gw_model_no_memory(failure);
}
