/* Marking one claim, and saying the result. */
#ifndef GW_CLI_MARKING_H
#define GW_CLI_MARKING_H

#include "cli/formulas.h"

typedef struct {
    bool json, hint, steps, latex;
    const char *formula_source; /* its file, or "the formula" */
} cli_marking_style;

/* With a label it is one of many, and gets one line. */
cli_status cli_mark(const gw_exercise *given, cli_marking_style style, const char *label);

#endif
