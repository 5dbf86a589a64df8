/* A loop in C source. Its body is a function, which gets a pointer to each port. */
#include "compile/c_writer.h"

/* The carries lie end to end from work[state] on. */
static void put_carry_moves(gw_c_writer *w, const gw_program *body, size_t state, bool back) {
    const gw_plan *plan = body->plan;
    for (size_t k = 0; k < plan->n_states; k++) {
        const gw_c_term own = gw_c_format("work[%zu + k]", state),
                        operand = gw_c_element(w, back ? w->step->n_sources + k : k, "k");
        gw_c_line(w, "for (size_t k = 0; k < %zu; k++) %s = %s;",
                  gw_size_of_operand(w->program, w->step, k), (back ? operand : own).text,
                  (back ? own : operand).text);
        state += gw_port_size(plan, plan->n_inputs + plan->n_outputs + k, body->binding.rows);
    }
}

static const char *put_port_pointers(gw_c_writer *w, size_t first, size_t n, bool are_inputs) {
    const char *name = are_inputs ? "from" : "to";
    if (n == 0) return "NULL";
    gw_c_line(w, "%s%s *%s[%zu];", are_inputs ? "const " : "", w->real, name, n);
    for (size_t p = 0; p < n; p++) {
        const gw_scan_port port = gw_port_of_scan(w->program, w->step, first + p);
        const gw_c_term element = gw_c_element(
            w, port.operand, port.stride ? gw_c_format("%zu * turn", port.stride).text : "");
        /* A row count has no address. */
        if (element.text[0] == '(')
            gw_c_line(w, "%s[%zu] = &(%s){%s};", name, p, w->real, element.text);
        else
            gw_c_line(w, "%s[%zu] = &%s;", name, p, element.text);
    }
    return name;
}

void gw_put_scan(gw_c_writer *w) {
    const gw_step *step = w->step;
    const gw_scan_plan *scan = &w->program->plan->scans[step->operation.begin];
    gw_program *body = w->program->bodies[step->operation.begin];
    const gw_plan *plan = body->plan;
    const size_t n_ports = plan->n_inputs + plan->n_outputs, depth = w->depth;
    size_t carried = 0;
    for (size_t k = 0; k < plan->n_states; k++)
        carried += gw_port_size(plan, n_ports + k, body->binding.rows);
    const size_t state = gw_c_scratch(w, carried);
    put_carry_moves(w, body, state, false);
    gw_c_line(w, "size_t turns = 0, taken = 0;");
    gw_c_line(w, "while (turns < %zu && (%s)turns < %s) turns++;", scan->turns, w->real,
              gw_c_element(w, step->n_sources - 1, "").text);
    gw_c_line(w, "while (taken < turns) {");
    gw_c_line(w, "const size_t turn = %s;", scan->reverse ? "turns - ++taken" : "taken++");
    gw_c_line(w, "(void)turn;");
    const char *from = put_port_pointers(w, 0, plan->n_inputs, true),
               *to = put_port_pointers(w, plan->n_inputs, plan->n_outputs, false);
    gw_c_call(w, body, body->binding.rows, carried ? gw_c_format("work + %zu", state).text : "NULL",
              from, to);
    if (scan->ends_early) gw_c_line(w, "if (*to[%zu] != 0) break;", plan->n_outputs - 1);
    gw_c_close(w, depth);
    for (size_t p = plan->n_inputs; p < n_ports - scan->ends_early; p++) {
        const gw_scan_port port = gw_port_of_scan(w->program, step, p);
        gw_c_line(w, "for (size_t k = %zu * taken; k < %zu; k++) %s = 0;", port.stride,
                  port.stride * scan->turns, gw_c_element(w, port.operand, "k").text);
    }
    put_carry_moves(w, body, state, true);
    gw_c_line(w, "%s = (%s)taken;", gw_c_element(w, gw_operand_count(step) - 1, "").text, w->real);
}
