/* A program as C99: the header, the data and the functions around the steps. */
#include <string.h>

#include "base/atomic_file.h"
#include "base/c_names.h"
#include "base/failure.h"
#include "base/number.h"
#include "compile/c_writer.h"

/* A compiler keeps this many of a scalar program's temporaries in registers or on the stack. */
enum { MOST_LOCAL_TEMPORARIES = 64, LONGEST_C_PREFIX = 63 };

#define C_FIRST_WORDS "/* Written by gradweave "

typedef struct {
    gw_program *program;
    gw_c_file file;
    size_t rows, in_size, out_size, work;
    gw_c_report report;
    gw_text header, source;
} c_export;

static void put_table_entry(gw_text *text, gw_type type, size_t i, double value) {
    const gw_listing_term term = gw_number_term(value, type);
    const size_t bracketed = term.text[0] == '(';
    gw_text_put(text, i % (type == GW_FLOAT ? 6 : 4) ? " " : "\n        ");
    gw_text_append(text, term.text + bracketed, strlen(term.text) - 2 * bracketed);
    gw_text_put(text, ",");
}

static void put_tensor_body(gw_c_writer *w) {
    const gw_plan *plan = w->program->plan;
    const size_t count = plan->tensors.constant_size;
    if (count) gw_text_printf(w->text, "    static const %s constants[%zu] = {", w->real, count);
    for (size_t i = 0; i < count; i++)
        put_table_entry(w->text, plan->kernels->type, i,
                        gw_element(plan->kernels->type, gw_align(plan->tensors.constant_block), i));
    if (count) gw_text_put(w->text, "\n    };\n    (void)constants;\n");
    w->file->constants += count;
    if (gw_c_lay_out(w))
        gw_put_step_loops(w);
    else
        w->text->failed = true;
    gw_release(&plan->allocator, w->homes);
    gw_release(&plan->allocator, w->tops);
}

static void put_scalar_body(gw_c_writer *w) {
    const gw_plan *plan = w->program->plan;
    const size_t temporaries = plan->scalars.n_slots - gw_first_output_slot(plan) - plan->out_size;
    if (temporaries > MOST_LOCAL_TEMPORARIES) {
        w->work = temporaries;
        gw_c_line(w, "%s *t = work;", w->real);
    } else if (temporaries) {
        gw_c_line(w, "%s t[%zu];", w->real, temporaries);
    }
    w->file->constants += plan->scalars.n_numbers;
    gw_put_scalar_code(w->text, plan, "    ");
}

/* Writes the file's next function, and returns the elements of workspace that it needs. */
static size_t put_c_part(gw_c_file *file, gw_program *program, size_t rows) {
    const gw_plan *plan = program->plan;
    const char *real = gw_c_type(plan->kernels->type), *culprit = gw_bind_steps(program, rows);
    if (culprit) {
        file->functions.failed = true;
        gw_failure_set(&file->failure, GW_ERROR_SHAPE,
                       "the batch cannot be shorter than its %zu rows, as its length is fixed by "
                       "%s; ask for that many rows",
                       plan->rows, culprit);
        return 0;
    }
    gw_text body = {.allocator = &plan->allocator};
    gw_c_writer w = {file, &body, program, real, .depth = 1};
    gw_c_line(&w, "(void)memory, (void)state, (void)work, (void)in, (void)out;");
    (plan->has_tensors ? put_tensor_body : put_scalar_body)(&w);
    gw_c_line(&w, "return 0;");
    file->functions.failed |= body.failed;
    const char *each = plan->is_body ? "const *" : "";
    if (!body.failed)
        gw_text_printf(&file->functions,
                       "static int %s_part_%zu(%s_memory *memory, %s *state, %s *restrict work,\n"
                       "        const %s *%sin, %s *%sout) {\n%s%s}\n\n",
                       file->name, ++file->n_parts, file->name, real, real, real, each, real, each,
                       body.bytes,
                       strstr(body.bytes, "goto failed") ? "failed:\n    return -1;\n" : "");
    gw_text_free(&body);
    return w.work;
}

void gw_c_call(gw_c_writer *w, gw_program *program, size_t rows, const char *state, const char *in,
               const char *out) {
    const size_t work = gw_c_scratch(w, put_c_part(w->file, program, rows));
    gw_c_line(w, "if (%s_part_%zu(memory, %s, work + %zu, %s, %s)) goto failed;", w->file->name,
              w->file->n_parts, state, work, in, out);
}

/* Zeros at the end, such as an optimizer's, take no room in the table. */
static void put_c_reset(c_export *e) {
    const gw_plan *plan = e->program->plan;
    const gw_type type = plan->kernels->type;
    gw_text *text = &e->source;
    gw_text_printf(text, "void %s_reset(%s_memory *memory) {\n", e->file.name, e->file.name);
    size_t count = 0, zeros = 0;
    for (const gw_port *port = gw_state_ports(plan); port < gw_state_ports(plan) + plan->n_states;
         port++) {
        for (size_t i = port->offset; i < port->offset + port->size; i++) {
            const double value = gw_element(type, e->program->state, i);
            zeros++;
            if (value == 0 && !signbit(value)) continue;
            if (!count) gw_text_printf(text, "    static const %s first[] = {", gw_c_type(type));
            for (; zeros > 0; zeros--) put_table_entry(text, type, count++, zeros > 1 ? 0 : value);
        }
    }
    if (count)
        gw_text_printf(
            text, "\n    };\n    for (size_t i = 0; i < %zu; i++) memory->state[i] = first[i];\n",
            count);
    if (zeros)
        gw_text_printf(text, "    for (size_t i = %zu; i < %zu; i++) memory->state[i] = 0;\n",
                       count, count + zeros);
    gw_text_put(text, plan->state_size ? "}\n\n" : "    (void)memory;\n}\n\n");
    e->report.flash += count * gw_plan_width(plan);
}

static void put_c_run(c_export *e) {
    const char *name = e->file.name, *real = gw_c_type(e->program->plan->kernels->type);
    gw_text_printf(&e->source, "int %s_run(%s_memory *memory, const %s *in, %s *out) {\n", name,
                   name, real, real);
    gw_text_printf(&e->source,
                   "%s    if (%s_part_%zu(memory, %s, memory->work, in, out) == 0) return 0;\n"
                   "    for (size_t i = 0; i != %zu; i++) out[i] = NAN;\n    return -1;\n}\n",
                   e->in_size && e->out_size ? "    if (in == out) return -1;\n" : "", name,
                   e->file.n_parts, e->program->plan->state_size ? "memory->state" : "NULL",
                   e->out_size);
}

static void put_c_header(c_export *e, const char *declarations) {
    const gw_plan *plan = e->program->plan;
    const char *name = e->file.name, *real = gw_c_type(plan->kernels->type);
    gw_text *text = &e->header;
    gw_text_printf(text,
                   C_FIRST_WORDS GW_VERSION
                   ". It is C99, and needs only libm. */\n"
                   "#ifndef gradweave_%s_h\n#define gradweave_%s_h\n\n"
                   "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
                   "enum { %s_in_size = %zu, %s_out_size = %zu, %s_state_size = %zu };\n\n"
                   "/* All that a run changes. Each thread needs its own. */\n"
                   "typedef struct %s_memory {\n",
                   name, name, name, e->in_size, name, e->out_size, name, plan->state_size, name);
    if (e->file.doubles) gw_text_printf(text, "    double custom[%zu];\n", e->file.doubles);
    if (plan->state_size)
        gw_text_printf(
            text, "    %s state[%zu]; /* in the order of the updates; yours to read and write */\n",
            real, plan->state_size);
    gw_text_printf(
        text,
        "    %s work[%zu];\n} %s_memory;\n\n"
        "/* Gives the state its first values. Call it before the first run. */\n"
        "void %s_reset(%s_memory *memory);\n\n"
        "/* One step. The two arrays lie apart. Returns 0; or, if a branch, an index or a matrix\n"
        " * is wrong, returns -1, makes every output NaN and leaves the state alone. */\n"
        "int %s_run(%s_memory *memory, const %s *in, %s *out);\n\n"
        "%s#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
        real, e->work, name, name, name, name, name, real, real, declarations ? declarations : "");
}

/* Fills in the two texts, which the caller frees. The source begins with a copy of the header, so
 * that it also serves alone. */
static gw_status compose_c(c_export *e, const char *caller, const gw_c_options *options) {
    const gw_plan *plan = e->program->plan;
    const size_t width = gw_plan_width(plan);
    e->header = e->source = e->file.functions = (gw_text){.allocator = &plan->allocator};
    e->file.name = options->name;
    for (size_t i = 0; i < plan->n_inputs + plan->n_outputs; i++)
        *(i < plan->n_inputs ? &e->in_size : &e->out_size) += gw_port_size(plan, i, e->rows);
    gw_join_graph(e->program, false);
    e->work = gw_larger(put_c_part(&e->file, e->program, e->rows), 1);
    e->report = (gw_c_report){
        e->file.constants * width,
        gw_round_up((plan->state_size + e->work) * width + e->file.doubles * sizeof(double),
                    e->file.doubles ? sizeof(double) : 1),
        (e->in_size + e->out_size) * width};
    put_c_header(e, options->declarations);
    e->source.failed = e->header.failed || e->file.functions.failed;
    if (!e->source.failed) {
        gw_text_printf(&e->source, "%s\n#include <math.h>\n#include <stddef.h>\n\n",
                       e->header.bytes);
        gw_put_c_helpers(&e->source, plan->kernels->type, &e->file.functions);
        gw_text_put(&e->source, e->file.functions.bytes);
        put_c_reset(e);
        put_c_run(e);
        if (options->definitions) gw_text_put(&e->source, options->definitions);
    }
    gw_text_free(&e->file.functions);
    gw_release(&plan->allocator, (void *)e->file.customs);
    if (!e->source.failed) return GW_OK;
    gw_failure_set(&e->file.failure, GW_ERROR_MEMORY, "out of memory");
    return gw_program_fail(e->program, e->file.failure.status, "%s: %s", caller,
                           e->file.failure.message);
}

static void put_plain_function(c_export *e) {
    const char *name = e->file.name, *real = gw_c_type(e->program->plan->kernels->type);
    const bool is_small = e->work == 1 && !e->program->plan->state_size && !e->file.doubles;
    const char *storage = is_small ? "" : "static ";
    gw_text *text = &e->source;
    gw_text_printf(text, "\n/* The same, where in and out may be one array.%s */\n",
                   is_small ? "" : " Call it from one thread at a time.");
    for (int definition = 0; definition < 2; definition++)
        gw_text_printf(text, "void %s(const %s *in, %s *out)%s\n", name, real, real,
                       definition ? " {" : ";");
    gw_text_printf(text, "    %s%s_memory memory;\n", storage, name);
    if (e->program->plan->state_size)
        gw_text_printf(text, "    static int i;\n    if (!i) %s_reset(&memory);\n    i = 1;\n",
                       name);
    if (e->in_size && e->out_size)
        gw_text_printf(text,
                       "    %s%s given[%zu];\n    if (in == out) {\n"
                       "        for (size_t k = 0; k < %zu; k++) given[k] = in[k];\n"
                       "        in = given;\n    }\n",
                       e->program->plan->has_tensors ? "static " : "", real, e->in_size,
                       e->in_size);
    gw_text_printf(text, "    %s_run(&memory, in, out);\n}\n", name);
}

gw_status gw_program_write_c(gw_program *program, const char *name, FILE *stream) {
    if (!program) return GW_ERROR_HANDLE;
    if (!gw_is_c_name(name) || strlen(name) > LONGEST_C_PREFIX)
        return gw_program_fail(
            program, GW_ERROR_ARGUMENT,
            "program_write_c: '%s' cannot name the function: use up to %d letters, digits and _, "
            "and no word that C or the source itself uses",
            name ? name : "", LONGEST_C_PREFIX);
    c_export e = {program, .rows = program->plan->rows};
    gw_status status = compose_c(&e, "program_write_c", &(gw_c_options){.name = name});
    if (status == GW_OK) {
        put_plain_function(&e);
        status = gw_deliver_text("program_write_c", program, &e.source, stream);
    }
    gw_text_free(&e.header);
    gw_text_free(&e.source);
    return status;
}

/* The caller did not name the header, so one that we did not write is spared. */
static bool is_foreign_header(const char *path) {
    char start[sizeof C_FIRST_WORDS] = "";
    FILE *file = gw_open_to_read(path);
    if (!file) return false;
    const size_t size = fread(start, 1, sizeof start - 1, file);
    (void)fclose(file);
    return size > 0 && strcmp(start, C_FIRST_WORDS) != 0;
}

/* Neither file is replaced unless both can be opened. */
static gw_status save_c_files(const c_export *e, const char *path, gw_failure *failure) {
    const size_t length = strlen(path);
    const bool has_header = length > 2 && strcmp(path + length - 2, ".c") == 0;
    char header_path[GW_PATH_BYTES];
    gw_format(header_path, sizeof header_path, "%.*sh", (int)length - 1, path);
    if (has_header && is_foreign_header(header_path))
        return gw_failure_set(failure, GW_ERROR_ARGUMENT,
                              "%s is not a header that gradweave wrote, and will not be "
                              "overwritten; choose another name, or remove it",
                              header_path);
    gw_atomic_file source, header;
    if (gw_atomic_open(&source, path, failure) != GW_OK) return failure->status;
    if (has_header && gw_atomic_open(&header, header_path, failure) != GW_OK) {
        gw_atomic_abandon(&source);
        return failure->status;
    }
    (void)fputs(e->source.bytes, source.stream);
    if (has_header) (void)fputs(e->header.bytes, header.stream);
    if (gw_atomic_commit(&source, failure) != GW_OK) {
        if (has_header) gw_atomic_abandon(&header);
        return failure->status;
    }
    return has_header ? gw_atomic_commit(&header, failure) : GW_OK;
}

gw_status gw_program_export(gw_program *program, const char *path, const gw_c_options *options,
                            gw_c_report *report) {
    if (!program) return GW_ERROR_HANDLE;
    if (!path)
        return gw_program_fail(program, GW_ERROR_ARGUMENT, "program_export: the path is NULL");
    gw_c_options chosen = options ? *options : (gw_c_options){0};
    const size_t rows = program->plan->rows;
    if (chosen.rows > gw_larger(rows, 1))
        return gw_program_fail(
            program, GW_ERROR_ARGUMENT,
            "program_export: %zu rows are more than the %zu that the program takes", chosen.rows,
            gw_larger(rows, 1));
    char prefix[LONGEST_C_PREFIX + 1];
    gw_failure failure = {0};
    gw_status status = gw_c_prefix(chosen.name, path, prefix, sizeof prefix, &failure);
    chosen.name = prefix;
    c_export e = {program, .rows = rows ? gw_larger(chosen.rows, 1) : 0};
    if (status == GW_OK) status = compose_c(&e, "program_export", &chosen);
    if (status == GW_OK) status = save_c_files(&e, path, &failure);
    if (status == GW_OK && report) *report = e.report;
    gw_text_free(&e.header);
    gw_text_free(&e.source);
    return failure.status ? gw_program_fail(program, status, "program_export: %s", failure.message)
                          : status;
}
