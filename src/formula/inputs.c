/* A formula's inputs, as "x=3", "W:3x2" or "A:nxn:sym". */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <gradweave.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/utf8.h"
#include "formula/lexer.h"
#include "formula/reading.h"
#include "formula/spelling.h"

static const char *const domain_words[] = {[GW_ANY_NUMBERS] = "real",
                                           [GW_POSITIVE] = "pos",
                                           [GW_PROBABILITIES] = "prob",
                                           [GW_SYMMETRIC] = "sym",
                                           [GW_POSITIVE_DEFINITE] = "spd"};

typedef struct {
    gw_graph *graph;
    gw_graph *scratch; /* holds the values, under their names */
    gw_reading *reading;
    const char *typed;
    uint64_t taken;                          /* a bit for each small length that an axis has */
    gw_node given_sizes[GW_MOST_SIZE_NAMES]; /* in `scratch` */
    size_t n_given_sizes;
} input_maker;

static bool refuse_input(const input_maker *maker, gw_status status, const char *cause) {
    gw_fail(maker->graph, status, "in the input \"%.100s\", %s", maker->typed, cause);
    if (maker->reading->options.error_offset) *maker->reading->options.error_offset = SIZE_MAX;
    return false;
}

static bool is_given_size(const input_maker *maker, gw_node given) {
    for (size_t i = 0; i < maker->n_given_sizes; i++)
        if (gw_same(maker->given_sizes[i], given)) return true;
    return false;
}

/* Letters get odd lengths first, which no number in a formula is likely to match by chance. */
static size_t length_of_letter(input_maker *maker, const char *name) {
    gw_reading *reading = maker->reading;
    const gw_node given = gw_find(maker->scratch, name);
    if (given.graph && gw_size(given) == 1) {
        if (!is_given_size(maker, given) && maker->n_given_sizes < GW_MOST_SIZE_NAMES)
            maker->given_sizes[maker->n_given_sizes++] = given;
        return gw_value(given) >= 1 && gw_value(given) < 1e9 ? (size_t)gw_value(given) : 0;
    }
    for (size_t i = 0; i < reading->n_sizes; i++)
        if (strcmp(gw_name_of(reading->sizes[i]), name) == 0)
            return (size_t)gw_value(reading->sizes[i]);
    static const size_t first_lengths[] = {3, 5, 7, 4, 6};
    for (size_t i = 0; i < GW_MOST_SIZE_NAMES - 3; i++) {
        const size_t length = i < GW_LENGTH(first_lengths) ? first_lengths[i] : i + 3;
        if (maker->taken >> length & 1) continue;
        maker->taken |= (uint64_t)1 << length;
        const gw_node size = gw_name(gw_const(maker->graph, (double)length), name);
        if (gw_error(maker->graph)) return 0;
        reading->sizes[reading->n_sizes++] = size;
        return length;
    }
    return 0;
}

/* The bytes of one length in "3x2" or "n_xxm", where x also parts them. */
static size_t length_text(const char *at) {
    if (*at >= '0' && *at <= '9') return strspn(at, "0123456789");
    size_t length = gw_name_length(at, strlen(at));
    for (size_t i = 1; i + 1 < length; i++)
        if (at[i] == 'x' && at[i - 1] != '_') length = i;
    return length;
}

typedef struct {
    gw_shape shape;
    gw_domain domain;
} input_form;

static bool read_domain(const char *text, gw_domain *domain) {
    for (size_t i = 0; i < GW_LENGTH(domain_words); i++) {
        if (strcmp(text, domain_words[i]) != 0) continue;
        *domain = (gw_domain)i;
        return true;
    }
    return false;
}

/* What follows the colon. Letters count as 1 until `sizes_letters`. */
static bool read_input_form(input_maker *maker, const char *at, bool sizes_letters,
                            input_form *form) {
    static const char parting[] = "xX*,×() \xE2\x81\xA2";
    for (at += strspn(at, "( "); *at && !read_domain(at + (*at == ':'), &form->domain);) {
        char word[GW_LONGEST_WORD] = "";
        const size_t bytes = length_text(at);
        if (bytes == 0 || bytes >= sizeof word || form->shape.rank == GW_MAX_RANK) return false;
        memcpy(word, at, bytes);
        const bool is_number = *word >= '0' && *word <= '9';
        const size_t length = is_number       ? strtoul(word, NULL, 10)
                              : sizes_letters ? length_of_letter(maker, word)
                                              : 1;
        if (length == 0) return false;
        if (length < 64) maker->taken |= (uint64_t)1 << length;
        form->shape.dims[form->shape.rank++] = length;
        at += bytes;
        const size_t gap = strspn(at, parting);
        if (gap == 0 && *at && *at != ':') return false;
        at += gap;
    }
    if (form->shape.rank == 2 && form->shape.dims[1] == 1 && sizes_letters)
        form->shape.rank = 1; /* a column */
    return form->domain < GW_SYMMETRIC ||
           (form->shape.rank == 2 && form->shape.dims[0] == form->shape.dims[1]);
}

/* Numbers at which most formulas have a value: positive, and far from a singular matrix. */
static void fill_plausibly(gw_node leaf) {
    const gw_shape shape = gw_shape_of(leaf);
    const size_t n = shape.rank == 2 && shape.dims[0] == shape.dims[1] ? shape.dims[0] : 0;
    for (size_t i = 0; i < gw_size(leaf); i++) {
        const size_t twin = n ? gw_smaller(i, i % n * n + i / n) : i;
        gw_random random = {gw_scramble(leaf.index) + twin};
        gw_set_at(leaf, i,
                  (double)(1 + gw_random_below(&random, 9)) / 10 +
                      (n && i % (n + 1) == 0 ? (double)n : 0));
    }
}

static bool copy_given_value(input_maker *maker, const char *name, gw_formula_input *input) {
    const gw_node given = gw_find(maker->scratch, name);
    *input = (gw_formula_input){gw_tensor(maker->graph, name, gw_shape_of(given), NULL),
                                .has_value = true, .is_size = is_given_size(maker, given)};
    for (size_t i = 0; i < gw_size(input->node); i++)
        gw_set_at(input->node, i, gw_value_at(given, i));
    return !gw_error(maker->scratch) ||
           refuse_input(maker, gw_error_status(maker->scratch), gw_error(maker->scratch));
}

typedef enum { READING_VALUES, SIZING_LETTERS, MAKING_NODES, INPUT_PASSES } input_pass;

static bool take_input(input_maker *maker, const char *text, input_pass pass, gw_text *name,
                       gw_formula_input *input) {
    const size_t size = strlen(text);
    const gw_token first = gw_token_at(text, size, 0), sign = gw_token_at(text, size, first.end);
    if (first.kind != GW_TOKEN_NAME ||
        (sign.kind != GW_TOKEN_ASSIGN && sign.kind != GW_TOKEN_COLON) ||
        strchr(text + sign.end, ';'))
        return refuse_input(
            maker, GW_ERROR_FORMAT,
            "expected NAME=VALUE or NAME:SHAPE; put quotes around anything with spaces");
    gw_token_spell(text, first, name);
    if (name->failed) return refuse_input(maker, GW_ERROR_MEMORY, "out of memory");
    if (sign.kind == GW_TOKEN_ASSIGN && pass == READING_VALUES) {
        gw_parse(maker->scratch, text, NULL);
        return !gw_error(maker->scratch) ||
               refuse_input(maker, gw_error_status(maker->scratch), gw_error(maker->scratch));
    }
    if (sign.kind == GW_TOKEN_ASSIGN)
        return pass != MAKING_NODES || copy_given_value(maker, name->bytes, input);
    input_form form = {0};
    if (!read_input_form(maker, text + sign.end, pass != READING_VALUES, &form))
        return refuse_input(maker, GW_ERROR_FORMAT,
                            "expected a shape such as 3, 3x2 or mxn, and then perhaps :pos, :prob, "
                            "or for a square :sym or :spd");
    if (pass != MAKING_NODES) return true;
    *input = (gw_formula_input){gw_tensor(maker->graph, name->bytes, form.shape, NULL),
                                .domain = form.domain};
    fill_plausibly(input->node);
    return true;
}

bool gw_make_inputs(gw_graph *graph, gw_reading *reading) {
    gw_graph_options options = gw_graph_options_of(graph);
    input_maker maker = {graph, gw_graph_new_with(&options), reading, .typed = ""};
    if (!maker.scratch) refuse_input(&maker, GW_ERROR_MEMORY, "out of memory");
    gw_text name = {.allocator = &options.allocator};
    for (input_pass pass = 0; pass < INPUT_PASSES; pass++) {
        for (size_t k = 0; k < reading->options.n_inputs && !gw_error(graph); k++) {
            const char *typed = reading->options.inputs ? reading->options.inputs[k] : NULL;
            maker.typed = typed ? typed : "";
            gw_plain_formula plain = {.text.allocator = &options.allocator};
            const char *text = gw_make_plain(&plain, maker.typed);
            gw_formula_input unwanted;
            if (!text)
                refuse_input(&maker, GW_ERROR_MEMORY, "out of memory");
            else if (text[gw_utf8_valid_length(text, strlen(text))])
                refuse_input(&maker, GW_ERROR_FORMAT, "the text is not UTF-8");
            else
                take_input(&maker, text, pass, &name,
                           reading->inputs ? &reading->inputs[k] : &unwanted);
            gw_plain_free(&plain);
        }
    }
    gw_text_free(&name);
    gw_graph_free(maker.scratch);
    return !gw_error(graph);
}

/* The nodes of one name, kept at the index of the newest. */
typedef struct {
    gw_node first;
    size_t renamed;
    bool is_read; /* the node of this index itself */
} namesakes;

static bool is_variable(gw_node node) { return gw_inspect(node).kind == GW_NODE_VARIABLE; }

/* An input that nothing reads before it is named again is a mistake. */
bool gw_number_namesakes(gw_graph *graph, const gw_reading *reading, size_t first_node) {
    const gw_allocator allocator = gw_graph_options_of(graph).allocator;
    const size_t count = gw_node_count(graph);
    namesakes *families = gw_allocate_zeros(&allocator, count, sizeof *families);
    gw_text numbered = {.allocator = &allocator, .failed = !families};
    for (size_t i = first_node; families && i < count; i++)
        for (size_t k = gw_inspect(gw_node_at(graph, i)).operands; k-- > 0;)
            families[gw_operand(gw_node_at(graph, i), k).index].is_read = true;
    for (size_t i = first_node; !numbered.failed && i < count && !gw_error(graph); i++) {
        const gw_node node = gw_node_at(graph, i);
        const char *name = gw_name_of(node);
        if (!name) continue;
        const gw_node newest = gw_find(graph, name);
        namesakes *family = &families[newest.index];
        if (!family->first.graph) family->first = node;
        const bool of_input = is_variable(family->first);
        if (gw_same(node, of_input ? family->first : newest)) continue;
        if (of_input && !families[family->first.index].is_read)
            gw_fail(graph, GW_ERROR_ARGUMENT, "%s is given %s", name,
                    is_variable(node) ? "twice" : "a value, but the formula defines it");
        numbered.length = 0;
        gw_text_printf(&numbered, "%s#%zu", name, ++family->renamed);
        if (!numbered.failed) gw_name(node, numbered.bytes);
    }
    if (numbered.failed) gw_fail(graph, GW_ERROR_MEMORY, "parse: out of memory");
    if (gw_error(graph) && reading->options.error_offset) *reading->options.error_offset = SIZE_MAX;
    gw_text_free(&numbered);
    gw_release(&allocator, families);
    return !gw_error(graph);
}
