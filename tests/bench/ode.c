/* The gradient through many RK4 steps of Lotka-Volterra, by its four parameters.
 *   ode [STEPS] [vector]            the state is two scalars, or one vector */
#include <gradweave.h>

#include "bench.h"

#define STEP 1e-3

typedef struct {
    gw_node x, y;
} populations;

static populations growth(const gw_node *p, populations at) {
    const gw_node both = gw_mul(at.x, at.y);
    return (populations){gw_sub(gw_mul(p[0], at.x), gw_mul(p[1], both)),
                         gw_sub(gw_mul(p[2], both), gw_mul(p[3], at.y))};
}

static populations moved(populations from, populations by, double time) {
    return (populations){gw_add(from.x, gw_scale(by.x, time)),
                         gw_add(from.y, gw_scale(by.y, time))};
}

static populations rk4_step(const gw_node *p, populations at) {
    const populations k1 = growth(p, at), k2 = growth(p, moved(at, k1, STEP / 2)),
                      k3 = growth(p, moved(at, k2, STEP / 2)), k4 = growth(p, moved(at, k3, STEP));
    return moved(at, moved(moved(moved(k1, k2, 2), k3, 2), k4, 1), STEP / 6);
}

static gw_node final_total(const gw_node *p, size_t steps, bool as_vector) {
    const gw_node one = gw_number(p->graph, 1);
    gw_node last[2];
    if (as_vector) {
        const gw_node state = gw_vector(p->graph, NULL, 2, NULL);
        const populations next = rk4_step(p, (populations){gw_at(state, 0), gw_at(state, 1)});
        gw_scan(steps, 1, &(gw_carry){one, state, gw_stack(2, (gw_node[]){next.x, next.y})}, last,
                NULL);
        return gw_sum(last[0]);
    }
    const populations state = {gw_state_like(one), gw_state_like(one)}, next = rk4_step(p, state);
    gw_scan(steps, 2, (gw_carry[]){{one, state.x, next.x}, {one, state.y, next.y}}, last, NULL);
    return gw_add(last[0], last[1]);
}

static const double parameters[] = {1.5, 1, 1, 3};
static double results[5];

static void run(void *program) {
    bench_require(gw_run(program, parameters, results) == GW_OK, gw_program_error(program));
}

int main(int argc, char **argv) {
    size_t steps = 100000;
    if (argc > 1) bench_sizes(argv[1], 1, &steps);
    const double start = bench_now();
    gw_graph *graph = gw_graph_new();
    gw_node p[4], out[5];
    for (size_t i = 0; i < 4; i++) p[i] = gw_var(graph, NULL, 0);
    out[0] = final_total(p, steps, bench_asked(argv, "vector"));
    gw_derive_all(out[0], 4, p, out + 1);
    gw_program *program = gw_compile(4, p, 5, out);
    bench_require(program != NULL, gw_error(graph));
    bench_figure("ready_milliseconds", 1e3 * (bench_now() - start));
    bench_time(bench_best(run, program));
    bench_figure("megabytes", 1e-6 * bench_peak_bytes());
    bench_check_all(5, results);
    gw_program_free(program);
    gw_graph_free(graph);
}
