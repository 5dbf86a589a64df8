/* Any text either fails cleanly, or gives a node that can be written out and read back. */
#include <stdlib.h>
#include <string.h>

#include <gradweave.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A few characters can ask for a huge tensor. */
static void *resize_modestly(void *context, void *block, size_t size) {
    (void)context;
    if (size == 0) free(block);
    return size == 0 || size > 1 << 18 ? NULL : realloc(block, size);
}

static void read_back(gw_node node) {
    static char text[1 << 16];
    gw_formula_to_string(node, text, sizeof text,
                         &(gw_formula_options){.latex = true, .values = true});
    gw_formula_to_string(node, text, sizeof text, &(gw_formula_options){.pretty = true});
    const size_t length =
        gw_formula_to_string(node, text, sizeof text, &(gw_formula_options){.values = true});
    if (gw_error(node.graph) || length >= sizeof text) return;
    gw_graph *other = gw_graph_new();
    const gw_node parsed = gw_parse(other, text, NULL);
    if (gw_error(other) || gw_size(parsed) != gw_size(node)) abort();
    gw_graph_free(other);
}

/* The text up to its first ? is a formula, and the rest a claim about it. */
static void mark_as_exercise(gw_graph *graph, char *text) {
    static const char *const inputs[] = {"v:2", "M:2x2", "W:mx2"};
    static char book[1 << 12];
    char *claim = strchr(text, '?');
    if (!claim || strlen(text) > 60) return;
    *claim++ = '\0';
    const gw_marking marking =
        gw_mark_exercise(graph, &(gw_exercise){text, 3, inputs, "v", claim, .points = 2});
    if (gw_error(graph) && marking.report.verdict != GW_UNDECIDED) abort();
    if (!gw_error(graph))
        gw_formula_to_string(marking.y, book, sizeof book,
                             &(gw_formula_options){.pretty = true, .latex = true});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    gw_graph *graph =
        gw_graph_new_with(&(gw_graph_options){.allocator.resize = resize_modestly, .threads = 1});
    const gw_node x = gw_var(graph, "x", 0.5);
    gw_vector(graph, "v", 2, (double[]){1, -2});
    gw_matrix(graph, "M", 2, 2, (double[]){1, 2, 3, 4});
    size_t offset = 0;
    const gw_node result =
        gw_parse(graph, text, &(gw_parse_options){.make_variables = true, .error_offset = &offset});
    if (gw_error(graph)) {
        if (offset > size || gw_node_count(graph) != 3) abort();
    } else {
        read_back(result);
        read_back(gw_derive(gw_sum(result), x));
        gw_trace(result);
    }
    mark_as_exercise(graph, text);
    gw_graph_free(graph);
    free(text);
    return 0;
}
