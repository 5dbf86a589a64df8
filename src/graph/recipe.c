#include "graph/recipe.h"

typedef struct {
    gw_recipe *recipe;
    uint32_t slot;
} recipe_term;

static recipe_term recipe_step(gw_primitive primitive, recipe_term a, recipe_term b,
                               recipe_term c) {
    if (primitive == GW_DO_WHERE && a.slot >= GW_RECIPE_NUMBERS && a.slot < GW_RECIPE_STEPS)
        return a.recipe->numbers[a.slot - GW_RECIPE_NUMBERS] != 0 ? b : c;
    const uint32_t slot = GW_RECIPE_STEPS + (uint32_t)a.recipe->n_steps;
    a.recipe->steps[a.recipe->n_steps++] =
        (gw_instruction){primitive, slot, {a.slot, b.slot, c.slot}};
    a.recipe->used |= (uint64_t)1 << a.slot | (uint64_t)1 << b.slot | (uint64_t)1 << c.slot;
    return (recipe_term){a.recipe, slot};
}

static recipe_term recipe_number(gw_recipe *recipe, double value) {
    recipe->numbers[recipe->n_numbers] = value;
    return (recipe_term){recipe, GW_RECIPE_NUMBERS + (uint32_t)recipe->n_numbers++};
}

#define RULE_TERM recipe_term
#define RULE_NONE ((recipe_term){NULL, 0})
#define RULE_WORD(NAME, a, b, c) recipe_step(GW_DO_##NAME, a, b, c)
#define RULE_NUMBER(like, value) recipe_number((like).recipe, value)
#include "graph/rules.h"

void gw_recipe_of(gw_op op, double constant, gw_recipe *recipe) {
    recipe->n_numbers = recipe->n_steps = 0, recipe->used = 0;
    const recipe_term a = {recipe, 0}, c = {recipe, 2};
    const recipe_term b = gw_ops[op].form == GW_FORM_CONSTANT ? recipe_number(recipe, constant)
                                                              : (recipe_term){recipe, 1};
    const recipe_term y = rule_value(op, a, b, c);
    if (y.slot < GW_RECIPE_STEPS) recipe_step(GW_DO_COPY, y, a, a);
}

void gw_gradient_recipe_of(gw_op op, double constant, size_t wrt, bool adds, gw_recipe *recipe) {
    recipe->n_numbers = recipe->n_steps = 0, recipe->used = 0;
    const recipe_term g = {recipe, GW_RECIPE_GRADIENT}, y = {recipe, GW_RECIPE_VALUE},
                      a = {recipe, GW_RECIPE_OPERANDS}, c = {recipe, GW_RECIPE_OPERANDS + 2};
    const recipe_term b = gw_ops[op].form == GW_FORM_CONSTANT
                              ? recipe_number(recipe, constant)
                              : (recipe_term){recipe, GW_RECIPE_OPERANDS + 1};
    const recipe_term sent = rule_grad(op, a, b, c, y, g, wrt);
    if (adds) recipe_step(GW_DO_ADD, (recipe_term){recipe, GW_RECIPE_SUM}, sent, g);
}
