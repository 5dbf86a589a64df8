/* The functions that formulas can call. */
#ifndef GW_FORMULA_FUNCTIONS_H
#define GW_FORMULA_FUNCTIONS_H

#include "formula/parser.h"

typedef struct {
    gw_graph *graph;
    const gw_node *x;
    size_t nodes;
    size_t counts[4];
    double constant;
    int axis;
    gw_shape shape;
} call_arguments;

typedef struct {
    const char *name;
    const char *usage;
    /* x is a node, e one that is taken element by element, + more nodes, a an axis, n a whole
     * number, c any number and s a shape. The nodes come first. */
    const char *signature;
    gw_node (*unary)(gw_node);
    gw_node (*binary)(gw_node, gw_node);
    gw_node (*along)(gw_node, int);
    gw_node (*general)(const call_arguments *);
} tensor_function;

/* Rows of one name stand together, and differ in their number of arguments. The last has no name.
 */
extern const tensor_function gw_tensor_functions[];

/* A function is known by row · FUNCTION_LISTS + list. */
enum { ELEMENTWISE_LIST = 1, TENSOR_LIST, CUSTOM_LIST, FUNCTION_LISTS };

size_t gw_listed_function(const gw_custom_op *const *ops, const char *name); /* or 0 */

#endif
