/* A model as C. The compiler writes the network; this wraps it in the scaling and the labels.
 * Users' text appears only within string literals. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/c_names.h"
#include "base/failure.h"
#include "base/number.h"
#include "model/export.h"

enum { DEVICE_POINTER_BYTES = 4 };

#define RUN_PROTOTYPE                                                                              \
    "int @_run(@_memory *memory, const @_number *numbers, const char *const *texts,\n"             \
    "        @_number *outputs)"

bool gw_needs_double(const gw_model_field *field) {
    if (field->role == GW_ROLE_DATE) return true;
    return field->role == GW_ROLE_NUMBER &&
           (fabs(field->mean) > 1000 * field->scale || fabs(log10(field->scale)) > 30);
}

void gw_source_put(const gw_model_source *source, const char *text) {
    for (; *text; text++)
        gw_text_append(source->out, *text == '@' ? source->name : text,
                       *text == '@' ? strlen(source->name) : 1);
}

void gw_source_string(gw_model_source *source, const char *text) {
    gw_text_put(source->out, "    \"");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~')
            gw_text_printf(source->out, "\\%03o", *c);
        else /* a question mark could begin a trigraph */
            gw_text_printf(source->out, "%s%c", strchr("\"\\?", *c) ? "\\" : "", *c);
    }
    gw_text_put(source->out, "\",\n");
    source->flash += strlen(text) + 1 + DEVICE_POINTER_BYTES;
}

/* "mean, scale", as constants of the numbers' type. */
static void export_scaling(gw_model_source *source, const gw_model_field *field) {
    for (int i = 0; i < 2; i++) {
        const double value = i ? field->scale : field->mean;
        const gw_digits digits = gw_digits_of(value, source->type);
        gw_text_printf(source->out, "%s%s%s%s", i ? ", " : "", digits.text,
                       strpbrk(digits.text, ".e") ? "" : ".0", source->type == GW_FLOAT ? "f" : "");
    }
    source->flash +=
        2 * (source->type == GW_FLOAT ? sizeof(float) : sizeof(double)) + DEVICE_POINTER_BYTES;
}

static void export_labels(gw_model_source *source, const gw_labels *labels) {
    for (size_t i = 0; i < labels->count; i++) gw_source_string(source, gw_labels_text(labels, i));
    gw_source_put(source, "    NULL\n};\n");
}

/* A date is passed as a number. */
static gw_role role_in_call(const gw_model_field *field) {
    return field->role == GW_ROLE_TEXT ? GW_ROLE_TEXT : GW_ROLE_NUMBER;
}

static void export_column_names(gw_model_source *source, gw_role role) {
    const gw_model *model = source->model;
    gw_text_printf(source->out, "const char *const %s_%s_columns[] = {\n", source->name,
                   gw_role_name(role));
    for (size_t i = 0; i < model->column_count; i++)
        if (gw_is_feature(model, i) && role_in_call(&model->columns[i]) == role)
            gw_source_string(source, model->columns[i].name);
    gw_source_put(source, "    NULL\n};\n");
}

static void export_declarations(const gw_model_source *source) {
    const gw_model *model = source->model;
    const char *outputs = "the predicted number", *result = "0";
    if (gw_class_count(model)) {
        outputs = model->kind == GW_MODEL_MLP ? "the probability of each class" : "the scores";
        result = "the class, as a place in the labels";
    }
    gw_source_put(
        source,
        "/* The model wraps that network in its scaling and labels, and needs no reset. */\n");
    gw_source_put(source,
                  source->type == GW_FLOAT
                      ? "typedef float @_number;\n"
                      : "typedef double @_number; /* a float would blur one of the columns */\n");
    gw_text_printf(source->out, "typedef struct %s_memory {\n    float in[%zu], out[%zu];\n",
                   source->name, model->inputs, model->outputs);
    gw_source_put(source,
                  "    @_network_memory network;\n} @_memory;\n\n/* Each list ends in NULL. */\n"
                  "extern const char *const @_number_columns[], *const @_text_columns[], *const "
                  "@_labels[];\n\n");
    gw_text_printf(source->out,
                   "/* numbers[%zu]  the number columns, in that order and as the table has them;\n"
                   " *             a date is its seconds since 1970, and a gap is NAN\n"
                   " * texts[%zu]    the text columns, in UTF-8; NULL if there are none\n"
                   " * outputs[%zu]  receives %s; may be NULL\n *\n"
                   " * The result is %s,\n"
                   " * or -1 for an infinity, or for a gap or an unknown text in a column that had "
                   "no gaps or\n"
                   " * rare labels in training.\n",
                   source->counts[GW_ROLE_NUMBER], source->counts[GW_ROLE_TEXT], model->outputs,
                   outputs, result);
    gw_source_put(source,
                  " * With -D@_main the source is a program that takes the numbers, then the "
                  "texts. */\n" RUN_PROTOTYPE ";\n\n");
}

/* The names of the bits in a column's rules. */
static const char *const rule_names[] = {"YEAR",  "WEEK", "DAY",   "RARE", "GAP",
                                         "FILLS", "DATE", "EXACT", "LOOSE"};

static void export_rules(gw_model_source *source, const gw_model_field *field) {
    const bool is_text = field->role == GW_ROLE_TEXT;
    const bool further[] = {field->fills, field->role == GW_ROLE_DATE,
                            is_text && field->labels.folding == GW_FOLD_ENCODING,
                            is_text && field->labels.folding == GW_FOLD_ALL};
    gw_source_put(source, ", 0");
    for (size_t i = 0; i < GW_LENGTH(rule_names); i++)
        if (i < GW_EXTRA_COUNT ? field->has[i] : further[i - GW_EXTRA_COUNT])
            gw_text_printf(source->out, " | %s_%s", source->name, rule_names[i]);
    source->flash += DEVICE_POINTER_BYTES;
}

static void export_coding(gw_model_source *source) {
    const gw_model *model = source->model;
    gw_source_put(source, "\n#include <string.h>\n\nenum {");
    for (size_t i = 0; i < GW_LENGTH(rule_names); i++)
        gw_text_printf(source->out, "%s\n    %s_%s = %d", i ? "," : "", source->name, rule_names[i],
                       1 << i);
    gw_source_put(source, "\n};\n\n");
    if (source->counts[GW_ROLE_TEXT]) gw_export_label_finder(source);
    export_column_names(source, GW_ROLE_NUMBER);
    export_column_names(source, GW_ROLE_TEXT);
    gw_source_put(source, "const char *const @_labels[] = {\n");
    export_labels(source, &model->columns[model->target].labels);
    for (size_t i = 0; i < model->column_count; i++) {
        if (!gw_is_feature(model, i) || model->columns[i].role != GW_ROLE_TEXT) continue;
        gw_text_printf(source->out, "static const char *const %s_labels_%zu[] = {\n", source->name,
                       i + 1);
        export_labels(source, &model->columns[i].labels);
    }
    gw_source_put(source, "\n/* A number becomes (x - mean) / scale, and a text an input for each "
                          "label. */\nstatic const struct {\n    @_number mean, scale;\n"
                          "    const char *const *labels;\n    int rules;\n} @_coding[] = {\n");
    for (size_t i = 0; i < model->column_count; i++) {
        const gw_model_field *field = &model->columns[i];
        if (!gw_is_feature(model, i)) continue;
        gw_source_put(source, "    {");
        export_scaling(source, field);
        if (field->role == GW_ROLE_TEXT)
            gw_text_printf(source->out, ", %s_labels_%zu", source->name, i + 1);
        else
            gw_source_put(source, ", NULL");
        export_rules(source, field);
        gw_source_put(source, "},\n");
    }
    gw_source_put(source, "};\n\n");
}

static void export_text_inputs(const gw_model_source *source) {
    gw_source_put(
        source,
        "        if (@_coding[i].labels) {\n"
        "            const char *text = *texts ? *texts : \"\";\n"
        "            const int label = @_find(text, @_coding[i].labels, rules);\n"
        "            const int gap = label < 0 && (rules & @_GAP) && @_find(text, @_gaps, @_LOOSE) "
        ">= 0;\n"
        "            if (label < 0 && !(rules & @_FILLS)) return -1;\n"
        "            for (int k = 0; @_coding[i].labels[k]; k++) *next++ = (float)(k == label);\n"
        "            if (rules & @_RARE) *next++ = (float)(label < 0 && !gap);\n"
        "            if (rules & @_GAP) *next++ = (float)gap;\n"
        "            texts++;\n"
        "            continue;\n"
        "        }\n");
}

static void export_date_inputs(const gw_model_source *source) {
    gw_text_printf(
        source->out,
        "        if (rules & %s_DATE) next[-1] = fminf(fmaxf(next[-1], -%.1ff), %.1ff);\n",
        source->name, GW_TREND_LIMIT, GW_TREND_LIMIT);
    for (size_t k = 0; k < GW_CYCLE_COUNT; k++) {
        const gw_cycle cycle = gw_cycle_at(k);
        gw_text_printf(
            source->out,
            "        for (int k = 1; (rules & %s_%s) && k <= %zu; k++) {\n"
            "            const double angle = k * %.17g * fmod(floor(x / %g) / %.10g, 1);\n"
            "            *next++ = gap ? 0 : (float)sin(angle);\n"
            "            *next++ = gap ? 0 : (float)cos(angle);\n"
            "        }\n",
            source->name, rule_names[k], cycle.harmonics, 2 * M_PI, cycle.step, cycle.period);
    }
}

static void export_run(gw_model_source *source) {
    const gw_model *model = source->model;
    gw_source_put(source,
                  RUN_PROTOTYPE " {\n    const struct { @_number mean, scale; } target = {");
    export_scaling(source, &model->columns[model->target]);
    gw_source_put(source, "};\n    float *next = memory->in, *out = memory->out;\n"
                          "    int best = 0;\n"
                          "    for (size_t i = 0; i < sizeof @_coding / sizeof *@_coding; i++) {\n"
                          "        const int rules = @_coding[i].rules;\n");
    if (source->counts[GW_ROLE_TEXT]) export_text_inputs(source);
    gw_source_put(source,
                  "        const @_number x = *numbers++;\n"
                  "        const int gap = isnan(x) && (rules & @_FILLS);\n"
                  "        *next = gap ? 0 : (float)((x - @_coding[i].mean) / @_coding[i].scale);\n"
                  "        if (!isfinite(*next++)) return -1;\n");
    size_t date = 0;
    while (date < model->column_count && model->columns[date].role != GW_ROLE_DATE) date++;
    if (date < model->column_count) export_date_inputs(source);
    gw_source_put(
        source, "        if (rules & @_GAP) *next++ = (float)gap;\n"
                "    }\n"
                "    (void)texts;\n"
                "    @_network_run(&memory->network, memory->in, out);\n"
                "    for (int i = 0; i < @_network_out_size; i++) {\n"
                "        if (!isfinite(out[i])) return -1;\n"
                "        if (outputs) outputs[i] = (@_number)out[i] * target.scale + target.mean;\n"
                "        if (out[i] > out[best]) best = i;\n"
                "    }\n");
    gw_source_put(source, gw_class_count(model) && model->outputs == 1
                              ? "    return out[0] >= 0;\n}\n\n"
                              : "    return best;\n}\n\n");
}

static void export_main(const gw_model_source *source) {
    gw_source_put(source, "#ifdef @_main\n#include <stdio.h>\n#include <stdlib.h>\n\n"
                          "int main(int argc, char **argv) {\n");
    gw_text_printf(source->out, "    enum { NUMBERS = %zu, TEXTS = %zu, OUTPUTS = %zu };\n",
                   source->counts[GW_ROLE_NUMBER], source->counts[GW_ROLE_TEXT],
                   source->model->outputs);
    gw_source_put(
        source,
        "    static @_memory memory;\n"
        "    @_number numbers[NUMBERS + 1] = {0}, outputs[OUTPUTS];\n"
        "    int result = argc == 1 + NUMBERS + TEXTS ? 0 : -1;\n"
        "    for (int i = 0; result == 0 && i < NUMBERS; i++) {\n"
        "        char *end;\n"
        "        numbers[i] = (@_number)strtod(argv[1 + i], &end);\n"
        "        if (!*argv[1 + i] || strcmp(argv[1 + i], \"NA\") == 0) numbers[i] = NAN;\n"
        "        else if (*end) result = -1;\n"
        "    }\n"
        "    if (result == 0)\n"
        "        result = @_run(&memory, numbers, (const char *const *)argv + 1 + NUMBERS, "
        "outputs);\n"
        "    if (result < 0) {\n"
        "        fprintf(stderr, \"give %d numbers, then %d known texts; a date is its seconds \"\n"
        "                \"since 1970\\n\", NUMBERS, TEXTS);\n"
        "        return 2;\n"
        "    }\n"
        "    if (@_labels[0]) printf(\"%s,\", @_labels[result]);\n"
        "    for (int i = 0; i < OUTPUTS; i++)\n"
        "        printf(\"%.9g%c\", (double)outputs[i], i + 1 < OUTPUTS ? ',' : '\\n');\n"
        "    return 0;\n}\n#endif\n");
}

static gw_status export_network(const gw_model_source *source, const char *path,
                                const gw_text *declarations, const gw_text *definitions,
                                gw_c_report *report, gw_failure *failure) {
    if (declarations->failed || definitions->failed) return gw_model_no_memory(failure);
    gw_failure cause = {0};
    gw_program *network = gw_model_compile(source->model, 0, &cause);
    if (!network) return gw_failure_set(failure, cause.status, "%s", cause.message);
    char name[sizeof source->name + sizeof "_network"];
    gw_format(name, sizeof name, "%s_network", source->name);
    const gw_status status = gw_program_export(
        network, path, &(gw_c_options){name, 1, declarations->bytes, definitions->bytes}, report);
    if (status != GW_OK) gw_failure_set(failure, status, "%s", gw_program_error(network));
    gw_program_free(network);
    return status;
}

static gw_status export_as_c(const gw_model *model, const char *name, const char *path,
                             gw_c_report *report, gw_failure *failure) {
    gw_text declarations = {.allocator = &model->allocator}, definitions = declarations;
    gw_model_source source = {model, &declarations, .type = GW_FLOAT};
    gw_status status = gw_c_prefix(name, path, source.name, sizeof source.name, failure);
    if (status != GW_OK) return status;
    for (size_t i = 0; i < model->column_count; i++) {
        if (gw_is_feature(model, i)) source.counts[role_in_call(&model->columns[i])]++;
        if (gw_needs_double(&model->columns[i])) source.type = GW_DOUBLE;
    }
    export_declarations(&source);
    source.out = &definitions;
    export_coding(&source);
    export_run(&source);
    export_main(&source);
    gw_c_report network;
    status = export_network(&source, path, &declarations, &definitions, &network, failure);
    const size_t width = source.type == GW_FLOAT ? sizeof(float) : sizeof(double);
    if (status == GW_OK && report)
        *report = (gw_c_report){network.flash + source.flash, network.ram + network.arguments,
                                (source.counts[GW_ROLE_NUMBER] + model->outputs) * width +
                                    source.counts[GW_ROLE_TEXT] * DEVICE_POINTER_BYTES};
    gw_text_free(&declarations);
    gw_text_free(&definitions);
    return status;
}

gw_status gw_model_export_with(gw_model *model, const char *path, const gw_export_options *options,
                               gw_c_report *report, gw_failure *failure) {
    const gw_status status = gw_model_check(model, "gw_model_export", failure);
    if (status != GW_OK) return status;
    if (!path) return gw_failure_set(failure, GW_ERROR_ARGUMENT, "gw_model_export: path is NULL");
    const gw_export_options chosen = options ? *options : (gw_export_options){0};
    const char *dot = strrchr(path, '.');
    if (!chosen.onnx && !(dot && strcasecmp(dot, ".onnx") == 0))
        return export_as_c(model, chosen.name, path, report, failure);
    if (report) *report = (gw_c_report){0};
    return gw_model_write_onnx(model, path, failure);
}

gw_status gw_model_export(gw_model *model, const char *name, const char *path,
                          gw_failure *failure) {
    return gw_model_export_with(model, path, &(gw_export_options){.name = name}, NULL, failure);
}
