/* A program as one C99 function: its data here, and the loops of tensor steps in c_loops.c. */
#include <string.h>

#include "base/memory.h"
#include "compile/listing.h"

/* What special.h has, and the calls that need it. */
static const struct {
    const char *text, *unary, *binary;
} c_helpers[] = {{log_gamma_text, "log_gamma", NULL},
                 {polygamma_text, NULL, "polygamma"},
                 {normal_tail_text, "log_normal_cdf", "inverse_mills"}};

static bool mentions(const gw_text *code, const char *word) {
    return word && code->bytes && strstr(code->bytes, word);
}

void gw_put_statements(gw_text *text, const char *code) {
    for (int braces = 0, parentheses = 0; *code; code++) {
        parentheses += (*code == '(') - (*code == ')');
        braces += (*code == '{') - (*code == '}');
        gw_text_append(text, code, 1);
        if (parentheses || !strchr(";{}", *code) || code[1] != ' ') continue;
        code++;
        gw_text_printf(text, "\n%*s", 4 * (braces - (code[1] == '}')), "");
    }
}

/* The guard lets one file include several programs. */
static void put_helpers(gw_text *text, const gw_text *code) {
    for (size_t i = 0; i < GW_LENGTH(c_helpers); i++) {
        const char *unary = c_helpers[i].unary, *binary = c_helpers[i].binary;
        if (!mentions(code, unary) && !mentions(code, binary)) continue;
        gw_text_printf(text, "#ifndef %sf\n", unary ? unary : binary);
        if (unary) gw_text_printf(text, "#define %sf(x) (float)%s(x)\n", unary, unary);
        if (binary) gw_text_printf(text, "#define %sf(x, n) (float)%s(x, n)\n", binary, binary);
        gw_put_statements(text, c_helpers[i].text);
        gw_text_put(text, "\n#endif\n\n");
    }
}

bool gw_is_c_name(const char *name) {
    /* C's keywords, and the names that the source itself uses. */
    static const char taken[] =
        " auto break case char const continue default do double else enum "
        "extern float for goto if inline int long "
        "register restrict return short signed sizeof static struct switch "
        "typedef union unsigned void volatile while "
        "main in out state constants work given band t x y i k i0 i1 i2 i3 i4 i5 i6 i7 sum entry "
        "arrays sizes size_t NAN INFINITY NULL fabs fabsf sqrt sqrtf fma copysign "
        "isnan isinf log_gamma log_gammaf bernoulli_terms hurwitz_sum "
        "bell_curve ";
    const size_t length = name ? strlen(name) : 0;
    if (length == 0 || strspn(name, "0123456789") > 0 ||
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != length)
        return false;
    for (const char *at = taken; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[length] == ' ') return false;
    for (gw_primitive function = GW_DO_EXP; function < GW_PRIMITIVE_COUNT; function++) {
        const size_t stem = strlen(gw_primitives[function].name);
        if (function != GW_DO_SIGMOID && function != GW_DO_SOFTPLUS &&
            strncmp(name, gw_primitives[function].name, stem) == 0 &&
            (length == stem || strcmp(name + stem, "f") == 0))
            return false;
    }
    return true;
}

static void put_array(gw_text *text, gw_type type, const char *qualifier, const char *array,
                      const void *values, size_t count) {
    if (count == 0) return;
    gw_text_printf(text, "    static %s%s %s[%zu]", qualifier, gw_c_type(type), array, count);
    for (size_t i = 0; values && i < count; i++) {
        const gw_listing_term term = gw_number_term(gw_element(type, values, i), type);
        const size_t bracketed = term.text[0] == '(';
        gw_text_put(text, i == 0                           ? " = {\n        "
                          : i % (type == GW_FLOAT ? 6 : 4) ? ", "
                                                           : ",\n        ");
        gw_text_append(text, term.text + bracketed, strlen(term.text) - 2 * bracketed);
    }
    gw_text_printf(text, "%s;\n    (void)%s;\n", values ? "}" : "", array);
}

static void put_body(gw_text *text, gw_program *program, const char *name) {
    const gw_plan *plan = program->plan;
    const gw_type type = plan->kernels->type;
    gw_text_put(text, "    (void)in, (void)out;\n");
    if (plan->in_size && plan->out_size)
        gw_text_printf(text,
                       "    %s%s given[%zu];\n    if (in == out) {\n"
                       "        for (size_t i = 0; i < %zu; i++) given[i] = in[i];\n        in = "
                       "given;\n    }\n",
                       plan->has_tensors ? "static " : "", gw_c_type(type), plan->in_size,
                       plan->in_size);
    put_array(text, type, plan->updates ? "" : "const ", "state", program->state, plan->state_span);
    if (plan->has_tensors) {
        put_array(text, type, "const ", "constants", gw_align(plan->tensors.constant_block),
                  plan->tensors.constant_size);
        put_array(text, type, "", "work", NULL, plan->tensors.buffer_size);
        gw_put_step_loops(text, program, name);
        return;
    }
    const size_t temporaries = plan->scalars.n_slots - gw_first_output_slot(plan) - plan->out_size;
    if (temporaries) gw_text_printf(text, "    %s t[%zu];\n", gw_c_type(type), temporaries);
    gw_text_put(text, "\n");
    gw_put_scalar_code(text, plan, "    ");
}

gw_status gw_program_write_c(gw_program *program, const char *name, FILE *stream) {
    if (!program) return GW_ERROR_HANDLE;
    if (!gw_is_c_name(name))
        return gw_program_fail(
            program, GW_ERROR_ARGUMENT,
            "program_write_c: '%s' cannot name the function: use letters, digits and _, "
            "and no word that C or the source itself uses",
            name ? name : "");
    const gw_plan *plan = program->plan;
    const char *type = gw_c_type(plan->kernels->type);
    gw_join_graph(program, false);
    gw_bind_steps(program, plan->rows);
    gw_text text = {.allocator = &plan->allocator};
    const gw_status status = gw_put_custom_functions(&text, program, name);
    if (status != GW_OK) {
        gw_text_free(&text);
        return status;
    }
    gw_text_printf(&text,
                   "/* Reads %zu numbers from in and writes %zu to out; the two are apart, or one "
                   "array.%s */\n",
                   plan->in_size, plan->out_size,
                   plan->updates || plan->has_tensors
                       ? "\n * It uses static memory, so call it from one thread at a time."
                       : "");
    for (int definition = 0; definition < 2; definition++)
        gw_text_printf(&text, "void %s(const %s *in, %s *out)%s\n", name, type, type,
                       definition ? " {" : ";\n");
    put_body(&text, program, name);
    if (plan->has_tensors ? plan->can_fail : plan->scalars.n_calls > 0)
        gw_text_printf(&text,
                       "    return;\n\nfailed: /* a branch, an index or a matrix is wrong */\n"
                       "    for (size_t i = 0; i != %zu; i++) out[i] = NAN;\n",
                       plan->out_size);
    gw_text_put(&text, "}\n");

    gw_text file = {.allocator = &plan->allocator, .failed = text.failed};
    gw_text_printf(
        &file,
        "/* Written by gradweave %s. Link with -lm. */\n#include <math.h>\n#include <stddef.h>\n\n",
        GW_VERSION);
    put_helpers(&file, &text);
    gw_put_factoring_functions(&file, plan);
    if (!text.failed) gw_text_append(&file, text.bytes, text.length);
    gw_text_free(&text);
    return gw_deliver_text("program_write_c", program, &file, stream);
}
