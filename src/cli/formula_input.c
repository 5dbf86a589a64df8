/* From the command line to a formula's text, and from an error to its place there. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/formulas.h"

enum { SHOWN_AROUND_ERROR = 60 };

static bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/* The line that holds the error, and a mark below its place. */
static void point_at(const char *text, size_t offset) {
    size_t begin = offset, end = offset + strcspn(text + offset, "\r\n");
    while (begin > 0 && offset - begin < SHOWN_AROUND_ERROR && !strchr("\r\n", text[begin - 1]))
        begin--;
    if (end > offset + SHOWN_AROUND_ERROR) end = offset + SHOWN_AROUND_ERROR;
    while (begin < offset && continues_character(text[begin])) begin++;
    while (end > offset && continues_character(text[end])) end--;
    char line[2 * SHOWN_AROUND_ERROR + 1] = "";
    memcpy(line, text + begin, end - begin);
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ') *at = ' ';
    (void)fprintf(stderr, "    %s\n", line);
    line[offset - begin] = '\0';
    (void)fprintf(stderr, "    %*s^\n", (int)cli_width(line), "");
}

bool cli_graph_ok(const gw_graph *graph) {
    if (graph && !gw_error(graph)) return true;
    cli_fail("%s", graph ? gw_error(graph) : "out of memory");
    return false;
}

void cli_report_text_error(const gw_graph *graph, const char *what, const char *text,
                           size_t offset) {
    if (!text || offset > strlen(text)) {
        cli_fail("%s", gw_error(graph));
        return;
    }
    cli_fail("in %s, %s", what, gw_error(graph));
    if (*text) point_at(text, offset);
    if (gw_error_status(graph) == GW_ERROR_SHAPE)
        (void)fputs("An input is a scalar unless you give its shape, as in x:3 or W:3x2.\n",
                    stderr);
}

char *cli_read_text(const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    char *text = NULL;
    size_t capacity = 0;
    const ssize_t length = file ? getdelim(&text, &capacity, '\0', file) : -1;
    const bool whole = length > 0 && text[length - 1] != '\0';
    if (length > 0 && !whole)
        cli_fail("%s holds a zero byte; save the formula as UTF-8 text", path);
    else if (!whole)
        cli_fail("cannot read %s: %s", path, file && feof(file) ? "it is empty" : strerror(errno));
    if (file && file != stdin) (void)fclose(file);
    if (whole) return text;
    free(text);
    return NULL;
}

bool cli_formula_read(cli_formula *formula, const cli_call *call, const char *file) {
    const size_t first = file || call->argument_count == 0 ? 0 : 1;
    *formula = (cli_formula){file ? file : "the formula", first ? call->arguments[0] : NULL,
                             call->arguments + first, call->argument_count - first, NULL};
    if (file) formula->text = formula->contents = cli_read_text(file);
    return !file || formula->text;
}
