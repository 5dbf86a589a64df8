/* A dot.exe for Wine, which hands its work to the Graphviz of the system beneath. */
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

typedef LONG WINAPI spawn_function(char *const *command, int waits);

static void copy_stream(FILE *from, FILE *to) {
    for (int byte; (byte = getc(from)) != EOF;) putc(byte, to);
    fclose(from);
    fclose(to);
}

int main(int argc, char **argv) {
    char files[3][64];
    for (int i = 0; i < 3; i++) {
        _setmode(i, _O_BINARY);
        snprintf(files[i], sizeof files[i], "/tmp/gradweave-dot-%lu-%d", GetCurrentProcessId(), i);
    }
    copy_stream(stdin, fopen(files[0], "wb"));
    char *command[16] = {"/bin/sh", "-c",     "i=$0 o=$1 e=$2; shift 2; dot \"$@\" <$i >$o 2>$e",
                         files[0],  files[1], files[2]};
    for (int i = 1; i < argc && i < 10; i++) command[5 + i] = argv[i];
    const FARPROC spawn = GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    const LONG status = ((spawn_function *)(void (*)(void))spawn)(command, TRUE);
    copy_stream(fopen(files[1], "rb"), stdout);
    copy_stream(fopen(files[2], "rb"), stderr);
    for (int i = 0; i < 3; i++) remove(files[i]);
    return status;
}
#endif
