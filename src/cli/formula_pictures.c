#include "cli/formula_pictures.h"

#include "cli/destination.h"

static bool read_descent_options(const cli_call *call, gw_descent_options *options) {
    size_t n = 0;
    for (size_t i = 0; i < call->setting_count; i++) {
        if (call->settings[i].option != CLI_RATE) continue;
        cli_call one = *call;
        one.setting_count = i + 1; /* so that this is its last rate */
        if (n < GW_MAX_DESCENTS && !cli_number(&one, CLI_RATE, &options->rates[n])) return false;
        if (n < GW_MAX_DESCENTS && options->rates[n++] != 0) continue;
        cli_fail("--rate takes a number other than 0, at most %d times", GW_MAX_DESCENTS);
        return false;
    }
    return cli_count(call, CLI_ITERATIONS, 1, &options->steps);
}

static void draw_descent(gw_node result, const char *path, const gw_descent_options *options) {
    gw_node inputs[2];
    const size_t n = gw_variables(result, 2, inputs);
    if (n > 2)
        gw_fail(result.graph, GW_ERROR_ARGUMENT,
                "--draw-descent needs two inputs, not %zu; fix the others in the formula, as in "
                "'t = 1; ...'",
                n);
    gw_plot_gradient_descent(result, n, inputs, path, options);
}

bool cli_draw_formula(const cli_call *call, gw_node result, const char *file) {
    static const char *const kinds[] = {"automatic", "ops", "statements", NULL};
    gw_draw_options options = {.title = cli_text(call, CLI_TITLE)};
    gw_descent_options descent = {.plot.title = options.title};
    size_t kind = 0;
    if (!cli_choice(call, CLI_BOXES, kinds, &kind) || !read_descent_options(call, &descent))
        return false;
    options.boxes = (gw_box_choice)kind;
    for (size_t option = CLI_DRAW; option <= CLI_DRAW_DESCENT; option++) {
        const char *path = cli_text(call, option);
        if (!path || gw_error(result.graph)) continue;
        if (!cli_may_write(path, CLI_PICTURE, 1, &file)) return false;
        if (option == CLI_DRAW) gw_draw(result, path, &options);
        if (option == CLI_DRAW_STEPS) gw_draw_steps(result, path, &options);
        if (option == CLI_DRAW_DESCENT) draw_descent(result, path, &descent);
    }
    if (gw_error(result.graph)) cli_fail("%s", gw_error(result.graph));
    return !gw_error(result.graph);
}
