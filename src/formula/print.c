/* Writes a formula's statements from the patterns of their ops, on a stack of its own. */
#include "formula/print.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"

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
    formula_frame *frames;
    size_t height, capacity;
} formula_writer;

static void put_parenthesis(formula_writer *writer, char which) {
    if (writer->latex) gw_text_put(&writer->text, which == '(' ? "\\left" : "\\right");
    gw_text_append(&writer->text, &which, 1);
    writer->after_operator = false;
}

static bool has_minus(double value) { return signbit(value) && !isnan(value); }

static void put_number(formula_writer *writer, double value, gw_cohesion least) {
    const bool wrap = has_minus(value) && (writer->after_operator || least > GW_HOLDS_AS_SIGN);
    if (wrap) put_parenthesis(writer, '(');
    gw_write_formula_number(&writer->text, value, writer->type, writer->latex);
    if (wrap) put_parenthesis(writer, ')');
}

/* Writes a leaf's values, or begins an op's pattern. */
static void begin_definition(formula_writer *writer, const gw_term *term, gw_cohesion least) {
    if (!term->expanded) {
        if (gw_shape_of(term->node).rank == 0)
            put_number(writer, gw_value(term->node), least);
        else
            gw_write_formula_values(&writer->text, term->node, writer->latex);
        return;
    }
    const gw_node_info info = gw_inspect(term->node);
    const gw_notation form = gw_notation_of(term->node, &info, writer->latex);
    const bool wrap = form.cohesion < least || (writer->after_operator && *form.pattern == '-');
    if (!GW_RESERVE(&writer->plan.allocator, writer->frames, writer->capacity,
                    writer->height + 1)) {
        writer->text.failed = true;
        return;
    }
    if (wrap) put_parenthesis(writer, '(');
    writer->frames[writer->height++] =
        (formula_frame){.node = term->node, .at = form.pattern, .parenthesised = wrap};
}

static void begin_use(formula_writer *writer, gw_node node, gw_cohesion least) {
    const gw_term *term = gw_term_of(&writer->plan, node);
    if (term->named)
        gw_text_put(&writer->text, writer->plan.spellings.bytes + term->name);
    else
        begin_definition(writer, term, least);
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
    } else {
        put_op_setting(writer, frame, code);
    }
}

/* Up to the next code or parenthesis. */
static void put_pattern_text(formula_writer *writer, formula_frame *frame) {
    const size_t length = strcspn(frame->at, "$()");
    if (length == 0) {
        put_parenthesis(writer, *frame->at++);
        return;
    }
    gw_text_append(&writer->text, frame->at, length);
    const gw_cohesion cohesion = gw_term_of(&writer->plan, frame->node)->cohesion;
    frame->at += length;
    writer->after_operator =
        cohesion == GW_HOLDS_AS_SUM || cohesion == GW_HOLDS_AS_PRODUCT || frame->at[-1] == '^';
}

static void put_definition(formula_writer *writer, const gw_term *term) {
    writer->after_operator = false;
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

/* Leaves the formula in writer->text, for the caller to free. */
static gw_status write_formula(formula_writer *writer, gw_node node,
                               const gw_formula_options *options) {
    const gw_status status = gw_validate(node, "formula");
    if (status != GW_OK) return status;
    gw_formula_plan *plan = &writer->plan;
    plan->allocator = gw_graph_options_of(node.graph).allocator;
    /* Such a copy is there only so that a derivative can have a name of its own. */
    plan->root =
        gw_inspect(node).id == GW_OP_COPY && !gw_name_of(node) ? gw_operand(node, 0) : node;
    if (options) plan->options = *options;
    plan->options.definitions |= plan->options.values;
    writer->text.allocator = &plan->allocator;
    writer->type = gw_graph_options_of(node.graph).type;
    writer->latex = plan->options.latex;
    const bool planned = gw_formula_plan_make(plan);
    if (planned) put_statements(writer);
    gw_release(&plan->allocator, writer->frames);
    gw_formula_plan_free(plan);
    if (planned && !writer->text.failed) return GW_OK;
    gw_fail(node.graph, GW_ERROR_MEMORY, "formula: out of memory");
    return GW_ERROR_MEMORY;
}

size_t gw_formula_to_string(gw_node node, char *buffer, size_t size,
                            const gw_formula_options *options) {
    formula_writer writer = {0};
    const size_t length = write_formula(&writer, node, options) == GW_OK ? writer.text.length : 0;
    if (buffer && size) {
        const size_t kept = gw_utf8_valid_length(writer.text.bytes, gw_smaller(length, size - 1));
        if (writer.text.bytes) memcpy(buffer, writer.text.bytes, kept);
        buffer[kept] = '\0';
    }
    gw_text_free(&writer.text);
    return length;
}

gw_status gw_formula_to_stream(gw_node node, FILE *stream, const gw_formula_options *options) {
    if (!stream) {
        gw_fail(node.graph, GW_ERROR_ARGUMENT, "formula: the stream is NULL");
        return GW_ERROR_ARGUMENT;
    }
    formula_writer writer = {0};
    gw_status status = write_formula(&writer, node, options);
    if (status == GW_OK && fputs(writer.text.bytes, stream) == EOF) {
        status = GW_ERROR_SYSTEM;
        gw_fail(node.graph, status, "formula: cannot write: %s", strerror(errno));
    }
    gw_text_free(&writer.text);
    return status;
}
