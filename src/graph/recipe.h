/* The rules of an elementwise op as a few primitives, for the kernels and the compiler. */
#ifndef GW_GRAPH_RECIPE_H
#define GW_GRAPH_RECIPE_H

#include "graph/op_table.h"
#include "kernels/primitives.h"

/* The slots of a recipe are the operands, the numbers, then one for each step. */
enum { GW_RECIPE_NUMBERS = 6, GW_RECIPE_STEPS = 16, GW_RECIPE_SLOTS = 40 };

/* The last step gives the result. */
typedef struct {
    size_t n_numbers, n_steps;
    uint64_t used; /* a bit for each slot that a step reads */
    double numbers[GW_RECIPE_STEPS - GW_RECIPE_NUMBERS];
    gw_instruction steps[GW_RECIPE_SLOTS - GW_RECIPE_STEPS];
} gw_recipe;

/* Any other op, such as broadcast, gives a copy of its operand. */
void gw_recipe_of(gw_op op, double constant, gw_recipe *recipe);

enum { GW_RECIPE_GRADIENT, GW_RECIPE_SUM, GW_RECIPE_VALUE, GW_RECIPE_OPERANDS };

/* What the op sends back to operand `wrt`, plus a sum if `adds`. It has no steps if that is the
 * gradient itself. Its operands are in the order above. */
void gw_gradient_recipe_of(gw_op op, double constant, size_t wrt, bool adds, gw_recipe *recipe);

#endif
