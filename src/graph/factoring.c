#include "graph/factoring.h"

#include "base/failure.h"

gw_matrix_stack gw_matrix_stack_of(const gw_call *call) {
    const gw_operation *operation = call->operation;
    const gw_extent *shape = call->shape, *from = call->sources[0].shape;
    const size_t n = operation->step, last = shape->rank ? shape->dims[shape->rank - 1] : 1;
    const size_t a = operation->op == GW_OP_CHOLESKY || operation->op == GW_OP_LU
                         ? n * n
                         : from->dims[from->rank - 1],
                 y = operation->op == GW_OP_LU_DET ? 1
                     : operation->op == GW_OP_LU   ? last
                                                   : n * last;
    const bool has_b = call->n_sources > 1;
    return (gw_matrix_stack){{NULL, n, last, operation->constant != 0, call->sources[0].data,
                              has_b ? call->sources[1].data : NULL, call->result},
                             gw_extent_size(*shape) / y,
                             {gw_extent_size(*from) > a ? a : 0, has_b ? y : 0, y}};
}

gw_needs gw_factoring_needs(const gw_call *call, gw_type type) {
    const gw_matrix_stack stack = gw_matrix_stack_of(call);
    return (gw_needs){.each = gw_panel_scratch_bytes(stack.first.n, type),
                      .threads = gw_product_wants_threads(stack.steps[2], stack.first.n / 8)};
}

gw_status gw_run_factoring(const gw_call *call, const gw_kernels *kernels,
                           const gw_workers *workers, gw_failure *failure) {
    const gw_matrix_stack stack = gw_matrix_stack_of(call);
    const gw_op op = call->operation->op, caller = (gw_op)call->operation->begin;
    const size_t width = gw_type_width(kernels->type);
    gw_matrix_job job = stack.first;
    job.workers = workers;
    for (size_t i = 0; i < stack.count; i++) {
        job.a = (const char *)stack.first.a + i * stack.steps[0] * width;
        if (job.b) job.b = (const char *)stack.first.b + i * stack.steps[1] * width;
        job.y = (char *)stack.first.y + i * stack.steps[2] * width;
        const char *fault = kernels->factoring[op - GW_OP_CHOLESKY](&job);
        if (!fault) continue;
        const char *so = op == GW_OP_LU_SOLVE && caller != GW_OP_SOLVE && caller != GW_OP_INV
                             ? ", so the gradient cannot be computed"
                             : "";
        if (stack.steps[0])
            return gw_failure_set(failure, GW_ERROR_ARGUMENT, "%s: matrix %zu of the stack %s%s",
                                  gw_ops[caller].name, i, fault, so);
        return gw_failure_set(failure, GW_ERROR_ARGUMENT, "%s: the (%zu,%zu) matrix %s%s",
                              gw_ops[caller].name, job.n, job.n, fault, so);
    }
    return GW_OK;
}
