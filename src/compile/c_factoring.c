/* The factorizations in C source out: the kernels' own text, on plain loops. */
#include <string.h>

#include "compile/listing.h"
#include "graph/factoring.h"

#define FACTORING_CODE(...) #__VA_ARGS__,

/* clang-format off */
static const char *const factoring_texts[] = {
FACTORING_CODE(
typedef struct { size_t n, k; int option; const real *a, *b; real *y; } real_job;
enum { real_block = 32 };

static inline void real_subtract_row(real *y, real factor, const real *x, size_t n) {
    for (size_t j = 0; j < n; j++) y[j] -= factor * x[j];
}

static inline void real_subtract_product(const real_job *job, size_t m, size_t n, size_t k,
                                         const real *a, size_t a_row, size_t a_col, const real *b,
                                         real *c, size_t row, int upper) {
    (void)job;
    for (size_t i = 0; i < m; i++) {
        const size_t j = upper ? i : 0;
        for (size_t p = 0; p < k; p++)
            real_subtract_row(c + i * row + j, a[i * a_row + p * a_col], b + p * row + j, n - j);
    }
}
)
#include "kernels/factoring.h"
};
/* clang-format on */

#undef FACTORING_CODE

void gw_put_factoring_functions(gw_text *text, const gw_plan *plan) {
    size_t s = 0;
    while (s < plan->tensors.n_steps && !gw_is_factoring(plan->tensors.steps[s].operation.op)) s++;
    if (s == plan->tensors.n_steps) return;
    const char *type = gw_c_type(plan->kernels->type);
    gw_text_printf(text, "#ifndef GRADWEAVE_FACTORING_%s\n#define GRADWEAVE_FACTORING_%s\n", type,
                   type);
    for (size_t i = 0; i < GW_LENGTH(factoring_texts); i++) {
        gw_text typed = {.allocator = &plan->allocator};
        const char *rest = factoring_texts[i];
        for (const char *word; (word = strstr(rest, "real")); rest = word + strlen("real")) {
            gw_text_append(&typed, rest, (size_t)(word - rest));
            gw_text_put(&typed, type);
        }
        gw_text_printf(&typed, "%s\n", rest);
        text->failed |= typed.failed;
        if (!typed.failed) gw_put_statements(text, typed.bytes);
        gw_text_free(&typed);
    }
    gw_text_put(text, "#endif\n\n");
}
