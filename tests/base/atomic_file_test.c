#include "scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/atomic_file.h"
#include "base/number.h"

enum { OTHER_USER = 4321, OTHER_GROUP = 8765 };

/* Each test has its own process, and works in a folder of its own. */
static scratch_file enter_folder(void) {
    scratch_file folder = {"/tmp/gradweave-test-XXXXXX"};
    ck_assert(mkdtemp(folder.path) && chdir(folder.path) == 0);
    return folder;
}

/* Fails if anything but `name` is left behind. */
static void leave_folder(scratch_file folder, const char *name) {
    ck_assert(unlink(name) == 0 && chdir("/") == 0 && rmdir(folder.path) == 0);
}

static gw_status put(const char *path, const char *text, gw_failure *failure) {
    gw_atomic_file file;
    const gw_status status = gw_atomic_open(&file, path, failure);
    if (status != GW_OK) return status;
    (void)fputs(text, file.stream);
    return gw_atomic_commit(&file, failure);
}

static void assert_holds(const char *path, const char *expected) {
    char text[64];
    scratch_contents(path, text, sizeof text);
    ck_assert_str_eq(text, expected);
}

START_TEST(links_lead_to_the_file_even_before_it_exists) {
    const scratch_file folder = enter_folder();
    ck_assert(!mkdir("in", 0700) && !symlink("in/next", "first") && !symlink("../file", "in/next"));
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(put("first", i ? "new" : "old", NULL), GW_OK);
        assert_holds("file", i ? "new" : "old");
    }
    ck_assert(!unlink("in/next") && !rmdir("in"));
    ck_assert_int_eq(put("first", "lost", NULL), GW_ERROR_SYSTEM);
    ck_assert(!unlink("first") && !symlink("first", "first"));
    ck_assert_int_eq(put("first", "lost", NULL), GW_ERROR_SYSTEM);
    unlink("first");
    leave_folder(folder, "file");
}
END_TEST

START_TEST(an_open_descriptor_is_written_where_it_stands) {
    const scratch_file folder = enter_folder();
    put("log", "old ", NULL);
    const int log = open("log", O_WRONLY | O_APPEND);
    char path[32];
    gw_format(path, sizeof path, "/dev/fd/%d", log);
    ck_assert_int_eq(symlink(path, "link"), 0);
    ck_assert(put(path, "new ", NULL) == GW_OK && put("link", "last", NULL) == GW_OK);
    assert_holds("log", "old new last");
    close(log);
    unlink("link");
    leave_folder(folder, "log");
}
END_TEST

START_TEST(the_owner_stays_or_the_file_does) {
    SKIP_UNLESS(geteuid() == 0, "only root can give a file away");
    const scratch_file folder = enter_folder();
    put("file", "old", NULL);
    ck_assert(!chown("file", OTHER_USER, OTHER_GROUP) && !chmod("file", 0666) && !chmod(".", 0777));
    ck_assert_int_eq(put("file", "new", NULL), GW_OK);
    struct stat file;
    stat("file", &file);
    ck_assert(file.st_uid == OTHER_USER && file.st_gid == OTHER_GROUP);
    ck_assert_uint_eq(file.st_mode & 0777, 0666);

    gw_failure failure = {0};
    ck_assert_int_eq(seteuid(OTHER_USER + 1), 0);
    put("file", "taken", &failure);
    ck_assert_int_eq(seteuid(0), 0);
    ASSERT_FAILURE(failure, "could not keep its owner");
    assert_holds("file", "new");
    leave_folder(folder, "file");
}
END_TEST

/* With such a list, the group's bits of the mode are only an upper bound. */
START_TEST(an_access_list_stays) {
    static const char name[] = "system.posix_acl_access";
    static const char list[] = "\2\0\0\0"
                               "\1\0\6\0\377\377\377\377\2\0\6\0\341\20\0\0\4\0\0\0\377\377\377\377"
                               "\20\0\6\0\377\377\377\377\40\0\0\0\377\377\377\377";
    const scratch_file file = scratch_with("old", 3);
    const bool has_lists = setxattr(file.path, name, list, sizeof list - 1, 0) == 0;
    char found[sizeof list] = "";
    ck_assert_int_eq(put(file.path, "new", NULL), GW_OK);
    getxattr(file.path, name, found, sizeof found);
    unlink(file.path);
    SKIP_UNLESS(has_lists, "the file system has no access lists");
    ck_assert_mem_eq(found, list, sizeof list);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, links_lead_to_the_file_even_before_it_exists);
    tcase_add_test(tests, an_open_descriptor_is_written_where_it_stands);
    tcase_add_test(tests, the_owner_stays_or_the_file_does);
    tcase_add_test(tests, an_access_list_stays);
}
