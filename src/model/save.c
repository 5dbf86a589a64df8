#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/atomic_file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/number.h"
#include "model/format.h"
#include "system/system.h"

const char *gw_model_key_name(gw_model_key key) {
    static const char *const names[GW_KEY_COUNT] = {
        "gradweave_format", "model",    "widths",  "activation", "loss",
        "columns",          "target",   "named",   "pixels",     "image",
        "kernel",           "channels", "checksum"};
    return names[key];
}

const char *gw_folding_name(gw_folding folding) {
    static const char *const names[] = {
        [GW_FOLD_ALL] = "loose", [GW_FOLD_WORDS] = "words", [GW_FOLD_ENCODING] = "exact"};
    return (size_t)folding < GW_LENGTH(names) ? names[folding] : NULL;
}

const char *gw_date_order_name(gw_date_order order) {
    static const char *const names[] = {"unknown", "day-first", "month-first"};
    return (size_t)order < GW_LENGTH(names) ? names[order] : NULL;
}

static uint64_t fnv_add(uint64_t hash, unsigned byte) { return (hash ^ byte) * 0x100000001B3U; }

gw_checksum gw_model_checksum(size_t n, const gw_metadata *metadata,
                              const gw_parameters *parameters) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t key = 0; key < n; key++) {
        const char *value = metadata[key].value;
        do hash = fnv_add(hash, (unsigned char)*value);
        while (*value++);
    }
    for (size_t i = 0; i < parameters->size; i++) {
        uint32_t bits;
        memcpy(&bits, &(float){(float)parameters->values[i]}, sizeof bits);
        for (int shift = 0; shift < 32; shift += 8) hash = fnv_add(hash, bits >> shift & 0xFF);
    }
    gw_checksum checksum;
    gw_format(checksum.text, sizeof checksum.text, "%016" PRIx64, hash);
    return checksum;
}

static void describe_number(gw_text *text, const char *key, double value) {
    if (!isnan(value)) gw_text_printf(text, ",\"%s\":%s", key, gw_digits_of(value, GW_DOUBLE).text);
}

static void describe_extras(gw_text *text, const gw_model_field *field) {
    if (field->role == GW_ROLE_DATE)
        gw_text_printf(text, ",\"order\":\"%s\"", gw_date_order_name(field->order));
    gw_text_put(text, field->fills ? ",\"fills\":1" : "");
    const char *const opening = ",\"extras\":[", *before = opening;
    for (size_t i = 0; i < GW_EXTRA_COUNT; i++) {
        if (!field->has[i]) continue;
        gw_text_printf(text, "%s\"%s\"", before, gw_extra_name(i));
        before = ",";
    }
    gw_text_put(text, before == opening ? "" : "]");
}

static void describe_field(gw_text *text, const gw_model_field *field) {
    gw_text_put(text, "{\"name\":");
    gw_json_put_string(text, field->name);
    gw_text_printf(text, ",\"role\":\"%s\"", gw_role_name(field->role));
    if (field->role == GW_ROLE_NUMBER || field->role == GW_ROLE_DATE) {
        describe_number(text, "mean", field->mean);
        describe_number(text, "scale", field->scale);
        describe_number(text, "low", field->low);
        describe_number(text, "high", field->high);
    }
    if (field->role <= GW_ROLE_DATE) describe_extras(text, field);
    if (field->role == GW_ROLE_TEXT)
        gw_text_printf(text, ",\"spellings\":\"%s\"", gw_folding_name(field->labels.folding));
    for (size_t i = 0; i < field->labels.count; i++) {
        gw_text_put(text, i ? "," : ",\"labels\":[");
        gw_json_put_string(text, gw_labels_text(&field->labels, i));
    }
    gw_text_put(text, field->labels.count ? "]}" : "}");
}

static void describe_counts(gw_text *text, size_t n, const size_t *counts) {
    for (size_t i = 0; i < n; i++) gw_text_printf(text, "%s%zu", i ? "," : "[", counts[i]);
    gw_text_put(text, "]");
}

static void describe_model(const gw_model *model, gw_text *values) {
    const gw_mlp_info network = gw_mlp_inspect(model->network);
    const bool is_perceptron = model->kind == GW_MODEL_PERCEPTRON;
    const char *loss = network.loss == GW_CROSS_ENTROPY ? "cross-entropy" : "squared";
    const gw_stem *stem = &model->stem;
    gw_text_printf(&values[GW_KEY_FORMAT], "%d", GW_MODEL_FORMAT);
    gw_text_put(&values[GW_KEY_MODEL], is_perceptron ? "perceptron" : "mlp");
    gw_text_printf(&values[GW_KEY_WIDTHS], "[%zu", network.inputs);
    for (size_t i = 0; i < network.n_layers; i++)
        gw_text_printf(&values[GW_KEY_WIDTHS], ",%zu", network.layers[i].width);
    gw_text_put(&values[GW_KEY_WIDTHS], "]");
    gw_text_put(
        &values[GW_KEY_ACTIVATION],
        gw_activation_name(stem->count + network.n_layers > 1 ? model->activation : GW_LINEAR));
    gw_text_put(&values[GW_KEY_LOSS], is_perceptron ? "perceptron" : loss);
    for (size_t i = 0; i < model->column_count; i++) {
        gw_text_put(&values[GW_KEY_COLUMNS], i ? "," : "[");
        describe_field(&values[GW_KEY_COLUMNS], &model->columns[i]);
    }
    gw_text_put(&values[GW_KEY_COLUMNS], "]");
    gw_text_printf(&values[GW_KEY_TARGET], "%zu", model->target);
    gw_text_put(&values[GW_KEY_NAMED], model->has_names ? "true" : "false");
    gw_text_printf(&values[GW_KEY_PIXELS], "%zu", model->pixels);
    if (stem->count == 0) return;
    describe_counts(&values[GW_KEY_IMAGE], stem->image.rank, stem->image.dims);
    gw_text_printf(&values[GW_KEY_KERNEL], "%zu", stem->design.kernel);
    describe_counts(&values[GW_KEY_CHANNELS], stem->count, stem->design.channels);
}

static gw_status write_model(const gw_model *model, const gw_text *values,
                             const gw_parameters *parameters, const char *path,
                             gw_failure *failure) {
    gw_metadata metadata[GW_KEY_COUNT];
    const gw_model_key end = model->stem.count ? GW_KEY_CHECKSUM : GW_KEY_IMAGE;
    for (gw_model_key key = 0; key < end; key++) {
        if (values[key].failed) return gw_model_no_memory(failure);
        metadata[key] = (gw_metadata){gw_model_key_name(key), values[key].bytes};
    }
    const gw_checksum checksum = gw_model_checksum(end, metadata, parameters);
    metadata[end] = (gw_metadata){gw_model_key_name(GW_KEY_CHECKSUM), checksum.text};
    const gw_weights_options options = {GW_FLOAT, end + 1U, metadata, model->allocator};
    return gw_weights_write(path, parameters->count, parameters->arrays, &options, failure);
}

gw_status gw_model_save(const gw_model *model, const char *path, gw_failure *failure) {
    gw_status status = gw_model_check(model, "gw_model_save", failure);
    if (status != GW_OK) return status;
    gw_text values[GW_KEY_CHECKSUM];
    for (size_t i = 0; i < GW_LENGTH(values); i++)
        values[i] = (gw_text){.allocator = &model->allocator};
    describe_model(model, values);
    gw_parameters parameters;
    status = gw_parameters_get(&parameters, model, failure);
    if (status == GW_OK) status = write_model(model, values, &parameters, path, failure);
    gw_release(&model->allocator, parameters.values);
    for (size_t i = 0; i < GW_LENGTH(values); i++) gw_text_free(&values[i]);
    return status;
}

gw_status gw_check_writable(const char *path, gw_failure *failure) {
    /* To open a named pipe and close it would end its reader. */
    if (path && gw_file_kind_at(path) == GW_WRITABLE_PIPE) return GW_OK;
    gw_atomic_file file;
    const gw_status status = gw_atomic_open(&file, path, failure);
    if (status == GW_OK) gw_atomic_abandon(&file);
    return status;
}
