#include "cli/destination.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { INSPECTED_BYTES = 1 << 16 };

const char *cli_input_path(const char *path) {
    return path && !strcmp(path, "-") ? "/dev/stdin" : path;
}

const char *cli_output_path(const char *path) {
    return path && !strcmp(path, "-") ? "/dev/fd/1" : path;
}

static bool is_same_file(const struct stat *file, const char *path) {
    struct stat other;
    return path && stat(path, &other) == 0 && other.st_dev == file->st_dev &&
           other.st_ino == file->st_ino;
}

bool cli_spares_inputs(const char *output, size_t n, const char *const *inputs) {
    struct stat file;
    if (stat(cli_output_path(output), &file) != 0 || !S_ISREG(file.st_mode)) return true;
    for (size_t i = 0; i < n; i++) {
        if (!is_same_file(&file, cli_input_path(inputs[i]))) continue;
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
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0;
}

static const char *extension_of(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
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
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    const size_t size = fread(start, 1, signature->within, file);
    (void)fclose(file);
    /* Text may speak of a model; only a model begins with a binary length and a header. */
    if (signature->kind == CLI_MODEL && (size < 9 || memcmp(start + 4, "\0\0\0\0", 4) != 0))
        return false;
    return memmem(start, size, signature->mark, strlen(signature->mark)) != NULL;
}

bool cli_may_write(const char *output, cli_file_kind kind, size_t n, const char *const *inputs) {
    if (!cli_spares_inputs(output, n, inputs)) return false;
    const char *path = cli_output_path(output);
    const file_signature *signature = signature_for(path, kind);
    gw_failure failure = {0};
    struct stat terminal;
    if (gw_check_writable(path, &failure) != GW_OK)
        cli_fail("%s", failure.message);
    else if (signature && would_replace(path) && !has_signature(path, signature))
        cli_fail("%s is not %s, and will not be overwritten; choose another name, or remove it",
                 path, signature->name);
    else if ((kind == CLI_MODEL || kind == CLI_ONNX) && isatty(STDOUT_FILENO) &&
             fstat(STDOUT_FILENO, &terminal) == 0 && is_same_file(&terminal, path))
        cli_fail("a model would be lost on a terminal; send it to a file or a pipe");
    else
        return true;
    return false;
}

cli_path cli_reserve_output(const char *output) {
    cli_path path;
    (void)snprintf(path.text, sizeof path.text, "%s", cli_output_path(output));
    struct stat out;
    if (fstat(STDOUT_FILENO, &out) != 0 || S_ISCHR(out.st_mode) || !is_same_file(&out, path.text))
        return path;
    (void)snprintf(path.text, sizeof path.text, "/dev/fd/%d", dup(STDOUT_FILENO));
    dup2(STDERR_FILENO, STDOUT_FILENO);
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
                     (int)(extension - path), path, number, extension) >= PATH_MAX)
            *unused.text = '\0';
    }
    return unused;
}
