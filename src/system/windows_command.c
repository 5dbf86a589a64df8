/* The command's console, arguments and files on Windows. */
#include "system/command.h"
#include "system/paths.h"

#ifdef GW_ON_WINDOWS
#include <fcntl.h>
#include <io.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

static UINT shells_code_page;
static void (*interrupt_handler)(int);

static HANDLE handle_of_stream(FILE *stream) { return (HANDLE)_get_osfhandle(_fileno(stream)); }

/* The console outlasts the command. */
static void restore_console(void) {
    (void)fflush(stdout);
    SetConsoleOutputCP(shells_code_page);
}

/* Escape sequences redraw the line of progress. */
static void prepare_console(void) {
    shells_code_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8)) (void)atexit(restore_console);
    DWORD mode;
    if (GetConsoleMode(handle_of_stream(stderr), &mode))
        SetConsoleMode(handle_of_stream(stderr), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/* argv has lost the characters that the system's code page lacks. */
char **gw_begin_command(int *argc, char **argv) {
    for (int stream = 0; stream < 3; stream++) _setmode(stream, _O_BINARY);
    prepare_console();
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);
    argv = wide ? calloc((size_t)*argc + 1, sizeof *argv) : NULL;
    for (int i = 0; argv && i < *argc; i++) {
        const int size = WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, NULL, 0, NULL, NULL);
        if (!(argv[i] = malloc((size_t)size))) return NULL;
        WideCharToMultiByte(CP_UTF8, 0, wide[i], -1, argv[i], size, NULL, NULL);
    }
    LocalFree(wide);
    return argv;
}

/* signal would forget the handler after one Ctrl-C. */
static BOOL WINAPI take_console_event(DWORD event) {
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) return FALSE;
    interrupt_handler(SIGINT);
    return TRUE;
}

void gw_catch_interrupts(void (*handler)(int)) {
    interrupt_handler = handler;
    SetConsoleCtrlHandler(take_console_event, TRUE);
}

size_t gw_terminal_columns(FILE *stream) {
    CONSOLE_SCREEN_BUFFER_INFO console;
    if (!GetConsoleScreenBufferInfo(handle_of_stream(stream), &console)) return 0;
    return (size_t)(console.srWindow.Right - console.srWindow.Left + 1);
}

/* Windows has no wcwidth, but tells the kind of a character. Those beyond 16 bits take two units,
 * and mostly two columns. */
size_t gw_text_columns(const char *text) {
    size_t width = 0;
    for (int length; *text; text += length) {
        for (length = 1; (text[length] & 0xC0) == 0x80;) length++;
        wchar_t units[2];
        WORD kind = 0;
        const int count = MultiByteToWideChar(CP_UTF8, 0, text, length, units, 2);
        if (count == 1) GetStringTypeW(CT_CTYPE3, units, 1, &kind);
        const bool is_hangul = count == 1 && *units >= 0xAC00 && *units <= 0xD7A3;
        const bool is_wide = count == 2 || is_hangul ||
                             (kind & (C3_FULLWIDTH | C3_IDEOGRAPH | C3_HIRAGANA | C3_KATAKANA) &&
                              !(kind & C3_HALFWIDTH));
        const bool combines = kind & C3_NONSPACING && !(kind & C3_ALPHA) && *units >= 0x300;
        width += combines ? 0 : is_wide ? 2 : 1;
    }
    return width;
}

gw_file_facts gw_facts_of_file(const char *path) {
    const int named = gw_descriptor_named(path);
    if (named < 0 && gw_file_kind_at(path) == GW_WRITABLE_PIPE) return (gw_file_facts){0};
    const HANDLE handle = named < 0 ? gw_handle_of_file(path) : (HANDLE)_get_osfhandle(named);
    if (handle == INVALID_HANDLE_VALUE) return (gw_file_facts){0};
    /* Only a file on a disk has a number; any other is known by its descriptor. */
    const DWORD type = GetFileType(handle);
    gw_file_facts facts = {
        .exists = true, .is_device = type == FILE_TYPE_CHAR, .number = (uint64_t)named};
    BY_HANDLE_FILE_INFORMATION file;
    if (type == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &file)) {
        facts.is_plain = !(file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
        facts.is_empty = !file.nFileSizeHigh && !file.nFileSizeLow;
        facts.volume = file.dwVolumeSerialNumber;
        facts.number = (uint64_t)file.nFileIndexHigh << 32 | file.nFileIndexLow;
    }
    if (named < 0) CloseHandle(handle);
    return facts;
}

int gw_move_standard_output(void) {
    const int moved = _dup(_fileno(stdout));
    _dup2(_fileno(stderr), _fileno(stdout));
    return moved;
}

/* Windows has no streams in memory. */
bool gw_begin_text_stream(gw_text_stream *text) {
    char folder[GW_PATH_BYTES];
    return (text->stream = gw_open_scratch_file(folder)) != NULL;
}

bool gw_end_text_stream(gw_text_stream *text) {
    text->size = (size_t)_ftelli64(text->stream);
    const bool whole = !ferror(text->stream) && fseek(text->stream, 0, SEEK_SET) == 0 &&
                       (text->text = calloc(text->size + 1, 1)) &&
                       fread(text->text, 1, text->size, text->stream) == text->size;
    return fclose(text->stream) == 0 && whole;
}

FILE *gw_open_text(char *text) {
    gw_text_stream copy;
    if (!gw_begin_text_stream(&copy)) return NULL;
    if (fputs(text, copy.stream) >= 0 && fseek(copy.stream, 0, SEEK_SET) == 0) return copy.stream;
    (void)fclose(copy.stream);
    return NULL;
}
#endif
