/* The command's terminal and files on POSIX systems and WebAssembly. */
#include "system/command.h"
#include "system/paths.h"

#ifndef GW_ON_WINDOWS
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

/* NOLINTNEXTLINE(readability-non-const-parameter) */
char **gw_begin_command(int *argc, char **argv) {
    (void)argc;
    if (!setlocale(LC_CTYPE, "C.UTF-8")) (void)setlocale(LC_CTYPE, "UTF-8"); /* as macOS has it */
    return argv;
}

void gw_catch_interrupts(void (*handler)(int)) {
    const struct sigaction stop = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
}

size_t gw_terminal_columns(FILE *stream) {
    struct winsize size = {0};
    if (!isatty(fileno(stream))) return 0;
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    return size.ws_col ? size.ws_col : 80;
}

size_t gw_text_columns(const char *text) {
    size_t width = 0;
    for (size_t left = strlen(text); left > 0;) {
        wchar_t character;
        const int length = mbtowc(&character, text, left);
        const int columns = length > 0 ? wcwidth(character) : 1;
        const size_t step = length > 0 ? (size_t)length : 1;
        width += columns < 0 ? 1 : (size_t)columns;
        text += step;
        left -= step;
    }
    return width;
}

gw_file_facts gw_facts_of_file(const char *path) {
    const int named = gw_descriptor_named(path);
    struct stat file;
    if ((named < 0 ? stat(path, &file) : fstat(named, &file)) != 0) return (gw_file_facts){0};
    return (gw_file_facts){.exists = true,
                           .is_plain = S_ISREG(file.st_mode),
                           .is_device = S_ISCHR(file.st_mode),
                           .is_empty = file.st_size == 0,
                           .volume = (uint64_t)file.st_dev,
                           .number = file.st_ino};
}

int gw_move_standard_output(void) {
    const int moved = dup(STDOUT_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return moved;
}

FILE *gw_open_text(char *text) { return fmemopen(text, strlen(text), "r"); }

bool gw_begin_text_stream(gw_text_stream *text) {
    return (text->stream = open_memstream(&text->text, &text->size)) != NULL;
}

bool gw_end_text_stream(gw_text_stream *text) { return fclose(text->stream) == 0; }
#endif
