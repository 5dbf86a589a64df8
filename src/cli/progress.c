/* Showing how training goes, recording its losses, and stopping it on Ctrl-C. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/tables.h"
#include "system/command.h"

enum { BAR_WIDTH = 16, SECONDS_BETWEEN_LINES = 5 };

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number) { interrupted = number; }

void cli_progress_begin(cli_progress *progress, bool is_exact) {
    *progress = (cli_progress){.on_terminal = gw_terminal_columns(stderr) > 0,
                               .is_exact = is_exact,
                               .start = gw_clock_seconds()};
    gw_catch_interrupts(note_interrupt);
}

static double *grow_losses(double *losses, size_t count, size_t capacity) {
    double *grown = cli_allocate(capacity, sizeof *grown);
    if (count) memcpy(grown, losses, count * sizeof *grown);
    free(losses);
    return grown;
}

static void record_losses(cli_progress *progress, const gw_progress *now) {
    const size_t count = progress->epochs++;
    if (count == progress->capacity) {
        progress->capacity = 2 * count + 64;
        progress->numbers = grow_losses(progress->numbers, count, progress->capacity);
        progress->losses = grow_losses(progress->losses, count, progress->capacity);
        progress->validation_losses =
            grow_losses(progress->validation_losses, count, progress->capacity);
    }
    progress->numbers[count] = (double)now->epoch;
    progress->losses[count] = now->loss;
    progress->validation_losses[count] = now->validation_loss;
}

static void print_losses(FILE *line, const cli_progress *progress, const gw_progress *now) {
    (void)fprintf(line, "epoch %zu", now->epoch);
    if (progress->is_exact) (void)fprintf(line, "/%zu", now->epochs);
    (void)fprintf(line, "  loss %#.3g", now->loss);
    if (!isnan(now->validation_loss))
        (void)fprintf(line, "  validation %#.3g", now->validation_loss);
}

static double epochs_done(const gw_progress *now) {
    return (double)(now->epoch - 1) + now->fraction;
}

static void print_bar(FILE *line, const cli_progress *progress, const gw_progress *now) {
    const double timed = epochs_done(now) - progress->first_done;
    if (now->epochs && timed > 0) {
        const double done = epochs_done(now) / (double)now->epochs;
        const double left = ceil((progress->seconds - progress->first_seconds) / timed *
                                 fmax((double)now->epochs - epochs_done(now), 0));
        (void)fputc('[', line);
        for (int i = 0; i < BAR_WIDTH; i++)
            (void)fputc(i + 0.5 < done * BAR_WIDTH ? '#' : '-', line);
        (void)fprintf(line, "] %s%.0f:%02.0f left  ", progress->is_exact ? "" : "up to ",
                      floor(left / 60), fmod(left, 60));
    }
    print_losses(line, progress, now);
}

/* Cut to the terminal's width, since a line that wraps cannot be redrawn. */
static void show_bar(const cli_progress *progress, const gw_progress *now) {
    gw_text_stream line;
    if (!gw_begin_text_stream(&line)) return;
    print_bar(line.stream, progress, now);
    if (!gw_end_text_stream(&line)) return;
    (void)fprintf(stderr, "\r%.*s\033[K", (int)gw_terminal_columns(stderr) - 1, line.text);
    free(line.text);
}

/* 1 to 10, 20 to 100 by tens, and so on. */
static bool is_round_epoch(size_t epoch) {
    while (epoch % 10 == 0) epoch /= 10;
    return epoch < 10;
}

bool cli_progress_step(const gw_progress *now, void *data) {
    cli_progress *progress = data;
    const double seconds = gw_clock_seconds() - progress->start,
                 since = seconds - progress->last_shown;
    const bool ends_epoch = now->fraction == 1;
    progress->seconds = seconds;
    if (progress->first_done == 0) {
        progress->first_done = epochs_done(now);
        progress->first_seconds = seconds;
    }
    if (ends_epoch) record_losses(progress, now);
    if (progress->on_terminal && (since >= 0.1 || progress->last_shown == 0)) {
        show_bar(progress, now);
        progress->last_shown = seconds;
    } else if (!progress->on_terminal && ends_epoch &&
               (is_round_epoch(now->epoch) || now->epoch == now->epochs ||
                since >= SECONDS_BETWEEN_LINES)) {
        print_losses(stderr, progress, now);
        (void)fputc('\n', stderr);
        progress->last_shown = seconds;
    }
    return !interrupted;
}

void cli_progress_end(cli_progress *progress) {
    progress->seconds = gw_clock_seconds() - progress->start;
    if (progress->on_terminal) (void)fputs("\r\033[K", stderr);
}

void cli_pass_on_interrupt(void) {
    if (!interrupted) return;
    (void)fflush(stdout);
    (void)signal(interrupted, SIG_DFL);
    (void)raise(interrupted);
    exit(128 + interrupted); /* a container's first process outlives its own signals */
}
