/* What the command needs of the system, and the library does not. */
#ifndef GW_SYSTEM_COMMAND_H
#define GW_SYSTEM_COMMAND_H

#include "system/system.h"

/* Makes the standard streams binary and the terminal UTF-8, and returns the arguments in UTF-8.
 * NULL when out of memory. */
char **gw_begin_command(int *argc, char **argv);

/* For Ctrl-C and a request to stop. From then on a closed pipe is an error of the write. */
void gw_catch_interrupts(void (*handler)(int));

/* 0 if the stream is no terminal. */
size_t gw_terminal_columns(FILE *stream);

/* The columns that UTF-8 text takes on a terminal. */
size_t gw_text_columns(const char *text);

/* Symbolic links are followed. Two paths lead to one file if `volume` and `number` agree. */
typedef struct {
    bool exists, is_plain, is_device, is_empty;
    uint64_t volume, number;
} gw_file_facts;
gw_file_facts gw_facts_of_file(const char *path);

/* Moves standard output to the descriptor returned. What is printed then goes to standard error. */
int gw_move_standard_output(void);

/* A stream that reads `text`, which must outlast it. */
FILE *gw_open_text(char *text);

/* A stream that collects text. The end closes it, and leaves `text` for the caller to free. */
typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} gw_text_stream;
bool gw_begin_text_stream(gw_text_stream *text);
bool gw_end_text_stream(gw_text_stream *text);

#endif
