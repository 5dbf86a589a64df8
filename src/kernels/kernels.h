/* Loops over arrays, and matrix products. Strides count elements.
 * No result depends on the number of threads. */
#ifndef GW_KERNELS_KERNELS_H
#define GW_KERNELS_KERNELS_H

#include "base/memory.h"
#include "kernels/attention_job.h"
#include "kernels/cpu.h"
#include "kernels/elements.h"
#include "kernels/pool.h"
#include "kernels/primitives.h"
#include "kernels/windows.h"

/* An array as a loop sees it. A stride of 0 repeats it along that axis. */
typedef struct {
    void *data;
    size_t strides[GW_MAX_RANK];
} gw_view;

/* Reduces a slot with ADD, MUL, MAX or MIN. The last two pass NaN on. */
typedef struct {
    gw_primitive primitive;
    uint32_t slot;
} gw_reduction;

enum { GW_PASS_ARRAYS = 11, GW_LONGEST_PASS = 48 };

/* A block, as machine code goes through it. Each array moves by `step` bytes after a vector, and by
 * `skip` more after a row. */
typedef struct {
    _Alignas(GW_ALIGNMENT) char spills[GW_LONGEST_PASS * GW_ALIGNMENT];
    size_t rows, vectors;
    struct {
        void *at;
        size_t step, skip;
    } arrays[GW_PASS_ARRAYS];
} gw_pass_frame;

/* Machine code for several instructions of a loop in a row, which keeps what passes between them in
 * registers. It finds repeated numbers in the slots' own scratch memory. */
typedef struct {
    void(GW_NATIVE_ABI *run)(gw_pass_frame *frame, char *scratch, const void *constants);
    const void *constants;
    size_t n_code, n_arrays;
    uint32_t slots[GW_PASS_ARRAYS];
} gw_loop_pass;

/* The one tensor step. It runs the code at every point of `dims`, whose axis 0 is the innermost.
 * The slots are the inputs, the outputs, then temporaries. An output may be an input's array if
 * the code has finished reading that input. After the outputs' views comes one for each reduction;
 * the axes on which those have stride 0 are the ones reduced. */
typedef struct {
    size_t rank, dims[GW_MAX_RANK];
    size_t n_inputs, n_outputs, n_reductions, n_slots, n_code;
    gw_view *views;
    const gw_instruction *code;
    const gw_reduction *reductions;
    bool continues;             /* the reductions go on from what their arrays hold */
    const gw_loop_pass *passes; /* beside the code, each at its first instruction; or NULL */
} gw_loop;

/* A product's own views, which lie just before those of its loop. */
enum { GW_FACTOR_A, GW_FACTOR_B, GW_ADDEND, GW_SCALE, GW_PRODUCT_VIEWS };

/* A loop whose input 0 is scale · Σₖ a·b + addend. Without code, that is written to view 0.
 * The addend and the scale may have no data, and the addend may be the result's array. */
typedef struct {
    gw_loop loop;
    size_t k, k_strides[2];
    bool subtract; /* the sum from the addend */
    bool swapped;  /* the result is a column, computed as a row with the factors exchanged */
    /* If set, there is one row, and the matrix first gains the outer product of these two. */
    const void *revise_k, *revise_n;
} gw_product;

static inline gw_view *gw_product_views(const gw_product *product) {
    return product->loop.views - GW_PRODUCT_VIEWS;
}

static inline size_t gw_loop_views(const gw_loop *loop) {
    return loop->n_inputs + loop->n_outputs + loop->n_reductions;
}

static inline bool gw_is_reduced(const gw_loop *loop, size_t axis) {
    return loop->n_reductions && loop->views[loop->n_inputs + loop->n_outputs].strides[axis] == 0;
}

static inline size_t gw_loop_points(const gw_loop *loop) {
    size_t points = 1;
    for (size_t axis = 0; axis < loop->rank; axis++) points *= loop->dims[axis];
    return points;
}

/* Where point i of the loop lies in the view's array. */
static inline size_t gw_offset_of_point(const gw_loop *loop, const gw_view *view, size_t i) {
    size_t offset = 0;
    for (size_t axis = 0; i > 0; i /= loop->dims[axis++])
        offset += i % loop->dims[axis] * view->strides[axis];
    return offset;
}

static inline double gw_reduction_identity(gw_primitive reduction) {
    return reduction == GW_DO_ADD   ? 0
           : reduction == GW_DO_MUL ? 1
           : reduction == GW_DO_MAX ? -INFINITY
                                    : INFINITY;
}

/* Bytes of scratch memory, and whether threads would pay. */
typedef struct {
    size_t shared, each;
    bool threads;
} gw_needs;

/* The threads and scratch memory that kernels work with. The zero value has neither. */
typedef struct {
    gw_pool *pool;
    char *block, *shared, *each;
    gw_needs has;
} gw_workers;

/* Work on one (n,n) matrix, from the dense arrays a and b to y; see factoring.h. */
typedef struct {
    const gw_workers *workers;
    size_t n, k; /* k counts the columns of b */
    bool option;
    const void *a, *b;
    void *y;
} gw_matrix_job;

typedef void gw_code(void);

/* Clang's versions differ in how they pass wide vectors to a function that alone asks for their
 * instruction set, and Microsoft's convention has no registers for them. There `vec f(vec)` is
 * `void f(real *)` instead, and works in place. */
#if (defined(__clang__) && defined(__x86_64__)) || GW_CALLS_AS_WIN64
#define GW_VECTORS_BY_ADDRESS 1
#else
#define GW_VECTORS_BY_ADDRESS 0
#endif

typedef struct {
    gw_isa_id isa;
    gw_type type;
    size_t lanes;
    void (*loop)(const gw_loop *loop, const gw_workers *workers);
    void (*product)(const gw_product *product, const gw_workers *workers);
    void (*windows)(const gw_window_job *job, const gw_workers *workers);
    const char *(*factoring[4])(const gw_matrix_job *job); /* cholesky, lu, lu_solve, lu_det */
    void (*attention)(const gw_attention_job *job, const gw_workers *workers);
    void (*uniform)(uint64_t key, size_t n, void *result); /* see uniform_hash.h */
    void (*interpret)(const gw_instruction *code, size_t n_code, void *slots);
    /* For native code to call: `vec f(vec)`, or `real f(real, real)` where libm does it. */
    gw_code *on_vector[GW_PRIMITIVE_COUNT], *on_scalar[GW_PRIMITIVE_COUNT];
} gw_kernels;

/* `isa` must run here. */
const gw_kernels *gw_kernels_for(gw_isa_id isa, gw_type type);

/* The kernels want this done first. It orders and joins the axes, so that inner loops are long and
 * follow memory. A product gets its columns on axis 0, its rows on axis 1, then the stack. Each of
 * its factors must have stride 1 along k or along its other axis, and the addend along a row. */
void gw_arrange_loop(gw_loop *loop);
void gw_arrange_product(gw_product *product);

/* These do not grow when a batch shrinks. */
gw_needs gw_product_needs(const gw_product *product, gw_type type);
gw_needs gw_window_needs(const gw_window_job *job, gw_type type);
gw_needs gw_needs_of_both(gw_needs a, gw_needs b);

/* Grows the workers to meet the needs. False when out of memory. */
bool gw_workers_reserve(gw_workers *workers, const gw_allocator *allocator, gw_needs needs,
                        size_t threads_at_most);
void gw_workers_free(gw_workers *workers, const gw_allocator *allocator);

#endif
