/* A model as C. The compiler writes the network; this wraps it in the scaling and the labels.
 * Users' text appears only within string literals. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/c_names.h"
#include "base/failure.h"
#include "base/number.h"
#include "model/export.h"

enum { LONGEST_EXPORT_NAME = 40, DEVICE_POINTER_BYTES = 4 };

#define RUN_PROTOTYPE                                                                              \
    "int @_run(@_memory *memory, const @_number *numbers, const char *const *texts,\n"             \
    "        @_number *outputs)"

typedef struct {
    const gw_model *model;
    gw_text *out;
    char name[LONGEST_EXPORT_NAME + 1];
    gw_type type;     /* of the table's numbers */
    size_t counts[2]; /* of number columns and of text columns, by role */
    size_t flash;
} model_export;

bool gw_needs_double(const gw_model_field *field) {
    return field->role == GW_ROLE_NUMBER &&
           (fabs(field->mean) > 1000 * field->scale || fabs(log10(field->scale)) > 30);
}

/* '@' stands for the name. */
static void export_text(const model_export *source, const char *text) {
    for (; *text; text++)
        gw_text_append(source->out, *text == '@' ? source->name : text,
                       *text == '@' ? strlen(source->name) : 1);
}

static void export_string(model_export *source, const char *text) {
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
static void export_scaling(model_export *source, const gw_model_field *field) {
    for (int i = 0; i < 2; i++) {
        const double value = i ? field->scale : field->mean;
        const gw_digits digits = gw_digits_of(value, source->type);
        gw_text_printf(source->out, "%s%s%s%s", i ? ", " : "", digits.text,
                       strpbrk(digits.text, ".e") ? "" : ".0", source->type == GW_FLOAT ? "f" : "");
    }
    source->flash +=
        2 * (source->type == GW_FLOAT ? sizeof(float) : sizeof(double)) + DEVICE_POINTER_BYTES;
}

static void export_labels(model_export *source, const gw_labels *labels) {
    for (size_t i = 0; i < labels->count; i++) export_string(source, gw_labels_text(labels, i));
    export_text(source, "    NULL\n};\n");
}

static void export_column_names(model_export *source, gw_role role) {
    const gw_model *model = source->model;
    gw_text_printf(source->out, "const char *const %s_%s_columns[] = {\n", source->name,
                   gw_role_name(role));
    for (size_t i = 0; i < model->column_count; i++)
        if (gw_is_feature(model, i) && model->columns[i].role == role)
            export_string(source, model->columns[i].name);
    export_text(source, "    NULL\n};\n");
}

static void export_declarations(const model_export *source) {
    const gw_model *model = source->model;
    const char *outputs = "the predicted number", *result = "0";
    if (gw_class_count(model)) {
        outputs = model->kind == GW_MODEL_MLP ? "the probability of each class" : "the scores";
        result = "the class, as a place in the labels";
    }
    export_text(
        source,
        "/* The model wraps that network in its scaling and labels, and needs no reset. */\n");
    export_text(source,
                source->type == GW_FLOAT
                    ? "typedef float @_number;\n"
                    : "typedef double @_number; /* a float would blur one of the columns */\n");
    gw_text_printf(source->out, "typedef struct %s_memory {\n    float in[%zu], out[%zu];\n",
                   source->name, model->inputs, model->outputs);
    export_text(source,
                "    @_network_memory network;\n} @_memory;\n\n/* Each list ends in NULL. */\n"
                "extern const char *const @_number_columns[], *const @_text_columns[], *const "
                "@_labels[];\n\n");
    gw_text_printf(
        source->out,
        "/* numbers[%zu]  the number columns, in that order and as the table has them\n"
        " * texts[%zu]    the text columns; NULL if there are none\n"
        " * outputs[%zu]  receives %s; may be NULL\n *\n"
        " * The result is %s,\n"
        " * or -1 for a number that is not finite or a text that is not among its column's "
        "labels.\n",
        source->counts[GW_ROLE_NUMBER], source->counts[GW_ROLE_TEXT], model->outputs, outputs,
        result);
    export_text(source, " * With -D@_main the source is a program that takes the numbers, then the "
                        "texts. */\n" RUN_PROTOTYPE ";\n\n");
}

static void export_coding(model_export *source) {
    const gw_model *model = source->model;
    export_text(source, "\n#include <string.h>\n\n");
    export_column_names(source, GW_ROLE_NUMBER);
    export_column_names(source, GW_ROLE_TEXT);
    export_text(source, "const char *const @_labels[] = {\n");
    export_labels(source, &model->columns[model->target].labels);
    for (size_t i = 0; i < model->column_count; i++) {
        if (!gw_is_feature(model, i) || model->columns[i].role != GW_ROLE_TEXT) continue;
        gw_text_printf(source->out, "static const char *const %s_labels_%zu[] = {\n", source->name,
                       i + 1);
        export_labels(source, &model->columns[i].labels);
    }
    export_text(source, "\n/* A number becomes (x - mean) / scale, and a text an input for each "
                        "label. */\nstatic const struct {\n    @_number mean, scale;\n"
                        "    const char *const *labels;\n} @_coding[] = {\n");
    for (size_t i = 0; i < model->column_count; i++) {
        const gw_model_field *field = &model->columns[i];
        if (!gw_is_feature(model, i)) continue;
        export_text(source, "    {");
        export_scaling(source, field);
        if (field->role == GW_ROLE_TEXT)
            gw_text_printf(source->out, ", %s_labels_%zu},\n", source->name, i + 1);
        else
            export_text(source, ", NULL},\n");
    }
    export_text(source, "};\n\n");
}

static void export_run(model_export *source) {
    const gw_model *model = source->model;
    export_text(source, RUN_PROTOTYPE " {\n    const struct { @_number mean, scale; } target = {");
    export_scaling(source, &model->columns[model->target]);
    export_text(
        source,
        "};\n    float *next = memory->in, *out = memory->out;\n"
        "    int best = 0;\n"
        "    for (size_t i = 0; i < sizeof @_coding / sizeof *@_coding; i++) {\n"
        "        const char *const *label = @_coding[i].labels;\n"
        "        if (label) {\n"
        "            int known = 0;\n"
        "            for (; *label; label++) {\n"
        "                const int same = strcmp(*label, *texts) == 0;\n"
        "                *next++ = (float)same;\n"
        "                known |= same;\n"
        "            }\n"
        "            if (!known) return -1;\n"
        "            texts++;\n"
        "        } else {\n"
        "            *next = (float)((*numbers++ - @_coding[i].mean) / @_coding[i].scale);\n"
        "            if (!isfinite(*next++)) return -1;\n"
        "        }\n"
        "    }\n"
        "    @_network_run(&memory->network, memory->in, out);\n"
        "    for (int i = 0; i < @_network_out_size; i++) {\n"
        "        if (!isfinite(out[i])) return -1;\n"
        "        if (outputs) outputs[i] = (@_number)out[i] * target.scale + target.mean;\n"
        "        if (out[i] > out[best]) best = i;\n"
        "    }\n");
    export_text(source, gw_class_count(model) && model->outputs == 1
                            ? "    return out[0] >= 0;\n}\n\n"
                            : "    return best;\n}\n\n");
}

static void export_main(const model_export *source) {
    export_text(source, "#ifdef @_main\n#include <stdio.h>\n#include <stdlib.h>\n\n"
                        "int main(int argc, char **argv) {\n");
    gw_text_printf(source->out, "    enum { NUMBERS = %zu, TEXTS = %zu, OUTPUTS = %zu };\n",
                   source->counts[GW_ROLE_NUMBER], source->counts[GW_ROLE_TEXT],
                   source->model->outputs);
    export_text(
        source,
        "    static @_memory memory;\n"
        "    @_number numbers[NUMBERS + 1] = {0}, outputs[OUTPUTS];\n"
        "    int result = argc == 1 + NUMBERS + TEXTS ? 0 : -1;\n"
        "    for (int i = 0; result == 0 && i < NUMBERS; i++) {\n"
        "        char *end;\n"
        "        numbers[i] = (@_number)strtod(argv[1 + i], &end);\n"
        "        if (*end || end == argv[1 + i]) result = -1;\n"
        "    }\n"
        "    if (result == 0)\n"
        "        result = @_run(&memory, numbers, (const char *const *)argv + 1 + NUMBERS, "
        "outputs);\n"
        "    if (result < 0) {\n"
        "        fprintf(stderr, \"give %d numbers, then %d known texts\\n\", NUMBERS, TEXTS);\n"
        "        return 2;\n"
        "    }\n"
        "    if (@_labels[0]) printf(\"%s,\", @_labels[result]);\n"
        "    for (int i = 0; i < OUTPUTS; i++)\n"
        "        printf(\"%.9g%c\", (double)outputs[i], i + 1 < OUTPUTS ? ',' : '\\n');\n"
        "    return 0;\n}\n#endif\n");
}

static gw_status export_network(const model_export *source, const char *path,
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
    model_export source = {model, &declarations, .type = GW_FLOAT};
    gw_status status = gw_c_prefix(name, path, source.name, sizeof source.name, failure);
    if (status != GW_OK) return status;
    for (size_t i = 0; i < model->column_count; i++) {
        if (gw_is_feature(model, i)) source.counts[model->columns[i].role]++;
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
