/* A model as C. The compiler writes the network; this wraps it in the scaling and the labels.
 * Users' text appears only within string literals. */
#include <string.h>

#include "base/atomic_file.h"
#include "base/failure.h"
#include "base/number.h"
#include "model/model.h"

enum { LONGEST_EXPORT_NAME = 40 };

#define C_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define C_NAME_CHARACTERS C_LETTERS "0123456789_"

typedef struct {
    const gw_model *model;
    FILE *out;
    char name[LONGEST_EXPORT_NAME + 1];
    size_t counts[2]; /* of number columns and of text columns, by role */
} model_export;

/* '@' stands for the name. */
static void export_text(const model_export *source, const char *text) {
    for (; *text; text++)
        (void)(*text == '@' ? fputs(source->name, source->out) : fputc(*text, source->out));
}

static void export_string(const model_export *source, const char *text) {
    (void)fputs("    \"", source->out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~')
            (void)fprintf(source->out, "\\%03o", *c);
        else /* a question mark could begin a trigraph */
            (void)fprintf(source->out, "%s%c", strchr("\"\\?", *c) ? "\\" : "", *c);
    }
    (void)fputs("\",\n", source->out);
}

static void export_labels(const model_export *source, const gw_labels *labels) {
    for (size_t i = 0; i < labels->count; i++) export_string(source, gw_labels_text(labels, i));
    export_text(source, "    NULL\n};\n");
}

static void export_column_names(const model_export *source, gw_role role) {
    const gw_model *model = source->model;
    (void)fprintf(source->out, "const char *const %s_%s_columns[] = {\n", source->name,
                  gw_role_name(role));
    for (size_t i = 0; i < model->column_count; i++)
        if (gw_is_feature(model, i) && model->columns[i].role == role)
            export_string(source, model->columns[i].name);
    export_text(source, "    NULL\n};\n");
}

static void export_opening(const model_export *source) {
    const gw_model *model = source->model;
    const char *outputs = "the predicted number", *result = "0";
    if (gw_class_count(model)) {
        outputs = model->kind == GW_MODEL_MLP ? "the probability of each class" : "the scores";
        result = "the class, as a place in the labels below";
    }
    (void)fprintf(
        source->out,
        "/* A model written by gradweave " GW_VERSION ". It is C99 and needs only libm.\n *\n"
        " *   numbers[%zu]  the number columns below, in that order and as the table has them\n"
        " *   texts[%zu]    the text columns below; NULL if there are none\n"
        " *   outputs[%zu]  receives %s; may be NULL\n *\n"
        " * The result is %s,\n"
        " * or -1 for a number that is not finite or a text that is not among its column's "
        "labels.\n",
        source->counts[GW_ROLE_NUMBER], source->counts[GW_ROLE_TEXT], model->outputs, outputs,
        result);
    export_text(
        source,
        " * With -D@_main it is a program that takes the numbers, then the texts. */\n"
        "int @_predict(const double *numbers, const char *const *texts, double *outputs);\n\n"
        "#include <math.h>\n#include <string.h>\n\n");
    export_column_names(source, GW_ROLE_NUMBER);
    export_column_names(source, GW_ROLE_TEXT);
    export_text(source, "const char *const @_labels[] = {\n");
    export_labels(source, &model->columns[model->target].labels);
    export_text(source, "\nstatic void @_network(const float *in, float *out);\n\n");
}

static void export_coding(const model_export *source) {
    const gw_model *model = source->model;
    for (size_t i = 0; i < model->column_count; i++) {
        if (!gw_is_feature(model, i) || model->columns[i].role != GW_ROLE_TEXT) continue;
        (void)fprintf(source->out, "static const char *const %s_labels_%zu[] = {\n", source->name,
                      i + 1);
        export_labels(source, &model->columns[i].labels);
    }
    export_text(source, "\n/* A number becomes (x - mean) / scale, and a text an input for each "
                        "label. */\nstatic const struct {\n    double mean, scale;\n"
                        "    const char *const *labels;\n} @_coding[] = {\n");
    for (size_t i = 0; i < model->column_count; i++) {
        const gw_model_field *field = &model->columns[i];
        if (!gw_is_feature(model, i)) continue;
        if (field->role == GW_ROLE_TEXT)
            (void)fprintf(source->out, "    {0, 1, %s_labels_%zu},\n", source->name, i + 1);
        else
            (void)fprintf(source->out, "    {%s, %s, NULL},\n",
                          gw_digits_of(field->mean, GW_DOUBLE).text,
                          gw_digits_of(field->scale, GW_DOUBLE).text);
    }
    export_text(source, "};\n\n");
}

static void export_predict(const model_export *source) {
    const gw_model *model = source->model;
    const gw_model_field *target = &model->columns[model->target];
    export_text(
        source,
        "int @_predict(const double *numbers, const char *const *texts, double *outputs) {\n");
    (void)fprintf(source->out, "    const double mean = %s, scale = %s;\n",
                  gw_digits_of(target->mean, GW_DOUBLE).text,
                  gw_digits_of(target->scale, GW_DOUBLE).text);
    (void)fprintf(source->out, "    float in[%zu], out[%zu], *next = in;\n", model->inputs,
                  model->outputs);
    export_text(
        source,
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
        "    @_network(in, out);\n"
        "    for (int i = 0; i < (int)(sizeof out / sizeof *out); i++) {\n"
        "        if (!isfinite(out[i])) return -1;\n"
        "        if (outputs) outputs[i] = out[i] * scale + mean;\n"
        "        if (out[i] > out[best]) best = i;\n"
        "    }\n");
    export_text(source, gw_class_count(model) && model->outputs == 1
                            ? "    return out[0] >= 0;\n}\n\n"
                            : "    return best;\n}\n\n");
}

static void export_main(const model_export *source) {
    export_text(source, "#ifdef @_main\n#include <stdio.h>\n#include <stdlib.h>\n\n"
                        "int main(int argc, char **argv) {\n");
    (void)fprintf(source->out, "    enum { NUMBERS = %zu, TEXTS = %zu, OUTPUTS = %zu };\n",
                  source->counts[GW_ROLE_NUMBER], source->counts[GW_ROLE_TEXT],
                  source->model->outputs);
    export_text(
        source,
        "    double numbers[NUMBERS + 1] = {0}, outputs[OUTPUTS];\n"
        "    int result = argc == 1 + NUMBERS + TEXTS ? 0 : -1;\n"
        "    for (int i = 0; result == 0 && i < NUMBERS; i++) {\n"
        "        char *end;\n"
        "        numbers[i] = strtod(argv[1 + i], &end);\n"
        "        if (*end || end == argv[1 + i]) result = -1;\n"
        "    }\n"
        "    if (result == 0)\n"
        "        result = @_predict(numbers, (const char *const *)argv + 1 + NUMBERS, outputs);\n"
        "    if (result < 0) {\n"
        "        fprintf(stderr, \"give %d numbers, then %d known texts\\n\", NUMBERS, TEXTS);\n"
        "        return 2;\n"
        "    }\n"
        "    if (@_labels[0]) printf(\"%s,\", @_labels[result]);\n"
        "    for (int i = 0; i < OUTPUTS; i++)\n"
        "        printf(\"%.9g%c\", outputs[i], i + 1 < OUTPUTS ? ',' : '\\n');\n"
        "    return 0;\n}\n#endif\n");
}

static bool is_export_name(const char *name) {
    return strspn(name, C_LETTERS) && !name[strspn(name, C_NAME_CHARACTERS)] &&
           strlen(name) <= LONGEST_EXPORT_NAME;
}

static void name_from_path(model_export *source, const char *path) {
    const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path;
    gw_format(source->name, sizeof source->name, "%.*s", (int)strcspn(stem, "."), stem);
    for (char *c = source->name; *c; c++)
        if (!strchr(C_NAME_CHARACTERS, *c)) *c = '_';
    if (!is_export_name(source->name)) gw_format(source->name, sizeof source->name, "model");
}

static gw_status write_export(model_export *source, gw_program *network, const char *path,
                              gw_failure *failure) {
    gw_atomic_file file;
    gw_status status = gw_atomic_open(&file, path, failure);
    if (status != GW_OK) return status;
    source->out = file.stream;
    export_opening(source);
    export_coding(source);
    export_predict(source);
    export_main(source);
    export_text(source, "\n");
    char function[sizeof source->name + sizeof "_network"];
    gw_format(function, sizeof function, "%s_network", source->name);
    status = gw_program_write_c(network, function, file.stream);
    if (status == GW_OK || ferror(file.stream)) return gw_atomic_commit(&file, failure);
    gw_atomic_abandon(&file);
    return gw_failure_set(failure, status, "%s", gw_program_error(network));
}

gw_status gw_model_export(gw_model *model, const char *name, const char *path,
                          gw_failure *failure) {
    gw_status status = gw_model_check(model, "gw_model_export", failure);
    if (status != GW_OK) return status;
    if (!path) return gw_failure_set(failure, GW_ERROR_ARGUMENT, "gw_model_export: path is NULL");
    if (name && !is_export_name(name))
        return gw_failure_set(
            failure, GW_ERROR_ARGUMENT,
            "\"%s\" is no name for C: use a letter, then up to %d letters, digits "
            "and underscores",
            name, LONGEST_EXPORT_NAME - 1);
    model_export source = {.model = model};
    name_from_path(&source, name ? name : path);
    for (size_t i = 0; i < model->column_count; i++)
        if (gw_is_feature(model, i)) source.counts[model->columns[i].role]++;
    gw_failure cause = {0};
    gw_program *network = gw_model_compile(model, 0, &cause);
    if (!network) return gw_failure_set(failure, cause.status, "%s", cause.message);
    status = write_export(&source, network, path, failure);
    gw_program_free(network);
    return status;
}
