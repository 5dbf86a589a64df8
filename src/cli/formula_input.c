/* From the command line to a formula's text, and from an error to its place there. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/formulas.h"
#include "system/system.h"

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

/* To the file's end, or a little past its first zero byte. */
static char *read_until_zero(FILE *file, size_t *length) {
    char *text = NULL;
    for (size_t room = BUFSIZ;; room *= 2) {
        char *grown = cli_allocate(room + 1, 1);
        if (text) memcpy(grown, text, *length);
        free(text);
        text = grown;
        *length += fread(text + *length, 1, room - *length, file);
        if (strlen(text) < room) return text;
    }
}

char *cli_read_text(const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : gw_open_to_read(path);
    size_t length = 0;
    char *text = file ? read_until_zero(file, &length) : NULL;
    const bool failed = !file || ferror(file);
    const bool whole = !failed && length > 0 && strlen(text) == length;
    if (failed || length == 0)
        cli_fail("cannot read %s: %s", path, failed ? strerror(errno) : "it is empty");
    else if (!whole)
        cli_fail("%s holds a zero byte; save the formula as UTF-8 text", path);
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
