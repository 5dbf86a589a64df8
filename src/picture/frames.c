#include "picture/frames.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"
#include "picture/render.h"
#include "system/system.h"

typedef struct {
    char path[GW_PATH_BYTES + 1]; /* if it is cut, it is still too long to open */
    char ending[64];
    size_t length;   /* of the ending */
    size_t replaces; /* the bytes of the picture's own ending */
} frame_file;

static uint32_t png_checksum(const char *bytes, size_t length) {
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < length; i++) {
        sum ^= (unsigned char)bytes[i];
        for (int bit = 0; bit < 8; bit++) sum = sum >> 1 ^ (sum & 1 ? 0xEDB88320U : 0);
    }
    return ~sum;
}

/* A chunk is its length, type, data and checksum. The comment's goes before the closing one. */
static void end_png_frame(frame_file *frame, size_t number) {
    static const unsigned char closing[] = {0, 0, 0, 0, 'I', 'E', 'N', 'D', 0xAE, 0x42, 0x60, 0x82};
    char *chunk = frame->ending + 4;
    const size_t length = gw_format(chunk, 40, "tEXtComment%cgradweave frame %zu", 0, number);
    const uint32_t sum = png_checksum(chunk, length);
    chunk[-1] = (char)(length - 4);
    for (size_t i = 0; i < 4; i++) chunk[length + i] = (char)(sum >> (24 - 8 * i));
    memcpy(chunk + length + 4, closing, sizeof closing);
    frame->length = 4 + length + 4 + sizeof closing;
    frame->replaces = sizeof closing;
}

static frame_file frame_file_of(const char *path, size_t number) {
    const char *extension = gw_picture_extension(path);
    frame_file frame = {0};
    gw_format(frame.path, sizeof frame.path, "%.*s-%03zu%s",
              (int)gw_smaller((size_t)(extension - path), GW_PATH_BYTES), path, number, extension);
    const bool svg = strcasecmp(extension, ".svg") == 0, pdf = strcasecmp(extension, ".pdf") == 0;
    if (strcasecmp(extension, ".png") == 0)
        end_png_frame(&frame, number);
    else
        frame.length = gw_format(frame.ending, sizeof frame.ending, "%s gradweave frame %zu%s\n",
                                 svg   ? "<!--"
                                 : pdf ? "%"
                                       : "//",
                                 number, svg ? " -->" : "");
    return frame;
}

gw_status gw_render_frame(const gw_text *dot, const char *path, size_t number,
                          gw_failure *failure) {
    const frame_file frame = frame_file_of(path, number);
    gw_text picture = {.allocator = dot->allocator};
    gw_status status = gw_make_picture(dot, frame.path, &picture, failure);
    picture.length -= gw_smaller(picture.length, frame.replaces);
    gw_text_append(&picture, frame.ending, frame.length);
    if (status == GW_OK) status = gw_save_picture_text(&picture, frame.path, failure);
    gw_text_free(&picture);
    return status;
}

static bool holds_frame(const frame_file *frame) {
    FILE *file =
        gw_file_kind_at(frame->path) == GW_PLAIN_FILE ? gw_open_to_read(frame->path) : NULL;
    if (!file) return false;
    char ending[sizeof frame->ending];
    const bool holds = fseek(file, -(long)frame->length, SEEK_END) == 0 &&
                       fread(ending, 1, frame->length, file) == frame->length &&
                       memcmp(ending, frame->ending, frame->length) == 0;
    fclose(file);
    return holds;
}

gw_status gw_remove_frames_after(const char *path, size_t last, gw_failure *failure) {
    for (size_t number = last + 1; number <= GW_MOST_FRAMES; number++) {
        const frame_file frame = frame_file_of(path, number);
        if (holds_frame(&frame) && !gw_remove_file(frame.path))
            return gw_failure_errno(failure, "cannot remove the earlier frame", frame.path);
    }
    return GW_OK;
}
