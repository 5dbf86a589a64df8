/* Writes a formula's statements from the patterns of their ops, on a stack of its own. */
#include "formula/print.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "formula/lexer.h"
#include "formula/simplify.h"
#include "graph/handles.h"

typedef struct {
    gw_node node;
    const char *at;   /* the rest of its pattern */
    const char *loop; /* where the part for each operand begins */
    size_t k;         /* the loop's next operand */
    bool parenthesised;
} formula_frame;

typedef struct {
    gw_formula_plan plan;
    gw_text text;
    gw_type type;
    bool latex;
    bool after_operator; /* a leading minus needs parentheses here */
    size_t joint;        /* where a factor begins that may need parting from the last; or 0 */
    bool joins_name;     /* that last one ends in a name */
    bool writes_result;
    size_t name_end;
    formula_frame *frames;
    size_t height, capacity;
} formula_writer;

static bool text_ends_with(const gw_text *text, size_t end, const char *part) {
    return end >= strlen(part) && memcmp(text->bytes + end - strlen(part), part, strlen(part)) == 0;
}

static const char *sign_between_factors(const formula_writer *writer, size_t at) {
    const gw_text *text = &writer->text;
    const char last = text->bytes[at - 1], next = text->bytes[at];
    if (writer->latex) return writer->joins_name && next != '\\' ? " \\, " : " ";
    const bool is_exponent =
        last >= '0' && last <= '9' && (next | 0x20) == 'e' && text->bytes[at + 1] != 'x';
    const bool after_word = writer->joins_name || last == 'I' || last == 'f' || last == 'n' ||
                            text_ends_with(text, at, "π");
    return (after_word && next != '(') || is_exponent || last == ']' || next == '_' ? " " : "";
}

/* Parts two factors once the second has begun: 2x, o(1 - o) and Wᵀδ, but A x. */
static void part_factors(formula_writer *writer) {
    gw_text *text = &writer->text;
    const size_t at = writer->joint;
    if (!at || text->length <= at || text->failed) return;
    writer->joint = 0;
    const char *sign = sign_between_factors(writer, at);
    const size_t length = strlen(sign);
    gw_text_put(text, sign);
    if (text->failed) return;
    memmove(text->bytes + at + length, text->bytes + at, text->length - at - length);
    memcpy(text->bytes + at, sign, length);
    if (writer->name_end > at) writer->name_end += length;
}

/* Two transposes cancel. */
static void put_transpose(formula_writer *writer) {
    gw_text *text = &writer->text;
    const char *sign = writer->latex ? "^{\\top}" : "ᵀ";
    if (text->failed || !text_ends_with(text, text->length, sign))
        gw_text_put(text, sign);
    else
        text->bytes[text->length -= strlen(sign)] = '\0';
}

static void put_parenthesis(formula_writer *writer, char which) {
    if (writer->latex) gw_text_put(&writer->text, which == '(' ? "\\left" : "\\right");
    gw_text_append(&writer->text, &which, 1);
    writer->after_operator = false;
}

static bool has_minus(double value) { return signbit(value) && !isnan(value); }

static void put_number(formula_writer *writer, double value, gw_cohesion least) {
    const bool wrap = has_minus(value) && (writer->after_operator || least > GW_HOLDS_AS_SIGN);
    if (wrap) put_parenthesis(writer, '(');
    const bool has_pi = writer->plan.options.pretty && !gw_find(writer->plan.root.graph, "π").graph;
    if (has_pi && (value == M_PI || value == 2 * M_PI))
        gw_text_printf(&writer->text,
                       value == M_PI              ? "%s"
                       : least > GW_HOLDS_AS_SIGN ? "(2%s)"
                                                  : "2%s",
                       writer->latex ? "\\pi" : "π");
    else
        gw_write_formula_number(&writer->text, value, writer->type, writer->latex);
    if (wrap) put_parenthesis(writer, ')');
}

static void push_frame(formula_writer *writer, gw_node node, const char *pattern, bool wrap) {
    if (!GW_RESERVE(&writer->plan.allocator, writer->frames, writer->capacity,
                    writer->height + 1)) {
        writer->text.failed = true;
        return;
    }
    if (wrap) put_parenthesis(writer, '(');
    writer->frames[writer->height++] =
        (formula_frame){.node = node, .at = pattern, .parenthesised = wrap};
}

static bool follows_factor(const formula_writer *writer) {
    return writer->joint && writer->joint == writer->text.length;
}

/* After an operator a minus would be misread, and after a factor a number or a list. */
static bool needs_parting(const formula_writer *writer, const char *pattern) {
    if (*pattern == '-') return writer->after_operator;
    return follows_factor(writer) && (*pattern == '[' || strncmp(pattern, "$c", 2) == 0 ||
                                      strncmp(pattern, "½", strlen("½")) == 0);
}

/* Bars do not nest. */
static bool is_inside_norm(const formula_writer *writer) {
    for (size_t i = 0; i < writer->height; i++)
        if (gw_op_of(writer->frames[i].node) == GW_OP_NORM) return true;
    return false;
}

/* I and 𝟏𝟏ᵀ are read with the size of what they are added to or multiplied by, or of the result. */
static bool gets_its_size(const formula_writer *writer, gw_node node) {
    for (size_t i = writer->height; i-- > 0; node = writer->frames[i].node) {
        const gw_node user = writer->frames[i].node;
        const gw_node_info info = gw_inspect(user);
        const gw_node other =
            gw_operand(user, info.operands == 2 && gw_same(gw_operand(user, 0), node));
        const bool adds = info.id == GW_OP_ADD || info.id == GW_OP_SUB;
        const bool scales =
            info.id == GW_OP_SCALE || info.id == GW_OP_NEG || info.id == GW_OP_COPY ||
            ((info.id == GW_OP_MUL || info.id == GW_OP_DIV) && gw_rank_of(other) == 0);
        if (!adds && !scales && info.id != GW_OP_MATMUL) return false;
        if (!scales && gw_rank_of(other) >= 1U + adds &&
            gw_term_of(&writer->plan, other)->has_tensor_name)
            return true;
    }
    return writer->writes_result;
}

/* Writes a leaf's values, or begins an op's pattern. */
static void begin_definition(formula_writer *writer, const gw_term *term, gw_cohesion least) {
    const bool after_factor =
        follows_factor(writer) &&
        !(gw_size(term->node) == 1 && !term->expanded && gw_value_at(term->node, 0) == M_PI);
    if (!term->expanded) {
        if (after_factor) put_parenthesis(writer, '(');
        if (gw_shape_of(term->node).rank == 0)
            put_number(writer, gw_value(term->node), after_factor ? GW_HOLDS_LOOSELY : least);
        else
            gw_write_formula_values(&writer->text, term->node, writer->latex);
        if (after_factor) put_parenthesis(writer, ')');
        return;
    }
    const gw_node_info info = gw_inspect(term->node);
    gw_formula_options options = writer->plan.options;
    options.pretty &= info.id != GW_OP_NORM || !is_inside_norm(writer);
    gw_notation form = gw_notation_of(term->node, &info, options);
    if ((strcmp(form.pattern, "I") == 0 || strcmp(form.pattern, "𝟏𝟏ᵀ") == 0) &&
        !gets_its_size(writer, term->node))
        form = gw_notation_of(term->node, &info, (gw_formula_options){.latex = options.latex});
    push_frame(writer, term->node, form.pattern,
               form.cohesion < least || needs_parting(writer, form.pattern));
}

static void begin_use(formula_writer *writer, gw_node node, gw_cohesion least) {
    const gw_term *term = gw_term_of(&writer->plan, node);
    if (!term->named) {
        begin_definition(writer, term, least);
        return;
    }
    /* Before a bracket, the name of a function would call it. */
    const char *name = writer->plan.spellings.bytes + term->name;
    const bool wrap =
        writer->plan.options.pretty && least >= GW_HOLDS_AS_SIGN && gw_is_function_name(name);
    gw_text_put(&writer->text, wrap ? "(" : "");
    gw_text_put(&writer->text, name);
    gw_text_put(&writer->text, wrap ? ")" : "");
    writer->name_end = writer->text.length;
    /* The patterns take every vector as a column. */
    if (gw_op_of(node) == GW_OP_TRANSPOSE && gw_rank_of(node) == 1) put_transpose(writer);
}

static void begin_row(formula_writer *writer, gw_node node) {
    const char *pattern = gw_term_of(&writer->plan, node)->named ? "$uᵀ" : gw_row_pattern_of(node);
    push_frame(writer, node, pattern, needs_parting(writer, pattern));
}

static void put_superscript(gw_text *text, double exponent) {
    static const char *const digits[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    if (exponent >= 10) gw_text_put(text, digits[(size_t)exponent / 10]);
    gw_text_put(text, digits[(size_t)exponent % 10]);
}

static void put_op_setting(formula_writer *writer, const formula_frame *frame, char code) {
    gw_text *text = &writer->text;
    const gw_node_info info = gw_inspect(frame->node);
    gw_shape shape = gw_shape_of(frame->node);
    const size_t length = shape.dims[info.axis];
    const bool pad = code == 'b' && info.id == GW_OP_PAD;
    const size_t begin = pad ? gw_operand_begin(frame->node, frame->k - 1) : info.begin;
    switch (code) {
    case 'c': put_number(writer, info.constant, GW_HOLDS_LOOSELY); break;
    case 'm': put_number(writer, -info.constant, GW_HOLDS_LOOSELY); break;
    case 'p': put_superscript(text, info.constant); break;
    case 'f': gw_write_formula_function(text, info.op, writer->latex); break;
    case 's': gw_write_formula_shape(text, shape); break;
    case 'o':
        for (size_t axis = 0; axis < shape.rank; axis++) shape.dims[axis] = info.order[axis];
        gw_write_formula_shape(text, shape);
        break;
    case 'a': gw_text_printf(text, "%zu", info.axis); break;
    case 'b': gw_text_printf(text, "%zu", begin); break;
    case 'e': gw_text_printf(text, "%zu", begin + (length - 1) * info.step + 1); break;
    case 't': gw_text_printf(text, "%zu", info.step); break;
    case 'i':
        for (size_t axis = 0; axis < info.axis; axis++) gw_text_put(text, ":, ");
        break;
    default: gw_text_printf(text, "%zu", length);
    }
}

static void follow_pattern_code(formula_writer *writer, formula_frame *frame) {
    const char code = frame->at[1];
    frame->at += 2;
    if (code == '<') {
        frame->loop = frame->at;
    } else if (code == '|') {
        if (frame->k == gw_inspect(frame->node).operands) frame->at = strstr(frame->at, "$>") + 2;
    } else if (code == '>') {
        frame->at = frame->loop;
    } else if (code == 'k' || (code >= '0' && code <= '2')) {
        const size_t k = code == 'k' ? frame->k++ : (size_t)(code - '0');
        const gw_cohesion least = (gw_cohesion)(*frame->at++ - '0');
        begin_use(writer, gw_operand(frame->node, k), least);
    } else if (code == 'g') {
        begin_use(writer, gw_operand(gw_operand(frame->node, 0), 0),
                  (gw_cohesion)(*frame->at++ - '0'));
    } else if (code == 'r') {
        begin_row(writer, gw_operand(frame->node, (size_t)(*frame->at++ - '0')));
    } else if (code == 'u') {
        begin_use(writer, frame->node, GW_HOLDS_AS_ATOM);
    } else if (code == 'j') {
        writer->joint = writer->text.length;
        writer->joins_name = writer->name_end == writer->joint;
        writer->after_operator = true;
    } else {
        put_op_setting(writer, frame, code);
    }
}

/* Up to the next code or parenthesis. */
static void put_pattern_text(formula_writer *writer, formula_frame *frame) {
    if (strncmp(frame->at, "ᵀ", strlen("ᵀ")) == 0) {
        frame->at += strlen("ᵀ");
        put_transpose(writer);
        return;
    }
    const bool is_ones = strncmp(frame->at, "𝟏", strlen("𝟏")) == 0;
    if (is_ones || strncmp(frame->at, "½", strlen("½")) == 0) {
        const char *sign = is_ones ? "𝟏" : "½";
        frame->at += strlen(sign);
        gw_text_put(&writer->text, !writer->latex ? sign
                                   : is_ones      ? "\\mathbf{1}"
                                                  : "\\tfrac{1}{2}");
        return;
    }
    const size_t length = strcspn(frame->at, "$()");
    if (length == 0) {
        put_parenthesis(writer, *frame->at++);
        return;
    }
    gw_text_append(&writer->text, frame->at, length);
    const gw_cohesion cohesion = gw_term_of(&writer->plan, frame->node)->cohesion;
    frame->at += length;
    writer->after_operator = cohesion == GW_HOLDS_AS_SUM || cohesion == GW_HOLDS_AS_PRODUCT ||
                             frame->at[-1] == '^' || frame->at[-1] == '-';
}

static void put_definition(formula_writer *writer, const gw_term *term) {
    writer->after_operator = false;
    writer->writes_result = gw_same(term->node, writer->plan.root);
    begin_definition(writer, term, GW_HOLDS_LOOSELY);
    while (writer->height > 0 && !writer->text.failed) {
        formula_frame *frame = &writer->frames[writer->height - 1];
        if (*frame->at == '$') {
            follow_pattern_code(writer, frame);
        } else if (*frame->at) {
            put_pattern_text(writer, frame);
        } else {
            writer->height--;
            if (frame->parenthesised) put_parenthesis(writer, ')');
        }
        part_factors(writer);
    }
}

static void put_statements(formula_writer *writer) {
    const gw_formula_plan *plan = &writer->plan;
    const gw_term *root = gw_term_of(plan, plan->root);
    gw_text *text = &writer->text;
    bool aligned = false;
    for (size_t i = 0; i < plan->walk.count; i++) {
        const gw_term *term = &plan->terms[i];
        if (!term->statement && term != root) continue;
        if (writer->latex && term != root && !aligned) {
            gw_text_put(text, "\\begin{aligned} ");
            aligned = true;
        }
        if (term->named) gw_text_put(text, plan->spellings.bytes + term->name);
        if (term->statement) gw_text_put(text, aligned ? " &= " : " = ");
        if (aligned && !term->statement) gw_text_put(text, "& ");
        if (term->statement || !term->named) put_definition(writer, term);
        if (term != root) gw_text_put(text, aligned ? " \\\\ " : "; ");
    }
    if (aligned) gw_text_put(text, " \\end{aligned}");
}

void gw_write_formula(gw_text *text, gw_node node, gw_formula_options options, gw_repeats repeats) {
    if (!gw_is_live(node)) return;
    const gw_graph_options own = gw_graph_options_of(node.graph);
    options.definitions |= options.values;
    formula_writer writer = {
        .plan = {own.allocator, options, node, .repeats = repeats}, *text, own.type, options.latex};
    /* Such a copy is there only so that a derivative can have a name of its own. */
    if (gw_op_of(node) == GW_OP_COPY && !gw_name_of(node) &&
        !(options.pretty && gw_name_of(gw_operand(node, 0))))
        writer.plan.root = gw_operand(node, 0);
    if (gw_formula_plan_make(&writer.plan))
        put_statements(&writer);
    else
        writer.text.failed = true;
    gw_release(&own.allocator, writer.frames);
    gw_formula_plan_free(&writer.plan);
    *text = writer.text;
}

static gw_status status_of_text(gw_graph *graph, const gw_text *text) {
    return !text->failed || gw_out_of_memory(graph) ? GW_OK : GW_ERROR_MEMORY;
}

/* With an x, it is the derivative that is written. */
static gw_status write_formula(gw_text *text, gw_node node, const gw_node *x,
                               const gw_formula_options *options) {
    gw_graph *graph = node.graph;
    if (!gw_check_node("formula", node) || (x && !gw_check_nodes("formula", 1, x, &graph)))
        return GW_ERROR_HANDLE;
    gw_formula_options chosen = options ? *options : (gw_formula_options){0};
    if (x) chosen = (gw_formula_options){.latex = chosen.latex, .pretty = true};
    text->allocator = gw_allocator_of(graph);
    if (!chosen.pretty || chosen.as_typed || chosen.definitions || chosen.values) {
        gw_write_formula(text, node, chosen, chosen.pretty ? GW_SHORT_REPEATS : GW_NO_REPEATS);
        return status_of_text(graph, text);
    }
    const gw_position start = gw_mark(graph);
    const gw_node simpler =
        x ? gw_simplified_derivative(node, *x) : gw_simplified(node, (gw_node){0});
    gw_write_formula(text, gw_same(simpler, node) && !x ? node : gw_copy(simpler), chosen,
                     GW_SHORT_REPEATS);
    gw_rewind(start);
    return gw_error(graph) ? gw_error_status(graph) : status_of_text(graph, text);
}

size_t gw_formula_to_string(gw_node node, char *buffer, size_t size,
                            const gw_formula_options *options) {
    gw_text text = {0};
    const size_t length = write_formula(&text, node, NULL, options) == GW_OK ? text.length : 0;
    if (buffer && size) {
        const size_t kept = gw_utf8_valid_length(text.bytes, gw_smaller(length, size - 1));
        if (text.bytes) memcpy(buffer, text.bytes, kept);
        buffer[kept] = '\0';
    }
    gw_text_free(&text);
    return length;
}

gw_status gw_send_formula(gw_graph *graph, gw_text *text, gw_status status, FILE *stream) {
    if (status == GW_OK) status = status_of_text(graph, text);
    if (status == GW_OK && !stream) {
        status = GW_ERROR_ARGUMENT;
        gw_fail(graph, status, "formula: the stream is NULL");
    } else if (status == GW_OK && text->bytes && fputs(text->bytes, stream) == EOF) {
        status = GW_ERROR_SYSTEM;
        gw_fail(graph, status, "formula: cannot write: %s", strerror(errno));
    }
    gw_text_free(text);
    return status;
}

gw_status gw_formula_to_stream(gw_node node, FILE *stream, const gw_formula_options *options) {
    gw_text text = {0};
    return gw_send_formula(node.graph, &text, write_formula(&text, node, NULL, options), stream);
}

gw_status gw_derivative_to_stream(gw_node y, gw_node x, FILE *stream,
                                  const gw_formula_options *options) {
    gw_text text = {0};
    return gw_send_formula(y.graph, &text, write_formula(&text, y, &x, options), stream);
}
