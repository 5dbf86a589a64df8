/* What must be the same on every system. */
#include "picture_support.h"

#include <locale.h>

#include "base/atomic_file.h"
#include "base/number.h"

static const char name[] = "données δ 权重.bin", bytes[] = "a\nb\r\n\x1a\0c";

static void begin_file(gw_atomic_file *file, const char *path, size_t size) {
    ck_assert_int_eq(gw_atomic_open(file, path, NULL), GW_OK);
    fwrite(bytes, 1, size, file->stream);
}

static void assert_file_holds(size_t size) {
    char found[2 * sizeof bytes];
    FILE *stream = gw_open_to_read(name);
    ck_assert_ptr_nonnull(stream);
    ck_assert_uint_eq(gw_bytes_left(stream), size);
    ck_assert_int_eq(getc(stream), *bytes);
    ck_assert_uint_eq(gw_bytes_left(stream), size - 1);
    ck_assert_uint_eq(fread(found, 1, sizeof found, stream), size - 1);
    ck_assert_mem_eq(found, bytes + 1, size - 1);
    fclose(stream);
}

START_TEST(a_file_of_any_name_and_bytes_is_replaced_in_one_step) {
    gw_atomic_file file;
    ck_assert_int_eq(gw_file_kind_at(name), GW_NO_FILE);
    begin_file(&file, name, 2);
    ck_assert_int_eq(gw_atomic_commit(&file, NULL), GW_OK);
    ck_assert_int_eq(gw_file_kind_at(name), GW_PLAIN_FILE);
    begin_file(&file, name, sizeof bytes);
    gw_atomic_abandon(&file);
    begin_file(&file, name, sizeof bytes);
    assert_file_holds(2);
    ck_assert_int_eq(gw_atomic_commit(&file, NULL), GW_OK);
    assert_file_holds(sizeof bytes);
    ck_assert(gw_remove_file(name));
    ck_assert_uint_eq(sweep_picture_folder(false), 0);
}
END_TEST

START_TEST(what_cannot_be_written_is_refused_at_once) {
    static char too_long[2 * GW_PATH_BYTES];
    memset(too_long, 'a', sizeof too_long - 1);
    const char *const paths[] = {"", ".", "missing/file", "/dev/fd/987", too_long};
    gw_atomic_file file;
    ASSERT_FAILURE(gw_atomic_open(&file, paths[_i], &failure), GW_ERROR_SYSTEM, "cannot write");
    ck_assert_uint_eq(sweep_picture_folder(false), 0);
}
END_TEST

START_TEST(numbers_are_written_as_the_standard_says_in_any_locale) {
    char callers[256], text[128];
    gw_format(callers, sizeof callers, "%s", setlocale(LC_NUMERIC, NULL));
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) (void)setlocale(LC_NUMERIC, "German");
    const char mark = *localeconv()->decimal_point;
    gw_format(text, sizeof text, "%zu %g %.17g %#.3g %g %.0f", (size_t)7, 1.5e-7, 0.1, 2.0,
              -INFINITY, 2.5);
    const double least = gw_read_number("4.9406564584124654e-324", NULL);
    const bool is_restored = *localeconv()->decimal_point == mark;
    (void)setlocale(LC_NUMERIC, callers);
    ck_assert_str_eq(text, "7 1.5e-07 0.10000000000000001 2.00 -inf 2");
    ck_assert(least == 0x1p-1074 && is_restored);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_picture_folder, leave_picture_folder);
    tcase_add_test(tests, a_file_of_any_name_and_bytes_is_replaced_in_one_step);
    tcase_add_loop_test(tests, what_cannot_be_written_is_refused_at_once, 0, 5);
    tcase_add_test(tests, numbers_are_written_as_the_standard_says_in_any_locale);
}
