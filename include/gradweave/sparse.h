/* Jacobians and Hessians that are mostly zero. */
#ifndef GRADWEAVE_SPARSE_H
#define GRADWEAVE_SPARSE_H

#include <gradweave/graph.h>
#include <gradweave/plot.h>

GW_BEGIN_DECLS

/* A matrix in compressed rows. Row i has the entries from starts[i] up to starts[i + 1], in order
 * of their columns. The pattern holds at every point, so some entries may be 0. */
typedef struct gw_sparse {
    size_t rows, cols;
    size_t count;          /* of entries; a matrix of zeros gets one, as no vector is empty */
    const size_t *starts;  /* [rows + 1] */
    const size_t *columns; /* [count] */
    gw_node values;        /* a vector of `count` */
    size_t forward_colours, reverse_colours; /* the passes that computing the values takes */
} gw_sparse;

/* The entries of gw_jacobian and gw_hessian that can differ from 0; a Hessian has both triangles.
 * On failure the result is NULL and the graph holds the reason. The pattern uses the current values
 * of indices that are data. If those change, reading the values fails with GW_ERROR_BRANCH. */
gw_sparse *gw_sparse_jacobian(gw_node y, size_t n, const gw_node *xs);
gw_sparse *gw_sparse_hessian(gw_node y, size_t n, const gw_node *xs);

/* Frees the pattern, before or after its graph. The node `values` stays usable. NULL is allowed. */
void gw_sparse_free(gw_sparse *sparse);

/* A picture of the pattern. In a large matrix one dot stands for a block that has any entry. */
gw_status gw_plot_sparsity(const gw_sparse *sparse, const char *path,
                           const gw_plot_options *options, gw_failure *failure);

GW_END_DECLS

#endif
