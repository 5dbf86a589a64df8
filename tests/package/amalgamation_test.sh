#!/bin/sh
# The amalgamation keeps apart every kind of name that two files may both use.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
mkdir include src

cat >include/gradweave.h <<'END'
#ifndef GRADWEAVE_H
#define GRADWEAVE_H
typedef struct { int (*size)(void); } gw_table;
extern const gw_table gw_char, gw_long;
int gw_first(void), gw_second(void);
#endif
END
cat >src/body.h <<'END'
/* Included per type. */
#ifndef BODY_H
#define BODY_H
#include <gradweave.h>
typedef TYPE real;
#define PASTED(name) static int name##_of_real(void) { return sizeof(real); }
PASTED(bytes)
static int size(void) { return bytes_of_real(); }
const gw_table TABLE = {.size = size};
#endif
END
printf '#define TYPE char\n#define TABLE gw_char\n#include "body.h"\n' >src/char.c
printf '#define TYPE long long\n#define TABLE gw_long\n#include "body.h"\n' >src/long.c
cat >src/first.h <<'END'
#ifndef FIRST_H
#define FIRST_H
#define LIMIT 1000
typedef struct token { int kind; } token;
enum { WORD = 10 };
#endif
END
cat >src/first.c <<'END'
#include "first.h"
#include <stdlib.h>
#define STEP 100
static int count = 1, (*const hook)(int) = abs;
int gw_first(void) { return LIMIT + STEP + (token){WORD}.kind + hook(count); }
END
cat >src/second.c <<'END'
#include <gradweave.h>
typedef enum token { WORD = 20, LIMIT = 2000, STEP = 200 } token;
static const int count[] = {2}, hook = 0;
static int div(token t) { return (int)t + ("count"[5] != 0) + hook; }
int gw_second(void) { return LIMIT + STEP + div(WORD) + count[0]; }
END
cat >main.c <<'END'
#include "gradweave.h"
#include <stdio.h>
int main(void) { printf("%d %d %d %d", gw_char.size(), gw_long.size(), gw_first(), gw_second()); }
END

python3 -B "$SOURCE_DIR/src/package/amalgamate.py" . . src/*.c
${CC:-cc} -Werror gradweave.c main.c -o joined
./joined | grep -x '1 8 1111 2222'
