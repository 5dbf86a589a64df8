/* What the tests of pictures share: a folder of their own, and ways to look at files in it. */
#ifndef GW_TESTS_PICTURE_SUPPORT_H
#define GW_TESTS_PICTURE_SUPPORT_H

#include "support.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "system/system.h"

static char picture_folder[32];

static inline void enter_picture_folder(void) {
    memcpy(picture_folder, "/tmp/gradweave-XXXXXX", sizeof "/tmp/gradweave-XXXXXX");
    ck_assert(mkdtemp(picture_folder) && chdir(picture_folder) == 0);
}

/* Counts the folder's files, hidden ones too. */
static inline size_t sweep_picture_folder(bool removing) {
    DIR *folder = opendir(".");
    size_t count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
        count++;
        if (removing) remove(entry->d_name);
    }
    ck_assert(folder && closedir(folder) == 0);
    return count;
}

static inline void leave_picture_folder(void) {
    sweep_picture_folder(true);
    ck_assert(chdir("/") == 0 && rmdir(picture_folder) == 0);
}

/* It lasts until the next call. */
static inline char *contents_of(const char *path) {
    static char bytes[1 << 21];
    FILE *file = gw_open_to_read(path);
    ck_assert_msg(file, "%s is missing", path);
    const size_t length = fread(bytes, 1, sizeof bytes - 1, file);
    ck_assert_msg(length < sizeof bytes - 1, "%s is too large", path);
    bytes[length] = '\0';
    fclose(file);
    return bytes;
}

static inline size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    while ((text = strstr(text, part)) != NULL) count++, text++;
    return count;
}

/* What an SVG shows as text: a line break, then a line for each <text> element. */
static inline const char *words_in_svg(const char *path) {
    static const char *const entities[][2] = {{"&lt;", "<"},    {"&gt;", ">"},  {"&amp;", "&"},
                                              {"&quot;", "\""}, {"&#39;", "'"}, {"&#45;", "-"},
                                              {"&#160;", " "}};
    static char words[1 << 18] = "\n";
    char *end = words + 1;
    for (const char *at = contents_of(path); (at = strstr(at, "<text")) != NULL; *end++ = '\n')
        for (at = strchr(at, '>') + 1; *at != '<';) {
            size_t i = 0;
            while (i < 7 && strncmp(at, entities[i][0], strlen(entities[i][0])) != 0) i++;
            ck_assert_msg(i < 7 || *at != '&', "a stray & in %s", path);
            *end++ = *(i < 7 ? entities[i][1] : at);
            at += i < 7 ? strlen(entities[i][0]) : 1;
        }
    *end = '\0';
    return words;
}

/* Check limits the length of a message, so these do not quote the text. */
#define ASSERT_HAS(text, part) ck_assert_msg(strstr(text, part), "%s lacks \"%s\"", #text, part)
#define ASSERT_LACKS(text, part) ck_assert_msg(!strstr(text, part), "%s has \"%s\"", #text, part)

#define ASSERT_FAILURE(call, expected, part)                                                       \
    do {                                                                                           \
        gw_failure failure = {0};                                                                  \
        ck_assert_int_eq(call, expected);                                                          \
        ASSERT_CONTAINS(failure.message, part);                                                    \
    } while (0)

#define HOSTILE_NAME "{a|b} <c> \"d\" \\N \\n &amp; 'δ' 权重\\"

#endif
