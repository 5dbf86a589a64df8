/* Sparse Jacobians and Hessians. sparse_casadi.py has the same problems.
 *   sparse PROBLEM N     with about N equations
 * The time is that of one run. `setup` is the milliseconds from the function to its program. */
#include <gradweave.h>

#include "bench.h"

static const double STEP_SQUARED = 0.01;

static gw_graph *g;

static gw_node unknowns(gw_shape shape) {
    const gw_node u = gw_tensor(g, NULL, shape, NULL);
    for (size_t i = 0, n = gw_size(u); i < n; i++) gw_set_at(u, i, 0.5 * sin((double)i));
    return u;
}

static gw_node line(size_t n) { return unknowns((gw_shape){1, {n}}); }

static gw_node square(size_t n) {
    const size_t side = (size_t)round(sqrt((double)n));
    return unknowns((gw_shape){2, {side, side}});
}

/* Along one axis, with zeros beyond both ends. */
static gw_node differences(gw_node u, int axis) {
    const size_t n = gw_shape_of(u).dims[axis];
    return gw_sub(gw_pad(u, axis, 0, n + 1), gw_pad(u, axis, 1, n + 1));
}

/* −Δu − h²·exp u */
static gw_node bratu(gw_node u) {
    const gw_shape shape = gw_shape_of(u);
    gw_node r = gw_scale(u, 2 * (double)shape.rank);
    for (int axis = 0; axis < (int)shape.rank; axis++) {
        const size_t n = shape.dims[axis];
        const gw_node wide = gw_pad(u, axis, 1, n + 2);
        r = gw_sub(gw_sub(r, gw_slice(wide, axis, 0, n)), gw_slice(wide, axis, 2, n + 2));
    }
    return gw_sub(r, gw_scale(gw_exp(u), STEP_SQUARED));
}

static gw_node bratu_energy(gw_node u) {
    gw_node energy = gw_scale(gw_sum(gw_exp(u)), -STEP_SQUARED);
    for (int axis = 0; axis < (int)gw_shape_of(u).rank; axis++)
        energy = gw_add(energy, gw_scale(gw_sum(gw_square(differences(u, axis))), 0.5));
    return energy;
}

/* A full first row and column, and the diagonal. */
static gw_node arrowhead(gw_node u) {
    const gw_node rest = gw_exp(gw_mul(gw_slice(u, 0, 1, gw_size(u)), gw_shift(gw_at(u, 0), 1)));
    return gw_concat(2, (gw_node[]){gw_expand(gw_sum(gw_square(u)), 0), rest}, 0);
}

static gw_node arrowhead_energy(gw_node u) { return gw_sum(arrowhead(u)); }

/* Cameras have a rotation vector, a shift, a focal length and two terms of distortion. Each point
 * is seen by four of them. */
enum { CAMERA = 9, VIEWS = 4, POINTS_FOR_A_CAMERA = 60 };

static size_t cameras_among(size_t n) { return n / (CAMERA + 3 * POINTS_FOR_A_CAMERA); }

static gw_node scene(size_t n) {
    return line(n / (2 * VIEWS * POINTS_FOR_A_CAMERA) * (CAMERA + 3 * POINTS_FOR_A_CAMERA));
}

static gw_node dot3(const gw_node *a, const gw_node *b) {
    return gw_add(gw_add(gw_mul(a[0], b[0]), gw_mul(a[1], b[1])), gw_mul(a[2], b[2]));
}

/* Rodrigues' rotation, a projection, and radial distortion. */
static gw_node project(const gw_node *c, const gw_node *p) {
    const gw_node angle = gw_sqrt(dot3(c, c)), cosine = gw_cos(angle), sine = gw_sin(angle);
    const gw_node k[] = {gw_div(c[0], angle), gw_div(c[1], angle), gw_div(c[2], angle)};
    const gw_node along = gw_mul(dot3(k, p), gw_shift(gw_neg(cosine), 1));
    gw_node q[3];
    for (size_t i = 0; i < 3; i++) {
        const size_t a = (i + 1) % 3, b = (i + 2) % 3;
        const gw_node across = gw_sub(gw_mul(k[a], p[b]), gw_mul(k[b], p[a]));
        q[i] = gw_add(gw_add(gw_mul(p[i], cosine), gw_mul(across, sine)),
                      gw_add(gw_mul(k[i], along), c[3 + i]));
    }
    const gw_node depth = gw_shift(q[2], 5), x = gw_div(q[0], depth), y = gw_div(q[1], depth),
                  r = gw_add(gw_square(x), gw_square(y));
    const gw_node zoom = gw_mul(c[6], gw_shift(gw_mul(r, gw_add(c[7], gw_mul(r, c[8]))), 1));
    return gw_stack(2, (gw_node[]){gw_mul(zoom, x), gw_mul(zoom, y)});
}

static gw_node bundle(gw_node u) {
    const size_t cameras = cameras_among(gw_size(u)), points = cameras * POINTS_FOR_A_CAMERA;
    const gw_shape views = {1, {VIEWS * points}};
    const gw_node camera = gw_const_tensor(g, NULL, views, NULL),
                  point = gw_const_tensor(g, NULL, views, NULL);
    for (size_t i = 0; i < VIEWS * points; i++) {
        const size_t seen = i / VIEWS;
        gw_set_at(point, i, (double)seen);
        gw_set_at(camera, i, (double)((7 * seen + i % VIEWS) % cameras));
    }
    const gw_node all_cameras =
        gw_reshape(gw_slice(u, 0, 0, CAMERA * cameras), (gw_shape){2, {cameras, CAMERA}});
    const gw_node all_points =
        gw_reshape(gw_slice(u, 0, CAMERA * cameras, gw_size(u)), (gw_shape){2, {points, 3}});
    const gw_node seeing = gw_gather(all_cameras, camera), seen = gw_gather(all_points, point);
    gw_node c[CAMERA], p[3];
    for (size_t i = 0; i < CAMERA; i++) c[i] = gw_at_axis(seeing, 1, i);
    for (size_t i = 0; i < 3; i++) p[i] = gw_at_axis(seen, 1, i);
    return project(c, p);
}

typedef struct {
    const char *name;
    gw_node (*unknowns)(size_t n);
    gw_node (*function)(gw_node u);
} problem;

static const problem problems[] = {
    {"band", line, bratu},          {"band_energy", line, bratu_energy},
    {"grid", square, bratu},        {"grid_energy", square, bratu_energy},
    {"arrowhead", line, arrowhead}, {"arrowhead_energy", line, arrowhead_energy},
    {"bundle", scene, bundle}};

typedef struct {
    gw_program *program;
    double *in, *out;
} program_job;

static void run_program(void *context) {
    const program_job *job = context;
    bench_require(gw_run(job->program, job->in, job->out) == GW_OK, gw_program_error(job->program));
}

static void measure(const problem *chosen, size_t n) {
    const gw_node u = chosen->unknowns(n), y = chosen->function(u);
    const double start = bench_now();
    gw_sparse *matrix = (gw_size(y) == 1 ? gw_sparse_hessian : gw_sparse_jacobian)(y, 1, &u);
    bench_require(matrix != NULL, gw_error(g));
    gw_program *program = gw_compile(1, &u, 1, &matrix->values);
    bench_figure("setup", 1e3 * (bench_now() - start));
    bench_require(program != NULL, gw_error(g));
    program_job job = {program, bench_array(gw_size(u), sizeof(double)),
                       bench_array(matrix->count, sizeof(double))};
    gw_values(u, gw_size(u), job.in);
    bench_time(bench_best(run_program, &job));
    bench_figure("colours", (double)(matrix->forward_colours + matrix->reverse_colours));
    bench_figure("entries", (double)matrix->count);
    bench_figure("megabytes", 1e-6 * bench_peak_bytes());
    bench_check_all(matrix->count, job.out);
}

int main(int argc, char **argv) {
    size_t n;
    bench_require(argc == 3 && bench_sizes(argv[2], 1, &n) && n >= 2000, "usage: sparse PROBLEM N");
    g = gw_graph_new();
    const problem *chosen = problems, *end = problems + sizeof problems / sizeof *problems;
    while (chosen < end && strcmp(chosen->name, argv[1]) != 0) chosen++;
    bench_require(chosen < end, "there is no such problem");
    measure(chosen, n);
    return 0;
}
