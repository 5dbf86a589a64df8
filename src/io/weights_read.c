/* Nothing is allocated on the strength of a size that the file declares. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/failure.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "io/input.h"
#include "io/safetensors.h"

typedef struct {
    gw_tensor_info info;
    size_t begin, end;
} stored_tensor;

struct gw_weights {
    gw_allocator allocator;
    gw_input input; /* its unread bytes are the elements */
    char *header;   /* holds every string */
    stored_tensor *tensors;
    size_t count, capacity;
    gw_metadata *metadata;
    size_t metadata_count, metadata_capacity;
    bool has_metadata;
};

static int compare_leading_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *gw_sort_by_name(void *items, size_t count, size_t width) {
    if (count) qsort(items, count, width, compare_leading_names);
    for (size_t i = 1; i < count; i++) {
        const char *item = (const char *)items + i * width;
        if (!compare_leading_names(item - width, item)) return *(const char *const *)item;
    }
    return NULL;
}

static uint64_t little_endian(const char *bytes, size_t width) {
    uint64_t bits = 0;
    while (width--) bits = bits << 8 | (unsigned char)bytes[width];
    return bits;
}

static double from_f64(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double from_f32(uint64_t bits) {
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
    return value;
}

static double from_i64(uint64_t bits) { return (double)(int64_t)bits; }

static double from_bf16(uint64_t bits) { return from_f32(bits << 16); }

static double from_f16(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023), sign = bits >> 15 ? -1 : 1;
    if (exponent == 31) return fraction > 0 ? NAN : sign * INFINITY;
    return sign * (exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24));
}

typedef struct {
    const char *name;
    size_t bits;
    double (*decode)(uint64_t bits);
} stored_type;

/* Every type of the format, so that each tensor's size can be checked. */
static stored_type stored_type_named(const char *name) {
    static const stored_type types[] = {
        {"F64", 64, from_f64},    {"F32", 32, from_f32}, {"F16", 16, from_f16},
        {"BF16", 16, from_bf16},  {"I64", 64, from_i64}, {"I32", 32, NULL},
        {"I16", 16, NULL},        {"I8", 8, NULL},       {"U64", 64, NULL},
        {"U32", 32, NULL},        {"U16", 16, NULL},     {"U8", 8, NULL},
        {"BOOL", 8, NULL},        {"C64", 64, NULL},     {"F8_E4M3", 8, NULL},
        {"F8_E5M2", 8, NULL},     {"F8_E8M0", 8, NULL},  {"F8_E4M3FNUZ", 8, NULL},
        {"F8_E5M2FNUZ", 8, NULL}, {"F6_E2M3", 6, NULL},  {"F6_E3M2", 6, NULL},
        {"F4", 4, NULL}};
    for (size_t i = 0; i < GW_LENGTH(types); i++)
        if (!strcmp(name, types[i].name)) return types[i];
    return (stored_type){0};
}

static gw_status corrupt_weights(const gw_weights *weights, const char *fault, const char *name,
                                 gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_FORMAT, "%s is corrupt: \"%.100s\" %s",
                          weights->input.name, name, fault);
}

static gw_status truncated_weights(const gw_weights *weights, const char *part, uint64_t needed,
                                   gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_FORMAT,
                          "%s is truncated: its %s should take %" PRIu64 " bytes, and %" PRIu64
                          " are left",
                          weights->input.name, part, needed, gw_input_most_left(&weights->input));
}

/* Reads one byte more if there is one, so that the caller can tell the end of the file. */
static gw_status require_bytes(gw_weights *weights, const char *part, size_t needed,
                               gw_failure *failure) {
    if (needed > gw_input_most_left(&weights->input))
        return truncated_weights(weights, part, needed, failure);
    const gw_status status = gw_input_fill(&weights->input, needed + 1, failure);
    if (status != GW_OK || gw_input_unread(&weights->input) >= needed) return status;
    return truncated_weights(weights, part, needed, failure);
}

static void parse_tensor_shape(gw_json *json, gw_tensor_info *info) {
    bool overflows = false;
    info->size = 1;
    for (gw_json_open(json, '['); gw_json_item(json); info->shape.rank++) {
        const size_t length = gw_json_count(json);
        if (info->shape.rank < GW_MAX_RANK) info->shape.dims[info->shape.rank] = length;
        overflows |= __builtin_mul_overflow(info->size, length, &info->size);
    }
    if (overflows) info->size = SIZE_MAX;
}

static stored_tensor parse_tensor(gw_json *json, const char *name) {
    stored_tensor tensor = {.info.name = name};
    size_t types = 0, shapes = 0, ranges = 0, offsets = 0;
    gw_json_open(json, '{');
    for (const char *key; (key = gw_json_key(json));) {
        if (!strcmp(key, "dtype")) {
            tensor.info.dtype = gw_json_string(json);
            const stored_type type = stored_type_named(tensor.info.dtype);
            tensor.info.is_readable = type.decode && type.decode != from_i64;
            types++;
        } else if (!strcmp(key, "shape")) {
            parse_tensor_shape(json, &tensor.info);
            shapes++;
        } else if (!strcmp(key, "data_offsets")) {
            for (gw_json_open(json, '['); gw_json_item(json); offsets++)
                *(offsets ? &tensor.end : &tensor.begin) = gw_json_count(json);
            ranges++;
        } else {
            gw_json_skip(json);
        }
    }
    if (types != 1 || shapes != 1 || ranges != 1 || offsets != 2) json->failed = true;
    return tensor;
}

static bool parse_metadata(gw_weights *weights, gw_json *json) {
    if (gw_json_null(json)) return true;
    weights->has_metadata = true;
    gw_json_open(json, '{');
    for (const char *key; (key = gw_json_key(json));) {
        if (!GW_RESERVE(&weights->allocator, weights->metadata, weights->metadata_capacity,
                        weights->metadata_count + 1))
            return false;
        weights->metadata[weights->metadata_count++] = (gw_metadata){key, gw_json_string(json)};
    }
    return true;
}

static gw_status parse_weights_header(gw_weights *weights, size_t length, gw_failure *failure) {
    gw_json json = {.at = weights->header};
    json.failed = gw_utf8_valid_length(json.at, strlen(json.at)) != length;
    size_t metadata_keys = 0;
    gw_json_open(&json, '{');
    for (const char *key; (key = gw_json_key(&json));) {
        const bool is_metadata = !strcmp(key, GW_METADATA_KEY);
        json.failed |= is_metadata && metadata_keys++;
        if (is_metadata ? !parse_metadata(weights, &json)
                        : !GW_RESERVE(&weights->allocator, weights->tensors, weights->capacity,
                                      weights->count + 1))
            return gw_input_no_memory(&weights->input, failure);
        if (!is_metadata) weights->tensors[weights->count++] = parse_tensor(&json, key);
    }
    if (gw_json_finish(&json)) return GW_OK;
    return gw_failure_set(failure, GW_ERROR_FORMAT,
                          "%s is corrupt: its header is not the JSON of a safetensors file",
                          weights->input.name);
}

static gw_status read_weights_header(gw_weights *weights, gw_failure *failure) {
    gw_input *input = &weights->input;
    gw_status status = require_bytes(weights, "header's length", 8, failure);
    if (status != GW_OK) return status;
    const uint64_t declared = little_endian(input->bytes, 8);
    input->at = 8;
    if (gw_input_unread(input) && !strchr("{ \t\r\n", *gw_input_next(input)))
        return gw_failure_set(failure, GW_ERROR_FORMAT, "%s is not a safetensors file",
                              input->name);
    if (declared > GW_LONGEST_HEADER)
        return gw_failure_set(failure, GW_ERROR_FORMAT,
                              "%s is corrupt: it declares a header of %" PRIu64
                              " bytes, and the limit is %d",
                              input->name, declared, GW_LONGEST_HEADER);
    const size_t length = (size_t)declared;
    status = require_bytes(weights, "header", length, failure);
    if (status != GW_OK) return status;
    weights->header = gw_allocate_zeros(&weights->allocator, length + 1, 1);
    if (!weights->header) return gw_input_no_memory(input, failure);
    memcpy(weights->header, gw_input_next(input), length);
    input->at += length;
    return parse_weights_header(weights, length, failure);
}

static int compare_tensor_offsets(const void *first, const void *second) {
    const stored_tensor *a = first, *b = second;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

static gw_status read_weights_data(gw_weights *weights, gw_failure *failure) {
    if (weights->count)
        qsort(weights->tensors, weights->count, sizeof *weights->tensors, compare_tensor_offsets);
    size_t end = 0;
    for (size_t i = 0; i < weights->count; i++) {
        const stored_tensor *tensor = &weights->tensors[i];
        if (tensor->begin != end || tensor->end < end)
            return corrupt_weights(weights, "does not begin where the tensor before it ends",
                                   tensor->info.name, failure);
        const stored_type type = stored_type_named(tensor->info.dtype);
        if (!type.name)
            return corrupt_weights(weights, "has an unknown type", tensor->info.name, failure);
        uint64_t bits;
        if (__builtin_mul_overflow(tensor->info.size, type.bits, &bits) || bits % 8 ||
            bits / 8 != tensor->end - end)
            return corrupt_weights(weights, "has a shape that does not fit its bytes",
                                   tensor->info.name, failure);
        end = tensor->end;
    }
    const gw_status status = require_bytes(weights, "tensors", end, failure);
    if (status != GW_OK || gw_input_unread(&weights->input) == end) return status;
    return gw_failure_set(failure, GW_ERROR_FORMAT, "%s is corrupt: bytes follow its last tensor",
                          weights->input.name);
}

static gw_status read_weights(gw_weights *weights, const char *path, gw_failure *failure) {
    gw_status status = gw_input_open(&weights->input, path, NULL, &weights->allocator, failure);
    if (status == GW_OK) status = read_weights_header(weights, failure);
    if (status == GW_OK) status = read_weights_data(weights, failure);
    if (status != GW_OK) return status;
    const char *twice = gw_sort_by_name(weights->tensors, weights->count, sizeof(stored_tensor));
    if (!twice)
        twice = gw_sort_by_name(weights->metadata, weights->metadata_count, sizeof(gw_metadata));
    return twice ? corrupt_weights(weights, "occurs twice", twice, failure) : GW_OK;
}

gw_weights *gw_weights_read(const char *path, const gw_allocator *allocator, gw_failure *failure) {
    gw_weights *weights = gw_allocate_zeros(allocator, 1, sizeof *weights);
    if (!weights) {
        gw_input_no_memory(&(gw_input){0}, failure);
        return NULL;
    }
    if (allocator) weights->allocator = *allocator;
    if (read_weights(weights, path, failure) == GW_OK) return weights;
    gw_weights_free(weights);
    return NULL;
}

void gw_weights_free(gw_weights *weights) {
    if (!weights) return;
    const gw_allocator allocator = weights->allocator;
    gw_input_close(&weights->input);
    gw_release(&allocator, weights->header);
    gw_release(&allocator, weights->tensors);
    gw_release(&allocator, weights->metadata);
    gw_release(&allocator, weights);
}

static const stored_tensor *tensor_named(const gw_weights *weights, const char *name) {
    if (!weights || !name || !weights->count) return NULL;
    return bsearch((const void *)&name, weights->tensors, weights->count, sizeof *weights->tensors,
                   compare_leading_names);
}

gw_tensor_info gw_weights_at(const gw_weights *weights, size_t i) {
    return weights && i < weights->count ? weights->tensors[i].info : (gw_tensor_info){0};
}

gw_tensor_info gw_weights_find(const gw_weights *weights, const char *name) {
    const stored_tensor *tensor = tensor_named(weights, name);
    return tensor ? tensor->info : (gw_tensor_info){0};
}

const char *gw_weights_metadata(const gw_weights *weights, const char *key) {
    if (!weights || !key || !weights->metadata_count) return NULL;
    const gw_metadata *entry =
        bsearch((const void *)&key, weights->metadata, weights->metadata_count, sizeof *entry,
                compare_leading_names);
    return entry ? entry->value : NULL;
}

bool gw_weights_has_empty_metadata(const gw_weights *weights) {
    return weights->has_metadata && !weights->metadata_count;
}

gw_status gw_weights_values(const gw_weights *weights, const char *name, size_t n, double *values,
                            gw_failure *failure) {
    if (!weights || !name || (n && !values))
        return gw_failure_set(failure, GW_ERROR_ARGUMENT, "gw_weights_values: an argument is NULL");
    const char *path = weights->input.name;
    const stored_tensor *tensor = tensor_named(weights, name);
    if (!tensor)
        return gw_failure_set(failure, GW_ERROR_FORMAT, "%s has no tensor \"%s\"", path, name);
    const stored_type type = stored_type_named(tensor->info.dtype);
    if (!type.decode)
        return gw_failure_set(failure, GW_ERROR_FORMAT,
                              "%s: \"%s\" holds %s; only F64, F32, F16, BF16 and I64 can be read",
                              path, name, tensor->info.dtype);
    if (n != tensor->info.size)
        return gw_failure_set(failure, GW_ERROR_SHAPE, "%s: \"%s\" has %zu elements, not %zu", path,
                              name, tensor->info.size, n);
    const char *bytes = gw_input_next(&weights->input) + tensor->begin;
    for (size_t i = 0; i < n; i++)
        values[i] = type.decode(little_endian(bytes + i * (type.bits / 8), type.bits / 8));
    return GW_OK;
}
