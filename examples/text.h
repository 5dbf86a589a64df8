/* A text as tokens, one for each byte, and a language model's way of going on with it. */
#ifndef TEXT_H
#define TEXT_H

#include <limits.h>

#include "course.h"

enum { WINDOW = 64, MOST_BYTES = 1 << 22 };

typedef struct {
    float *tokens;
    size_t length, alphabet;
    unsigned char bytes[UCHAR_MAX + 1]; /* of each token */
} text;

static inline text read_text(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file) perror(path), exit(EXIT_FAILURE);
    text t = {.tokens = zeroed(MOST_BYTES, sizeof *t.tokens)};
    for (int byte; t.length < MOST_BYTES && (byte = fgetc(file)) != EOF;) {
        size_t token = 0;
        while (token < t.alphabet && t.bytes[token] != byte) token++;
        if (token == t.alphabet) t.bytes[t.alphabet++] = (unsigned char)byte;
        t.tokens[t.length++] = (float)token;
    }
    fclose(file);
    if (t.length <= WINDOW) stop_on("the text is too short");
    return t;
}

/* The text in windows, and the same one token later. */
static inline gw_rows windows_of(const text *t) {
    return (gw_rows){.count = (t->length - 1) / WINDOW, .floats = {t->tokens, t->tokens + 1}};
}

/* Goes on from the end of the text, by drawing one token after another. */
static inline void write_more(const text *t, network net, size_t length) {
    /* With this noise, the highest score is a draw from the softmax. Less noise is less daring. */
    const gw_node scores = gw_at_axis(net.output, 1, WINDOW - 1);
    const gw_node noise = gw_log(gw_neg(gw_log(gw_random_uniform(scores))));
    net.output = gw_argmax(gw_sub(scores, gw_scale(noise, 0.6)), -1);
    gw_program *program = predictor(&net);

    float window[WINDOW + 1];
    memcpy(window, t->tokens + t->length - WINDOW, WINDOW * sizeof *window);
    while (length--) {
        predict(program, 1, window, &window[WINDOW]);
        putchar(t->bytes[(size_t)window[WINDOW]]);
        memmove(window, window + 1, WINDOW * sizeof *window);
    }
    putchar('\n');
    gw_program_free(program);
}

#endif
