/* From the command line to a formula's graph. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/formulas.h"

enum { SHOWN_AROUND_ERROR = 60 };

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/* The line that holds the error, and a mark below its place. */
static void point_at(const char *text, size_t offset) {
    size_t begin = offset, end = offset + strcspn(text + offset, "\r\n");
    while (begin > 0 && offset - begin < SHOWN_AROUND_ERROR && !strchr("\r\n", text[begin - 1]))
        begin--;
    if (end > offset + SHOWN_AROUND_ERROR) end = offset + SHOWN_AROUND_ERROR;
    while (begin < offset && continues_character(text[begin])) begin++;
    while (end > offset && continues_character(text[end])) end--;
    char line[2 * SHOWN_AROUND_ERROR + 1] = "";
    memcpy(line, text + begin, end - begin);
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ') *at = ' ';
    (void)fprintf(stderr, "    %s\n", line);
    line[offset - begin] = '\0';
    (void)fprintf(stderr, "    %*s^\n", (int)cli_width(line), "");
}

bool cli_graph_ok(const gw_graph *graph) {
    if (graph && !gw_error(graph)) return true;
    cli_fail("%s", graph ? gw_error(graph) : "out of memory");
    return false;
}

bool cli_parse(gw_graph *graph, const char *what, const char *text, bool open_inputs,
               gw_node *node) {
    if (!cli_graph_ok(graph)) return false;
    size_t offset = 0;
    *node = gw_parse(graph, text,
                     &(gw_parse_options){.make_variables = open_inputs, .error_offset = &offset});
    if (!gw_error(graph)) return true;
    cli_fail("in %s, %s", what, gw_error(graph));
    if (*text) point_at(text, offset);
    if (open_inputs && gw_error_status(graph) == GW_ERROR_SHAPE)
        (void)fputs("An input is a scalar unless you give its shape, as in w=[0,0,0].\n", stderr);
    return false;
}

/* NULL after an error. */
static char *read_formula_file(const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    const ssize_t length = file ? getdelim(&text, &capacity, '\0', file) : -1;
    const bool whole = length > 0 && text[length - 1] != '\0';
    if (length > 0 && !whole)
        cli_fail("%s holds a zero byte; save the formula as UTF-8 text", path);
    else if (!whole)
        cli_fail("cannot read %s: %s", path, file && feof(file) ? "it is empty" : strerror(errno));
    if (file && file != stdin) (void)fclose(file);
    if (whole) return text;
    free(text);
    return NULL;
}

/* NAME=VALUE is a statement too, so a value may be any formula of numbers. */
static bool read_input(gw_graph *graph, gw_graph *scratch, const char *argument) {
    gw_node given = {0};
    gw_graph_reset(scratch);
    if (strchr(argument, '=') && !strchr(argument, ';') &&
        !cli_parse(scratch, "an input", argument, false, &given))
        return false;
    const char *name = given.graph ? gw_name_of(given) : NULL;
    if (!name) {
        cli_fail("expected NAME=VALUE, not \"%s\"; put quotes around anything with spaces",
                 argument);
        return false;
    }
    double *values = cli_allocate(gw_size(given), sizeof *values);
    gw_values(given, gw_size(given), values);
    gw_tensor(graph, name, gw_shape_of(given), values);
    free(values);
    return cli_graph_ok(graph);
}

/* The nodes of one name, kept at the index of the newest. */
typedef struct {
    gw_node first;
    size_t renamed;
} namesakes;

/* An input keeps its name, or else the last definition does. The others become h#1, h#2 ...
 * An input that nothing reads before it is named again is a mistake. */
static void make_names_unique(const cli_formula *formula, const bool *read) {
    namesakes *families = cli_allocate(gw_node_count(formula->graph), sizeof *families);
    for (const gw_node *node = formula->named; node < formula->named + formula->named_count;
         node++) {
        const char *name = gw_name_of(*node);
        const gw_node newest = gw_find(formula->graph, name);
        namesakes *family = &families[newest.index];
        if (!family->first.graph) family->first = *node;
        const bool of_input = cli_is_input(family->first);
        if (gw_same(*node, of_input ? family->first : newest)) continue;
        if (of_input && !read[family->first.index])
            gw_fail(formula->graph, GW_ERROR_ARGUMENT, "%s is given %s", name,
                    cli_is_input(*node) ? "twice" : "a value, but the formula defines it");
        const size_t size = strlen(name) + 32;
        char *numbered = cli_allocate(size, 1);
        (void)snprintf(numbered, size, "%s#%zu", name, ++family->renamed);
        gw_name(*node, numbered);
        free(numbered);
    }
    free(families);
}

static void collect_names(cli_formula *formula) {
    const size_t count = gw_node_count(formula->graph);
    bool *read = cli_allocate(count, sizeof *read);
    formula->named = cli_allocate(count, sizeof(gw_node));
    for (size_t i = 0; i < count; i++) {
        const gw_node node = gw_node_at(formula->graph, i);
        if (gw_name_of(node)) formula->named[formula->named_count++] = node;
        for (size_t k = gw_inspect(node).operands; k-- > 0;) read[gw_operand(node, k).index] = true;
    }
    make_names_unique(formula, read);
    free(read);
}

static bool read_inputs(cli_formula *formula, const char *const *arguments, size_t count) {
    gw_graph *scratch = gw_graph_new();
    bool ok = cli_graph_ok(formula->graph);
    for (size_t i = 0; ok && i < count; i++) ok = read_input(formula->graph, scratch, arguments[i]);
    formula->given_count = count;
    gw_graph_free(scratch);
    return ok;
}

bool cli_formula_read(cli_formula *formula, const cli_call *call, const char *file,
                      bool open_inputs) {
    *formula = (cli_formula){.graph = gw_graph_new()};
    const size_t first = file ? 0 : 1;
    if (call->argument_count < first) {
        cli_fail("%s needs a formula or --file; see gradweave %s --help", call->command->name,
                 call->command->name);
        return false;
    }
    if (!read_inputs(formula, call->arguments + first, call->argument_count - first)) return false;
    char *contents = file ? read_formula_file(file) : NULL;
    const char *text = file ? contents : call->arguments[0];
    const bool ok = text && cli_parse(formula->graph, file ? file : "the formula", text,
                                      open_inputs, &formula->result);
    free(contents);
    if (!ok) return false;
    if (gw_size(formula->result) != 1) {
        cli_fail("the result has %zu elements, and a gradient needs one; wrap it in sum(...), or "
                 "pick one as in (...)[0]",
                 gw_size(formula->result));
        return false;
    }
    collect_names(formula);
    return cli_graph_ok(formula->graph);
}

void cli_formula_free(cli_formula *formula) {
    free(formula->named);
    gw_graph_free(formula->graph);
}
