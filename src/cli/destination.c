#include "cli/destination.h"

#include <string.h>
#include <strings.h>

#include "system/command.h"

enum { INSPECTED_BYTES = 1 << 16 };

const char *cli_input_path(const char *path) {
    return path && !strcmp(path, "-") ? "/dev/stdin" : path;
}

const char *cli_output_path(const char *path) {
    return path && !strcmp(path, "-") ? "/dev/fd/1" : path;
}

static bool is_same_file(const char *first, const char *second) {
    const gw_file_facts a = gw_facts_of_file(first), b = gw_facts_of_file(second);
    return a.exists && b.exists && a.volume == b.volume && a.number == b.number;
}

static bool is_standard_output(const char *path) { return is_same_file(path, "/dev/stdout"); }

bool cli_spares_inputs(const char *output, size_t n, const char *const *inputs) {
    const char *path = cli_output_path(output);
    if (!gw_facts_of_file(path).is_plain) return true;
    for (size_t i = 0; i < n; i++) {
        if (!inputs[i] || !is_same_file(path, cli_input_path(inputs[i]))) continue;
        cli_fail("%s is also an input, and will not be overwritten; choose another name",
                 strcmp(output, "-") ? output : "the output");
        return false;
    }
    return true;
}

/* An open descriptor is written where it stands. */
static bool would_replace(const char *path) {
    static const char *const descriptors[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/", NULL};
    for (const char *const *start = descriptors; *start; start++)
        if (!strncmp(path, *start, strlen(*start))) return false;
    const gw_file_facts file = gw_facts_of_file(path);
    return file.is_plain && !file.is_empty;
}

static const char *extension_of(const char *path) {
    const char *name = gw_file_name(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : strchr(name, '\0');
}

/* A file of the kind has `mark` within its first bytes. */
typedef struct {
    cli_file_kind kind;
    const char *extension; /* NULL for any */
    const char *name, *mark;
    size_t within;
} file_signature;

/* NULL for a picture with an unknown extension, which drawing refuses. */
static const file_signature *signature_for(const char *path, cli_file_kind kind) {
    static const file_signature signatures[] = {
        {CLI_MODEL, NULL, "a gradweave model", "\"gradweave_format\":", INSPECTED_BYTES},
        {CLI_C_SOURCE, NULL, "C that gradweave exported", "ritten by gradweave ", 32},
        {CLI_ONNX, NULL, "ONNX that gradweave exported", "\x12\x09gradweave", 16},
        {CLI_PICTURE, ".png", "a PNG picture", "\x89PNG", 4},
        {CLI_PICTURE, ".pdf", "a PDF picture", "%PDF", 4},
        {CLI_PICTURE, ".svg", "an SVG picture", "<svg", 1024},
        {CLI_PICTURE, ".html", "a page that gradweave drew", "content=\"gradweave\"", 256},
        {CLI_PICTURE, ".dot", "a DOT graph", "digraph", 256},
        {CLI_PICTURE, ".gv", "a DOT graph", "digraph", 256},
        {0}};
    for (const file_signature *known = signatures; known->name; known++)
        if (known->kind == kind &&
            (!known->extension || !strcasecmp(known->extension, extension_of(path))))
            return known;
    return NULL;
}

static bool has_signature(const char *path, const file_signature *signature) {
    char start[INSPECTED_BYTES];
    FILE *file = gw_open_to_read(path);
    if (!file) return false;
    const size_t size = fread(start, 1, signature->within, file);
    (void)fclose(file);
    /* Text may speak of a model; only a model begins with a binary length and a header. */
    if (signature->kind == CLI_MODEL && (size < 9 || memcmp(start + 4, "\0\0\0\0", 4) != 0))
        return false;
    const size_t length = strlen(signature->mark);
    for (size_t at = 0; at + length <= size; at++)
        if (memcmp(start + at, signature->mark, length) == 0) return true;
    return false;
}

bool cli_may_write(const char *output, cli_file_kind kind, size_t n, const char *const *inputs) {
    if (!cli_spares_inputs(output, n, inputs)) return false;
    const char *path = cli_output_path(output);
    const file_signature *signature = signature_for(path, kind);
    gw_failure failure = {0};
    if (gw_check_writable(path, &failure) != GW_OK)
        cli_fail("%s", failure.message);
    else if (signature && would_replace(path) && !has_signature(path, signature))
        cli_fail("%s is not %s, and will not be overwritten; choose another name, or remove it",
                 path, signature->name);
    else if ((kind == CLI_MODEL || kind == CLI_ONNX) && gw_terminal_columns(stdout) &&
             is_standard_output(path))
        cli_fail("a model would be lost on a terminal; send it to a file or a pipe");
    else
        return true;
    return false;
}

cli_path cli_reserve_output(const char *output) {
    cli_path path;
    (void)snprintf(path.text, sizeof path.text, "%s", cli_output_path(output));
    if (is_standard_output(path.text) && !gw_facts_of_file(path.text).is_device)
        (void)snprintf(path.text, sizeof path.text, "/dev/fd/%d", gw_move_standard_output());
    return path;
}

cli_path cli_interrupted_path(const char *path) {
    cli_path unused;
    (void)snprintf(unused.text, sizeof unused.text, "%s", path);
    const char *extension = extension_of(path);
    for (unsigned copy = 1; would_replace(unused.text); copy++) {
        char number[16] = "";
        if (copy > 1) (void)snprintf(number, sizeof number, "-%u", copy);
        if (snprintf(unused.text, sizeof unused.text, "%.*s-interrupted%s%s",
                     (int)(extension - path), path, number, extension) >= GW_PATH_BYTES)
            *unused.text = '\0';
    }
    return unused;
}
