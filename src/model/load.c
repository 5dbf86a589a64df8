/* The network is built only once the file has shown that it holds every weight. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/failure.h"
#include "base/json.h"
#include "base/memory.h"
#include "model/format.h"

typedef struct {
    gw_model *model;
    const char *path;
    const gw_weights *file;
    gw_failure *failure;
    gw_metadata metadata[GW_KEY_COUNT];
    gw_model_key end; /* of the keys that its format has, before the checksum */
    size_t widths[GW_MAX_HIDDEN_LAYERS + 2], width_count;
    gw_parameters parameters;
} model_loader;

/* False when out of memory. */
typedef bool metadata_parser(model_loader *loader, gw_json *json);

static gw_status corrupt_model(const model_loader *loader, const char *part, const char *fault) {
    return gw_failure_set(loader->failure, GW_ERROR_FORMAT, "%s is corrupt: \"%s\" %s",
                          loader->path, part, fault);
}

static gw_status bad_model_key(const model_loader *loader, gw_model_key key) {
    return corrupt_model(loader, gw_model_key_name(key), "in its metadata is missing or malformed");
}

static bool key_is(const model_loader *loader, gw_model_key key, const char *value) {
    return !strcmp(loader->metadata[key].value, value);
}

static gw_status parse_model_key(model_loader *loader, gw_model_key key, metadata_parser *parse) {
    if (!loader->metadata[key].value) return bad_model_key(loader, key);
    char *copy = gw_copy_string(&loader->model->allocator, loader->metadata[key].value);
    gw_json json = {.at = copy};
    gw_status status = copy && parse(loader, &json) ? GW_OK : gw_model_no_memory(loader->failure);
    if (status == GW_OK && !gw_json_finish(&json)) status = bad_model_key(loader, key);
    gw_release(&loader->model->allocator, copy);
    return status;
}

static gw_status check_model_format(model_loader *loader) {
    for (gw_model_key key = 0; key < GW_KEY_COUNT; key++)
        loader->metadata[key].value = gw_weights_metadata(loader->file, gw_model_key_name(key));
    const char *format = loader->metadata[GW_KEY_FORMAT].value;
    if (!format)
        return gw_failure_set(loader->failure, GW_ERROR_FORMAT,
                              "%s holds tensors, but no gradweave model: its metadata lacks \"%s\"",
                              loader->path, gw_model_key_name(GW_KEY_FORMAT));
    char *end;
    const long version = strtol(format, &end, 10);
    if (version > GW_MODEL_FORMAT)
        return gw_failure_set(loader->failure, GW_ERROR_FORMAT,
                              "%s has format version %.20s, which is newer than the %d that "
                              "gradweave " GW_VERSION " reads; upgrade gradweave",
                              loader->path, format, GW_MODEL_FORMAT);
    if (version < 1 || *end) return bad_model_key(loader, GW_KEY_FORMAT);
    loader->end =
        version == 1 || !loader->metadata[GW_KEY_CHANNELS].value ? GW_KEY_IMAGE : GW_KEY_CHECKSUM;
    for (gw_model_key key = 0; key < loader->end; key++)
        if (!loader->metadata[key].value) return bad_model_key(loader, key);
    return GW_OK;
}

static bool parse_field_labels(gw_json *json, gw_labels *labels) {
    for (gw_json_open(json, '['); gw_json_item(json);) {
        const char *text = gw_json_string(json);
        const size_t count = labels->count, label = gw_labels_add(labels, text, strlen(text));
        if (label == GW_NO_LABEL) return false;
        json->failed |= label != count || count == GW_MAX_LABELS;
    }
    return true;
}

/* The keys may come in any order, so the labels were read as exact ones. */
static void set_field_spellings(gw_json *json, gw_labels *labels, const char *spellings) {
    gw_folding folding = 0;
    while (gw_folding_name(folding) && strcmp(gw_folding_name(folding), spellings) != 0) folding++;
    json->failed |= !gw_folding_name(folding) || !gw_labels_refold(labels, folding);
}

static void parse_field_extras(gw_json *json, gw_model_field *field) {
    for (gw_json_open(json, '['); gw_json_item(json);) {
        const char *name = gw_json_string(json);
        size_t i = 0;
        while (i < GW_EXTRA_COUNT && strcmp(gw_extra_name(i), name) != 0) i++;
        json->failed |= i == GW_EXTRA_COUNT;
        if (i < GW_EXTRA_COUNT) field->has[i] = true;
    }
}

static void parse_field_setting(gw_json *json, const char *key, gw_model_field *field) {
    if (!strcmp(key, "mean"))
        field->mean = gw_json_number(json);
    else if (!strcmp(key, "scale"))
        field->scale = gw_json_number(json);
    else if (!strcmp(key, "low"))
        field->low = gw_json_number(json);
    else if (!strcmp(key, "high"))
        field->high = gw_json_number(json);
    else if (!strcmp(key, "fills"))
        field->fills = gw_json_count(json);
    else if (!strcmp(key, "extras"))
        parse_field_extras(json, field);
    else
        gw_json_skip(json);
}

static bool is_sound_field(const gw_model_field *field) {
    const bool is_text = field->role == GW_ROLE_TEXT;
    for (size_t k = 0; k < GW_CYCLE_COUNT; k++)
        if (field->has[k] && field->role != GW_ROLE_DATE) return false;
    return gw_role_name(field->role) && gw_date_order_name(field->order) && field->scale > 0 &&
           is_text == (field->labels.count > 0) &&
           (is_text ? field->mean == 0 && field->scale == 1 : !field->has[GW_EXTRA_RARE]);
}

static bool parse_model_field(gw_model *model, gw_json *json) {
    gw_model_field *field = gw_model_add_column(model);
    const char *name = NULL, *role = "", *order = "unknown";
    const char *spellings = "loose"; /* as in files of 0.1.0 */
    if (!field) return false;
    field->labels.folding = GW_FOLD_ENCODING;
    gw_json_open(json, '{');
    for (const char *key; (key = gw_json_key(json));) {
        if (!strcmp(key, "name"))
            name = gw_json_string(json);
        else if (!strcmp(key, "role"))
            role = gw_json_string(json);
        else if (!strcmp(key, "spellings"))
            spellings = gw_json_string(json);
        else if (!strcmp(key, "order"))
            order = gw_json_string(json);
        else if (strcmp(key, "labels") != 0)
            parse_field_setting(json, key, field);
        else if (!parse_field_labels(json, &field->labels))
            return false;
    }
    set_field_spellings(json, &field->labels, spellings);
    while (gw_role_name(field->role) && strcmp(gw_role_name(field->role), role) != 0) field->role++;
    while (gw_date_order_name(field->order) && strcmp(gw_date_order_name(field->order), order) != 0)
        field->order++;
    json->failed |= !name || !is_sound_field(field);
    field->name = gw_copy_string(&model->allocator, name ? name : "");
    return field->name != NULL;
}

static bool parse_model_columns(model_loader *loader, gw_json *json) {
    for (gw_json_open(json, '['); gw_json_item(json);) {
        if (!parse_model_field(loader->model, json)) return false;
        json->failed |= loader->model->column_count > GW_MAX_COLUMNS;
    }
    return true;
}

static bool parse_model_target(model_loader *loader, gw_json *json) {
    gw_model *model = loader->model;
    model->target = gw_json_count(json);
    json->failed |=
        model->target >= model->column_count || model->columns[model->target].role > GW_ROLE_TEXT ||
        gw_class_count(model) == 1 ||
        gw_field_width(&model->columns[model->target]) != gw_larger(gw_class_count(model), 1);
    return true;
}

static bool parse_model_pixels(model_loader *loader, gw_json *json) {
    loader->model->pixels = gw_json_count(json);
    json->failed |= loader->model->pixels > loader->model->column_count;
    return true;
}

/* A list of 1 to `most` numbers, none of them 0. Returns how many. */
static size_t parse_sizes(gw_json *json, size_t most, size_t *sizes) {
    size_t count = 0;
    for (gw_json_open(json, '['); gw_json_item(json);) {
        const size_t size = gw_json_count(json);
        json->failed |= size == 0 || count == most;
        if (count < most) sizes[count++] = size;
    }
    json->failed |= count == 0;
    return count;
}

static bool parse_model_image(model_loader *loader, gw_json *json) {
    gw_shape *image = &loader->model->stem.image;
    image->rank = parse_sizes(json, GW_MAX_RANK, image->dims);
    return true;
}

static bool parse_model_kernel(model_loader *loader, gw_json *json) {
    loader->model->stem.design.kernel = gw_json_count(json);
    return true;
}

static bool parse_model_channels(model_loader *loader, gw_json *json) {
    parse_sizes(json, GW_MAX_CONV_LAYERS, loader->model->stem.design.channels);
    json->failed |= gw_stem_settle(loader->model, NULL) != GW_OK;
    return true;
}

static bool parse_model_widths(model_loader *loader, gw_json *json) {
    const gw_model *model = loader->model;
    const size_t count = parse_sizes(json, GW_LENGTH(loader->widths), loader->widths);
    loader->width_count = count;
    json->failed |= count < 2 || loader->widths[0] != gw_stem_outputs(model) ||
                    loader->widths[count - 1] != model->outputs ||
                    (model->kind == GW_MODEL_PERCEPTRON && count != 2);
    return true;
}

static gw_status read_model_description(model_loader *loader) {
    gw_model *model = loader->model;
    model->kind = key_is(loader, GW_KEY_MODEL, "mlp") ? GW_MODEL_MLP : GW_MODEL_PERCEPTRON;
    model->has_names = key_is(loader, GW_KEY_NAMED, "true");
    if (model->kind != GW_MODEL_MLP && !key_is(loader, GW_KEY_MODEL, "perceptron"))
        return bad_model_key(loader, GW_KEY_MODEL);
    if (!gw_activation_named(loader->metadata[GW_KEY_ACTIVATION].value))
        return bad_model_key(loader, GW_KEY_ACTIVATION);
    gw_status status = parse_model_key(loader, GW_KEY_COLUMNS, parse_model_columns);
    if (status == GW_OK) status = parse_model_key(loader, GW_KEY_TARGET, parse_model_target);
    if (status == GW_OK) status = parse_model_key(loader, GW_KEY_PIXELS, parse_model_pixels);
    if (status == GW_OK) gw_model_count_units(model);
    if (loader->end > GW_KEY_IMAGE) {
        if (status == GW_OK) status = parse_model_key(loader, GW_KEY_IMAGE, parse_model_image);
        if (status == GW_OK) status = parse_model_key(loader, GW_KEY_KERNEL, parse_model_kernel);
        if (status == GW_OK)
            status = parse_model_key(loader, GW_KEY_CHANNELS, parse_model_channels);
    }
    if (status == GW_OK) status = parse_model_key(loader, GW_KEY_WIDTHS, parse_model_widths);
    return status;
}

static gw_status read_model_weights(model_loader *loader) {
    gw_parameters *parameters = &loader->parameters;
    gw_parameters_plan(parameters, &loader->model->stem, loader->width_count, loader->widths);
    for (size_t i = 0; i < parameters->count; i++) {
        const gw_named_array *array = &parameters->arrays[i];
        const gw_tensor_info found = gw_weights_find(loader->file, array->name);
        if (!found.name || memcmp(&found.shape, &array->shape, sizeof found.shape) != 0)
            return corrupt_model(loader, array->name, "is missing, or has the wrong shape");
        if (!found.is_readable) return corrupt_model(loader, array->name, "does not hold floats");
    }
    gw_status status = gw_parameters_allocate(parameters, loader->model, loader->failure);
    double *values = parameters->values;
    for (size_t i = 0; status == GW_OK && i < parameters->count; i++) {
        const gw_named_array *array = &parameters->arrays[i];
        const size_t size = gw_parameter_size(array);
        status = gw_weights_values(loader->file, array->name, size, values, loader->failure);
        for (const double *end = values + size; status == GW_OK && values < end; values++)
            if (!(fabs(*values) <= FLT_MAX))
                status = corrupt_model(loader, array->name, "holds a weight that is not finite");
    }
    return status;
}

static gw_status verify_model_checksum(const model_loader *loader) {
    if (!loader->metadata[GW_KEY_CHECKSUM].value ||
        key_is(loader, GW_KEY_CHECKSUM,
               gw_model_checksum(loader->end, loader->metadata, &loader->parameters).text))
        return GW_OK;
    return corrupt_model(loader, gw_model_key_name(GW_KEY_CHECKSUM),
                         "does not match its contents. If it was edited on purpose, remove that "
                         "key from its metadata");
}

static gw_status load_model(model_loader *loader) {
    gw_status status = check_model_format(loader);
    if (status == GW_OK) status = read_model_description(loader);
    if (status == GW_OK) status = read_model_weights(loader);
    if (status == GW_OK) status = verify_model_checksum(loader);
    if (status != GW_OK) return status;
    const gw_architecture architecture = {
        .hidden = loader->widths + 1,
        .n_hidden = loader->width_count - 2,
        .activation = gw_activation_named(loader->metadata[GW_KEY_ACTIVATION].value),
        .squared_error = key_is(loader, GW_KEY_LOSS, "squared")};
    status = gw_model_build(loader->model, &architecture, loader->failure);
    if (status != GW_OK) return status;
    return gw_parameters_set(&loader->parameters, loader->model, loader->failure);
}

gw_model *gw_model_load(const char *path, const gw_allocator *allocator, gw_failure *failure) {
    gw_weights *file = gw_weights_read(path, allocator, failure);
    gw_model *model = file ? gw_model_allocate(allocator, failure) : NULL;
    model_loader loader = {.model = model, .path = path, .file = file, .failure = failure};
    if (model) model->trained = load_model(&loader) == GW_OK;
    gw_release(allocator, loader.parameters.values);
    gw_weights_free(file);
    if (model && model->trained) return model;
    gw_model_free(model);
    return NULL;
}
