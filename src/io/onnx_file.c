/* The protocol buffer messages of onnx.proto, and the text that operators are written in. */
#include "io/onnx_file.h"

#include <stdlib.h>
#include <string.h>

#include "base/atomic_file.h"
#include "base/number.h"
#include "base/utf8.h"

enum { ONNX_IR_VERSION = 9, ONNX_OPSET = 19 };

/* clang-format off */
typedef enum {
    PB_MODEL_IR = 1, PB_MODEL_PRODUCER = 2, PB_MODEL_VERSION = 3, PB_MODEL_GRAPH = 7,
    PB_MODEL_OPSET = 8, PB_MODEL_METADATA = 14, PB_OPSET_VERSION = 2, PB_KEY = 1, PB_VALUE = 2,
    PB_GRAPH_NODE = 1, PB_GRAPH_NAME = 2, PB_GRAPH_INITIALIZER = 5,
    PB_NODE_INPUT = 1, PB_NODE_OUTPUT = 2, PB_NODE_OP = 4, PB_NODE_ATTRIBUTE = 5,
    PB_ATTRIBUTE_NAME = 1, PB_ATTRIBUTE_INT = 3, PB_ATTRIBUTE_STRING = 4, PB_ATTRIBUTE_GRAPH = 6,
    PB_ATTRIBUTE_INTS = 8, PB_ATTRIBUTE_TYPE = 20, /* each type is 1 below its field */
    PB_TENSOR_DIMS = 1, PB_TENSOR_TYPE = 2, PB_TENSOR_INT64S = 7, PB_TENSOR_NAME = 8,
    PB_TENSOR_BYTES = 9, PB_PORT_NAME = 1, PB_PORT_TYPE = 2, PB_TYPE_TENSOR = 1,
    PB_ELEMENT_TYPE = 1, PB_SHAPE = 2, PB_SHAPE_DIM = 1, PB_DIM_VALUE = 1, PB_DIM_NAME = 2
} pb_field;
/* clang-format on */

static gw_text pb_new(const gw_onnx_file *file) {
    return (gw_text){.allocator = gw_allocator_of(file->graph)};
}

static void pb_varint(gw_text *to, uint64_t n) {
    do gw_text_append(to, &(char){(char)((n & 127) | (n > 127 ? 128 : 0))}, 1);
    while (n >>= 7);
}

static void pb_integer(gw_text *to, pb_field field, uint64_t n) {
    pb_varint(to, (uint64_t)field << 3);
    pb_varint(to, n);
}

/* That many bytes must follow. */
static void pb_length(gw_text *to, pb_field field, size_t length) {
    pb_varint(to, (uint64_t)field << 3 | 2);
    pb_varint(to, length);
}

static void pb_bytes(gw_text *to, pb_field field, const char *bytes, size_t length) {
    pb_length(to, field, length);
    gw_text_append(to, bytes, length);
}

static void pb_string(gw_text *to, pb_field field, const char *text) {
    pb_bytes(to, field, text, strlen(text));
}

/* Leaves `inner` empty. */
static void pb_message(gw_text *to, pb_field field, gw_text *inner) {
    to->failed |= inner->failed;
    pb_bytes(to, field, inner->bytes, inner->length);
    gw_text_free(inner);
}

static void pb_name(const gw_onnx_file *file, gw_text *to, pb_field field, gw_onnx_value value) {
    if (gw_onnx_ok(file)) pb_string(to, field, file->names.bytes + value);
}

void gw_onnx_begin(gw_onnx_file *file, gw_graph *graph, gw_type type) {
    *file = (gw_onnx_file){graph, .real = type == GW_FLOAT ? GW_ONNX_FLOAT : GW_ONNX_DOUBLE};
    file->names = file->weights = file->current = file->ended = pb_new(file);
    gw_onnx_name(file, "");
}

static bool is_onnx_name(const gw_onnx_file *file, const char *name) {
    gw_hash_search search = {.table = &file->by_name, .hash = gw_hash_string(name, 0)};
    for (uint32_t value; (value = gw_hash_next(&search)) != GW_NONE;)
        if (strcmp(file->names.bytes + value, name) == 0) return true;
    return false;
}

gw_onnx_value gw_onnx_name(gw_onnx_file *file, const char *wanted) {
    gw_text *names = &file->names;
    const size_t value = names->length;
    gw_text_put(names, wanted);
    while (!names->failed && is_onnx_name(file, names->bytes + value))
        gw_text_printf(names, "_%zu", file->by_name.count);
    gw_text_append(names, "", 1);
    if (names->failed || value >= INT32_MAX || !gw_hash_reserve(&file->by_name, names->allocator))
        return gw_out_of_memory(file->graph);
    gw_hash_add(&file->by_name, gw_hash_string(names->bytes + value, 0), value);
    return (gw_onnx_value)value;
}

static gw_onnx_value add_onnx_tensor(gw_onnx_file *file, const char *name, gw_onnx_type type,
                                     gw_extent shape, gw_text *tensor) {
    const gw_onnx_value value = gw_onnx_name(file, name);
    for (size_t axis = 0; axis < shape.rank; axis++)
        pb_integer(tensor, PB_TENSOR_DIMS, shape.dims[axis]);
    pb_integer(tensor, PB_TENSOR_TYPE, type);
    pb_name(file, tensor, PB_TENSOR_NAME, value);
    pb_message(&file->weights, PB_GRAPH_INITIALIZER, tensor);
    return value;
}

gw_onnx_value gw_onnx_weight(gw_onnx_file *file, const char *name, gw_onnx_type type,
                             gw_extent shape, gw_type from, const void *values) {
    const gw_type to = type == GW_ONNX_FLOAT ? GW_FLOAT : GW_DOUBLE;
    const size_t count = gw_extent_size(shape), width = gw_type_width(to);
    gw_text tensor = pb_new(file);
    pb_length(&tensor, PB_TENSOR_BYTES, count * width);
    for (size_t i = 0; i < count; i++) {
        const double value = gw_element(from, values, i);
        const union {
            double number;
            uint64_t bits;
        } wide = {value};
        const union {
            float number;
            uint32_t bits;
        } narrow = {(float)value};
        char bytes[sizeof wide];
        for (size_t k = 0; k < width; k++)
            bytes[k] = (char)((to == GW_FLOAT ? narrow.bits : wide.bits) >> 8 * k);
        gw_text_append(&tensor, bytes, width);
    }
    return add_onnx_tensor(file, name, type, shape, &tensor);
}

void gw_onnx_port(gw_onnx_file *file, gw_onnx_side side, gw_onnx_value value, gw_onnx_type type,
                  gw_extent shape) {
    gw_text inner = pb_new(file), outer = inner;
    for (size_t axis = 0; axis < shape.rank; axis++) {
        char name[64];
        gw_format(name, sizeof name, shape.dims[axis] == file->rows ? "batch" : "batch*%zu/%zu",
                  shape.dims[axis], file->rows);
        if (file->rows && gw_is_batch_axis(shape, axis))
            pb_string(&inner, PB_DIM_NAME, name);
        else
            pb_integer(&inner, PB_DIM_VALUE, shape.dims[axis]);
        pb_message(&outer, PB_SHAPE_DIM, &inner);
    }
    pb_integer(&inner, PB_ELEMENT_TYPE, type);
    pb_message(&inner, PB_SHAPE, &outer);
    pb_message(&outer, PB_TYPE_TENSOR, &inner);
    pb_name(file, &inner, PB_PORT_NAME, value);
    pb_message(&inner, PB_PORT_TYPE, &outer);
    pb_message(&file->current, (pb_field)side, &inner);
}

gw_text gw_onnx_begin_graph(gw_onnx_file *file) {
    const gw_text outer = file->current;
    file->current = pb_new(file);
    pb_string(&file->current, PB_GRAPH_NAME, "body");
    return outer;
}

void gw_onnx_end_graph(gw_onnx_file *file, gw_text outer) {
    gw_text_free(&file->ended);
    file->ended = file->current, file->current = outer;
}

/* The text is the library's own, so it has no faults and nests only a few deep. */

static bool takes_onnx_mark(char **at, char mark) {
    const bool found = **at == mark;
    *at += found;
    return found;
}

/* One integer, or a list. Returns the shape. */
static gw_extent read_onnx_integers(const gw_onnx_file *file, char **at, gw_text *to,
                                    pb_field field) {
    gw_extent shape = {.rank = takes_onnx_mark(at, '[')};
    for (; shape.rank ? !takes_onnx_mark(at, ']') : !shape.dims[0]; shape.dims[0]++) {
        takes_onnx_mark(at, ',');
        pb_integer(to, field,
                   takes_onnx_mark(at, 'k') ? file->axis : (uint64_t)strtoll(*at, at, 10));
    }
    return shape;
}

static void read_onnx_attribute(gw_onnx_file *file, char **at, gw_text *node) {
    gw_text attribute = pb_new(file);
    const size_t length = strcspn(*at, "=");
    pb_bytes(&attribute, PB_ATTRIBUTE_NAME, *at, length);
    *at += length + 1;
    pb_field field = **at == '[' ? PB_ATTRIBUTE_INTS : PB_ATTRIBUTE_INT;
    if (takes_onnx_mark(at, '@')) {
        pb_message(&attribute, field = PB_ATTRIBUTE_GRAPH, &file->ended);
    } else if (takes_onnx_mark(at, '\'')) {
        pb_bytes(&attribute, field = PB_ATTRIBUTE_STRING, *at, strcspn(*at, "'"));
        *at = strchr(*at, '\'') + 1;
    } else {
        read_onnx_integers(file, at, &attribute, field);
    }
    pb_integer(&attribute, PB_ATTRIBUTE_TYPE, field - 1);
    pb_message(node, PB_NODE_ATTRIBUTE, &attribute);
}

/* What goes around an operator on doubles, so that ONNX Runtime can run it. Some it has only for
 * floats. It would also join a product with its neighbours into one of those, but not across a Sum.
 */
static gw_onnx_value guard_doubles(gw_onnx_file *file, const char *op, gw_onnx_value x,
                                   gw_onnx_type to) {
    static const char for_floats[] = " Acos Acosh Asin Asinh Atan Atanh AveragePool Conv "
                                     "ConvTranspose Cos Cosh Det Erf Sinh Softplus Tan ";
    char word[32];
    gw_format(word, sizeof word, " %s ", op);
    if (file->real == GW_ONNX_FLOAT) return x;
    if (strstr(for_floats, word)) return gw_onnx_put(file, "Cast(#%u,to=%d)", x, (int)to);
    return strcmp(op, "MatMul") == 0 ? gw_onnx_put(file, "Sum(#%u)", x) : x;
}

static gw_onnx_value read_onnx_value(gw_onnx_file *file, char **at);

static gw_onnx_value read_onnx_call(gw_onnx_file *file, char **at) {
    char *op = *at;
    *at = strchr(op, '(');
    *(*at)++ = '\0';
    gw_text node = pb_new(file);
    gw_onnx_value result = 0;
    while (!takes_onnx_mark(at, ')')) {
        takes_onnx_mark(at, ',');
        if ((*at)[strspn(*at, "abcdefghijklmnopqrstuvwxyz_")] == '=') {
            read_onnx_attribute(file, at, &node);
        } else if (takes_onnx_mark(at, '>')) {
            pb_name(file, &node, PB_NODE_OUTPUT, result = (gw_onnx_value)strtoul(*at, at, 10));
        } else {
            const gw_onnx_value x = read_onnx_value(file, at);
            pb_name(file, &node, PB_NODE_INPUT, guard_doubles(file, op, x, GW_ONNX_FLOAT));
        }
    }
    if (!result) pb_name(file, &node, PB_NODE_OUTPUT, result = gw_onnx_name(file, op));
    pb_string(&node, PB_NODE_OP, op);
    pb_message(&file->current, PB_GRAPH_NODE, &node);
    return guard_doubles(file, op, result, GW_ONNX_DOUBLE);
}

static gw_onnx_value read_onnx_value(gw_onnx_file *file, char **at) {
    if (takes_onnx_mark(at, '#')) return (gw_onnx_value)strtoul(*at, at, 10);
    if (**at >= 'a' && **at <= 'z') return file->variables[*(*at)++ - 'a'];
    if (strncmp(*at, "Real(", strlen("Real(")) == 0) {
        *at += strlen("Real(");
        const gw_onnx_value x = read_onnx_value(file, at);
        takes_onnx_mark(at, ')');
        return gw_onnx_put(file, "Cast(#%u,to=%d)", x, (int)file->real);
    }
    if (**at >= 'A' && **at <= 'Z') return read_onnx_call(file, at);
    if (**at != '[' && !takes_onnx_mark(at, '$'))
        return gw_onnx_weight(file, "number", file->real, (gw_extent){0}, GW_DOUBLE,
                              &(double){gw_read_number(*at, at)});
    gw_text tensor = pb_new(file);
    const gw_extent shape = read_onnx_integers(file, at, &tensor, PB_TENSOR_INT64S);
    return add_onnx_tensor(file, "integers", GW_ONNX_INT64, shape, &tensor);
}

gw_onnx_value gw_onnx_put_text(gw_onnx_file *file, gw_text *text) {
    if (text->failed) gw_out_of_memory(file->graph);
    gw_onnx_value result = 0;
    for (char *at = text->bytes; gw_onnx_ok(file) && *at; takes_onnx_mark(&at, ';')) {
        gw_onnx_value *variable = at[1] == '=' ? &file->variables[*at - 'a'] : &result;
        at += variable == &result ? 0 : 2;
        *variable = read_onnx_value(file, &at);
    }
    gw_text_free(text);
    return result;
}

gw_onnx_value gw_onnx_put(gw_onnx_file *file, const char *format, ...) {
    char line[1024];
    va_list values;
    va_start(values, format);
    gw_vformat(line, sizeof line, format, values);
    va_end(values);
    gw_text text = pb_new(file);
    gw_text_put(&text, line);
    return gw_onnx_put_text(file, &text);
}

static bool is_onnx_text(const char *text) {
    return text && gw_utf8_valid_length(text, strlen(text)) == strlen(text);
}

/* All of the model but the two parts of its graph, which must follow. */
static gw_text onnx_opening(gw_onnx_file *file, const gw_onnx_options *options) {
    gw_text model = pb_new(file), inner = model;
    pb_integer(&model, PB_MODEL_IR, ONNX_IR_VERSION);
    pb_string(&model, PB_MODEL_PRODUCER, "gradweave");
    pb_string(&model, PB_MODEL_VERSION, GW_VERSION);
    pb_integer(&inner, PB_OPSET_VERSION, ONNX_OPSET);
    pb_message(&model, PB_MODEL_OPSET, &inner);
    for (size_t i = 0; i < options->n_metadata; i++) {
        const gw_metadata entry = options->metadata ? options->metadata[i] : (gw_metadata){0};
        bool is_good = is_onnx_text(entry.key) && is_onnx_text(entry.value);
        for (size_t k = 0; is_good && k < i; k++)
            is_good = strcmp(options->metadata[k].key, entry.key) != 0;
        if (!is_good) {
            gw_fail(file->graph, GW_ERROR_ARGUMENT,
                    "write_onnx: metadata %zu needs a key of its own and a value, in UTF-8", i);
            break;
        }
        pb_string(&inner, PB_KEY, entry.key);
        pb_string(&inner, PB_VALUE, entry.value);
        pb_message(&model, PB_MODEL_METADATA, &inner);
    }
    pb_string(&file->current, PB_GRAPH_NAME, "main");
    pb_length(&model, PB_MODEL_GRAPH, file->current.length + file->weights.length);
    return model;
}

gw_status gw_onnx_finish(gw_onnx_file *file, const char *path, const gw_onnx_options *options) {
    gw_text parts[] = {onnx_opening(file, options), pb_new(file), file->weights};
    parts[1] = file->current;
    if (parts[0].failed || parts[1].failed || parts[2].failed) gw_out_of_memory(file->graph);
    if (parts[0].length + parts[1].length + parts[2].length > INT32_MAX)
        gw_fail(file->graph, GW_ERROR_LIMIT, "write_onnx: an ONNX file cannot hold more than 2 GB");
    gw_atomic_file saved;
    gw_failure failure = {0};
    if (gw_onnx_ok(file) && gw_atomic_open(&saved, path, &failure) == GW_OK) {
        for (size_t i = 0; i < GW_LENGTH(parts); i++)
            if (parts[i].length) (void)fwrite(parts[i].bytes, 1, parts[i].length, saved.stream);
        gw_atomic_commit(&saved, &failure);
    }
    if (failure.status) gw_fail(file->graph, failure.status, "write_onnx: %s", failure.message);
    for (size_t i = 0; i < GW_LENGTH(parts); i++) gw_text_free(&parts[i]);
    gw_text_free(&file->names);
    gw_text_free(&file->ended);
    gw_hash_free(&file->by_name, gw_allocator_of(file->graph));
    return file->graph->failure.status;
}
