/* The pictures of a formula, and their options. */
#ifndef GW_CLI_FORMULA_PICTURES_H
#define GW_CLI_FORMULA_PICTURES_H

#include "cli/cli.h"

/* The first options of a command that draws a formula. */
enum {
    CLI_DRAW,
    CLI_DRAW_STEPS,
    CLI_DRAW_DESCENT,
    CLI_BOXES,
    CLI_TITLE,
    CLI_RATE,
    CLI_ITERATIONS,
    CLI_PICTURE_OPTION_COUNT
};

#define CLI_PICTURE_OPTIONS                                                                        \
    [CLI_DRAW] = {"draw", "PATH", "draw the graph as .png, .svg, .pdf or .dot"},                   \
    [CLI_DRAW_STEPS] = {"draw-steps", "PATH", "draw it step by step; .html gets a slider"},        \
    [CLI_DRAW_DESCENT] = {"draw-descent", "PATH",                                                  \
                          "plot gradient descent (two inputs) as .svg or .html"},                  \
    [CLI_BOXES] = {"boxes", "KIND", "ops or statements: what each box shows"},                     \
    [CLI_TITLE] = {"title", "TEXT", "a title for the pictures"},                                   \
    [CLI_RATE] = {"rate", "R", "the learning rate; repeat it to compare rates"},                   \
    [CLI_ITERATIONS] = {"iterations", "N", "the number of descent steps (default: 30)"}

/* Writes the pictures that the call asks for, after gw_backward(result). `file`, which may be
 * NULL, holds the formula and is spared. After an error it prints why. */
bool cli_draw_formula(const cli_call *call, gw_node result, const char *file);

#endif
