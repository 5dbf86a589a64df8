#include <string.h>

#include "base/atomic_file.h"
#include "base/failure.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "io/safetensors.h"

static size_t stored_width(gw_type type) { return type == GW_FLOAT ? 4 : 8; }

/* SIZE_MAX for a shape that no array can have. */
static size_t elements_in(gw_shape shape) {
    size_t size = 1;
    if (shape.rank > GW_MAX_RANK) return SIZE_MAX;
    for (size_t axis = 0; axis < shape.rank; axis++)
        if (__builtin_mul_overflow(size, shape.dims[axis], &size)) return SIZE_MAX;
    return size > PTRDIFF_MAX / sizeof(double) ? SIZE_MAX : size;
}

static bool is_utf8_string(const char *text) {
    return text && gw_utf8_valid_length(text, strlen(text)) == strlen(text);
}

static gw_status refuse_to_write(const char *path, const char *fault, const char *name,
                                 gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_ARGUMENT, "cannot write %s: %s%s", path, fault, name);
}

/* `names` has room for the arrays' names and for the keys. */
static gw_status check_contents(const char *path, size_t n, const gw_named_array *arrays,
                                const gw_weights_options *options, const char **names,
                                gw_failure *failure) {
    for (size_t i = 0; i < n; i++) {
        const size_t size = elements_in(arrays[i].shape);
        names[i] = arrays[i].name;
        if (!is_utf8_string(names[i]) || !strcmp(names[i], GW_METADATA_KEY))
            return refuse_to_write(path, "a name is not UTF-8 text, or is ", GW_METADATA_KEY,
                                   failure);
        if (size == SIZE_MAX || (size && !arrays[i].values))
            return refuse_to_write(path, "no values fit the shape of ", names[i], failure);
    }
    const char *twice = gw_sort_by_name((void *)names, n, sizeof *names);
    for (size_t i = 0; i < options->n_metadata; i++) {
        names[i] = options->metadata[i].key;
        if (!is_utf8_string(names[i]) || !is_utf8_string(options->metadata[i].value))
            return refuse_to_write(path, "the metadata is not UTF-8 text", "", failure);
    }
    if (!twice) twice = gw_sort_by_name((void *)names, options->n_metadata, sizeof *names);
    return twice ? refuse_to_write(path, "two things have the name ", twice, failure) : GW_OK;
}

static void compose_header(gw_text *header, size_t n, const gw_named_array *arrays,
                           const gw_weights_options *options) {
    /* Empty metadata is left out, because it marks the files of version 0.1. */
    gw_text_put(header, "{");
    for (size_t i = 0; i < options->n_metadata; i++) {
        gw_text_put(header, i ? "," : "\"" GW_METADATA_KEY "\":{");
        gw_json_put_string(header, options->metadata[i].key);
        gw_text_put(header, ":");
        gw_json_put_string(header, options->metadata[i].value);
    }
    gw_text_put(header, options->n_metadata ? "}" : "");
    const size_t width = stored_width(options->type);
    for (size_t i = 0, begin = 0; i < n; i++) {
        const size_t end = begin + elements_in(arrays[i].shape) * width;
        gw_text_put(header, i || options->n_metadata ? "," : "");
        gw_json_put_string(header, arrays[i].name);
        gw_text_printf(header, ":{\"dtype\":\"F%zu\",\"shape\":[", 8 * width);
        for (size_t axis = 0; axis < arrays[i].shape.rank; axis++)
            gw_text_printf(header, "%s%zu", axis ? "," : "", arrays[i].shape.dims[axis]);
        gw_text_printf(header, "],\"data_offsets\":[%zu,%zu]}", begin, end);
        begin = end;
    }
    /* Spaces align the elements, for readers that map the file. */
    gw_text_printf(header, "}%*s", (int)(7 - header->length % 8), "");
}

static unsigned char *put_little_endian(uint64_t bits, size_t width, unsigned char *at) {
    for (size_t i = 0; i < width; i++) *at++ = (unsigned char)(bits >> 8 * i);
    return at;
}

static void put_elements(const gw_named_array *array, gw_type type, FILE *stream) {
    unsigned char block[4096], *end = block;
    for (size_t i = 0, size = elements_in(array->shape); i < size; i++) {
        uint64_t wide;
        uint32_t narrow;
        memcpy(&wide, &array->values[i], sizeof wide);
        memcpy(&narrow, &(float){(float)array->values[i]}, sizeof narrow);
        end = put_little_endian(type == GW_FLOAT ? narrow : wide, stored_width(type), end);
        if (end < block + sizeof block && i + 1 < size) continue;
        (void)fwrite(block, 1, (size_t)(end - block), stream);
        end = block;
    }
}

static gw_status put_weights_file(const char *path, const gw_text *header, size_t n,
                                  const gw_named_array *arrays, gw_type type, gw_failure *failure) {
    if (header->length > GW_LONGEST_HEADER)
        return gw_failure_set(failure, GW_ERROR_LIMIT,
                              "cannot write %s: names and metadata take more than %d bytes", path,
                              GW_LONGEST_HEADER);
    gw_atomic_file file;
    const gw_status status = gw_atomic_open(&file, path, failure);
    if (status != GW_OK) return status;
    unsigned char length[8];
    put_little_endian(header->length, sizeof length, length);
    (void)fwrite(length, 1, sizeof length, file.stream);
    (void)fwrite(header->bytes, 1, header->length, file.stream);
    for (size_t i = 0; i < n; i++) put_elements(&arrays[i], type, file.stream);
    return gw_atomic_commit(&file, failure);
}

gw_status gw_weights_write(const char *path, size_t n, const gw_named_array *arrays,
                           const gw_weights_options *options, gw_failure *failure) {
    const gw_weights_options chosen = options ? *options : (gw_weights_options){0};
    if (!path || (n && !arrays) || (chosen.n_metadata && !chosen.metadata))
        return gw_failure_set(failure, GW_ERROR_ARGUMENT, "gw_weights_write: an argument is NULL");
    gw_text header = {.allocator = &chosen.allocator};
    const char **names = (const char **)gw_allocate(header.allocator,
                                                    gw_larger(n, chosen.n_metadata), sizeof *names);
    gw_status status = names ? check_contents(path, n, arrays, &chosen, names, failure) : GW_OK;
    if (names && status == GW_OK) compose_header(&header, n, arrays, &chosen);
    if (!names || header.failed)
        status = gw_failure_set(failure, GW_ERROR_MEMORY, "out of memory while writing %s", path);
    if (status == GW_OK) status = put_weights_file(path, &header, n, arrays, chosen.type, failure);
    gw_release(header.allocator, (void *)names);
    gw_text_free(&header);
    return status;
}
