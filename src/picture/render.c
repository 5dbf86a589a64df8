#include "picture/render.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/atomic_file.h"
#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"
#include "picture/slides.h"

typedef struct {
    const char *extension;
    char *flags[3]; /* for dot; none for DOT itself */
} picture_format;

/* The size, in inches, keeps a huge PNG within what viewers open. */
static const picture_format picture_formats[] = {
    {".png", {"-Tpng", "-Gdpi=144", "-Gsize=100,100"}},
    {".svg", {"-Tsvg"}},
    {".pdf", {"-Tpdf"}},
    {".dot", {NULL}},
    {".gv", {NULL}},
};

/* dot's standard streams are files: unlike pipes, they can neither fill up nor raise SIGPIPE. */
enum { DOT_INPUT, DOT_OUTPUT, DOT_ERRORS, DOT_STREAMS };

const char *gw_picture_extension(const char *path) {
    const char *dot = strrchr(gw_file_name(path), '.');
    return dot ? dot : path + strlen(path);
}

/* A page holds SVG. */
static const picture_format *picture_format_of(const char *path) {
    const char *extension = gw_is_slides_path(path) ? ".svg" : gw_picture_extension(path);
    for (size_t i = 0; i < GW_LENGTH(picture_formats); i++)
        if (strcasecmp(extension, picture_formats[i].extension) == 0) return &picture_formats[i];
    return NULL;
}

gw_status gw_check_picture_path(const char *path, gw_failure *failure) {
    if (!path) return gw_failure_set(failure, GW_ERROR_ARGUMENT, "the path to draw to is NULL");
    if (picture_format_of(path)) return GW_OK;
    return gw_failure_set(
        failure, GW_ERROR_ARGUMENT,
        "cannot draw %s: its name must end in .png, .svg, .pdf, .html, .dot or .gv", path);
}

gw_status gw_picture_out_of_memory(gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_MEMORY, "out of memory while drawing");
}

gw_status gw_save_picture_text(const gw_text *text, const char *path, gw_failure *failure) {
    if (text->failed) return gw_picture_out_of_memory(failure);
    gw_atomic_file file;
    const gw_status status = gw_atomic_open(&file, path, failure);
    if (status != GW_OK) return status;
    fwrite(text->bytes, 1, text->length, file.stream);
    return gw_atomic_commit(&file, failure);
}

/* Reads the start of what dot wrote to a stream, without the last line break. */
static size_t read_dot_stream(FILE *stream, char *buffer, size_t size) {
    const size_t length = fseek(stream, 0, SEEK_SET) == 0 ? fread(buffer, 1, size - 1, stream) : 0;
    size_t end = length;
    while (end > 0 && strchr("\r\n", buffer[end - 1])) end--;
    buffer[end] = '\0';
    return length;
}

static gw_status report_missing_dot(const char *reason, const char *path, gw_failure *failure) {
    return gw_failure_set(failure, GW_ERROR_SYSTEM,
                          "cannot draw %s: cannot run dot (%s). Install Graphviz (" GW_GET_GRAPHVIZ
                          "), or draw to a .dot file",
                          path, reason);
}

static gw_status judge_dot(gw_program_end ending, FILE *const *streams, const char *path,
                           gw_failure *failure) {
    char message[320], start[2];
    const bool complained = read_dot_stream(streams[DOT_ERRORS], message, sizeof message) > 0;
    const bool drew = read_dot_stream(streams[DOT_OUTPUT], start, sizeof start) > 0;
    const bool succeeded =
        ending.how == GW_ENDED_SOMEHOW ? !strstr(message, "Error") : ending.number == 0;
    if (succeeded && drew) return GW_OK;

    /* Some C libraries report a missing program in this way. */
    if (ending.how == GW_EXITED && ending.number == 127 && !complained)
        return report_missing_dot("not found", path, failure);
    const char *colon = complained ? ": " : "";
    if (ending.number == 0)
        return gw_failure_set(failure, GW_ERROR_SYSTEM, "cannot draw %s: dot gave no picture%s%s",
                              path, colon, message);
    return gw_failure_set(failure, GW_ERROR_SYSTEM, "cannot draw %s: dot %s %d%s%s", path,
                          ending.how == GW_KILLED ? "was stopped by signal" : "failed with status",
                          ending.number, colon, message);
}

static gw_status run_dot(const gw_text *dot, char *layout, FILE *const *streams, const char *path,
                         gw_failure *failure) {
    FILE *input = streams[DOT_INPUT];
    if (fwrite(dot->bytes, 1, dot->length, input) < dot->length || fseek(input, 0, SEEK_SET) != 0)
        return gw_failure_errno(failure, "cannot write a temporary file for", path);
    const picture_format *format = picture_format_of(path);
    char *command[] = {"dot", layout, format->flags[0], format->flags[1], format->flags[2], NULL};
    gw_program_end ending;
    if (gw_run_program(command, streams, &ending)) return judge_dot(ending, streams, path, failure);
    return report_missing_dot(strerror(errno), path, failure);
}

static gw_status read_dot_output(FILE *stream, gw_text *picture, const char *path,
                                 gw_failure *failure) {
    char block[4096];
    const bool rewound = fseek(stream, 0, SEEK_SET) == 0;
    /* Within a page, an SVG goes without its XML preamble. */
    bool skips = gw_is_slides_path(path);
    for (size_t count; (count = fread(block, 1, sizeof block - 1, stream)) > 0; skips = false) {
        block[count] = '\0';
        const char *svg = skips ? strstr(block, "<svg") : NULL, *start = svg ? svg : block;
        gw_text_append(picture, start, (size_t)(block + count - start));
    }
    if (rewound && !ferror(stream)) return GW_OK;
    return gw_failure_errno(failure, "cannot read back the picture for", path);
}

/* `layout` is a flag for dot, which overrides what the text says. */
static gw_status render_through_dot(const gw_text *dot, char *layout, gw_text *picture,
                                    const char *path, gw_failure *failure) {
    /* Opened in order, so that no dup2 overwrites a later one when the caller's own are closed. */
    FILE *streams[DOT_STREAMS] = {0};
    size_t opened = 0;
    char folder[GW_PATH_BYTES];
    while (opened < DOT_STREAMS && (streams[opened] = gw_open_scratch_file(folder))) opened++;
    gw_status status = opened < DOT_STREAMS
                           ? gw_failure_errno(failure, "cannot make a temporary file in", folder)
                           : run_dot(dot, layout, streams, path, failure);
    if (status == GW_OK) status = read_dot_output(streams[DOT_OUTPUT], picture, path, failure);
    while (opened > 0) fclose(streams[--opened]);
    return status;
}

gw_status gw_make_picture(const gw_text *dot, const char *path, gw_text *picture,
                          gw_failure *failure) {
    const gw_status status = gw_check_picture_path(path, failure);
    if (status != GW_OK) return status;
    if (dot->failed) return gw_picture_out_of_memory(failure);
    if (!picture_format_of(path)->flags[0]) {
        gw_text_append(picture, dot->bytes, dot->length);
        return GW_OK;
    }
    gw_failure first = {0};
    if (render_through_dot(dot, "-Kdot", picture, path, &first) == GW_OK) return GW_OK;
    /* Now and then dot finds no curve for an edge between clusters, and gives up. */
    if (strstr(first.message, "routesplines"))
        return render_through_dot(dot, "-Gsplines=line", picture, path, failure);
    return gw_failure_set(failure, first.status, "%s", first.message);
}

gw_status gw_render_dot(const gw_text *dot, const char *path, gw_failure *failure) {
    gw_text picture = {.allocator = dot->allocator};
    gw_status status = gw_make_picture(dot, path, &picture, failure);
    if (status == GW_OK) status = gw_save_pictures(&picture, 1, NULL, path, failure);
    gw_text_free(&picture);
    return status;
}
