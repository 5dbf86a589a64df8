#include "support.h"

#include "base/arena.h"
#include "base/failure.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/random.h"
#include "base/text.h"
#include "base/utf8.h"

START_TEST(digits_read_back_exactly) {
    gw_random random = {1};
    for (int i = 0; i < 2000; i++) {
        const double x = ldexp(gw_random_between(&random, -1, 1), i - 1000);
        ASSERT_RELATIVE(gw_read_number(gw_digits_of(x, GW_DOUBLE).text, NULL), x, 0);
    }
    const gw_digits tenth = gw_digits_of(0.1F, GW_FLOAT), nan = gw_digits_of(-NAN, GW_DOUBLE);
    ck_assert_str_eq(tenth.text, "0.1");
    ck_assert_str_eq(nan.text, "nan");
}
END_TEST

START_TEST(text_grows_and_remembers_failure) {
    ledger book = {0};
    const gw_allocator allocator = ledger_allocator(&book);
    gw_text text = {.allocator = &allocator};
    gw_text_printf(&text, "%500.1f", 2.5);
    ck_assert_uint_eq(text.length, 500);
    ck_assert_str_eq(text.bytes + 497, "2.5");
    book.fail_at = book.requests + 1;
    gw_text_printf(&text, "%5000d", 1);
    gw_text_put(&text, "more");
    ck_assert(text.failed);
    gw_text_free(&text);
    ck_assert_uint_eq(book.blocks, 0);
}
END_TEST

START_TEST(utf8_refuses_other_bytes) {
    ck_assert_uint_eq(gw_utf8_valid_length("aδ₁𝑥", 10), 10);
    const char *bad[] = {"\xE9t\xE9", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"};
    for (size_t i = 0; i < GW_LENGTH(bad); i++)
        ck_assert_uint_eq(gw_utf8_valid_length(bad[i], strlen(bad[i])), 0);
}
END_TEST

START_TEST(first_failure_stays_and_ends_on_a_character) {
    gw_failure failure = {0};
    gw_failure_set(&failure, GW_ERROR_LIMIT, "%510sδ", "");
    gw_failure_set(&failure, GW_ERROR_SHAPE, "second");
    ck_assert_int_eq(failure.status, GW_ERROR_LIMIT);
    ck_assert_uint_eq(strlen(failure.message), 510);
}
END_TEST

START_TEST(arena_reuses_its_memory) {
    ledger book = {0};
    const gw_allocator allocator = ledger_allocator(&book);
    gw_arena arena = {0};
    size_t requests = 0;
    for (int round = 0; round < 3; round++) {
        requests = book.requests;
        arena.top = (gw_arena_position){0};
        for (size_t size = 1; size < 100000; size *= 3)
            ck_assert_uint_eq((uintptr_t)gw_arena_take(&arena, &allocator, size, 1) % 64, 0);
    }
    ck_assert_uint_eq(book.requests, requests);
    ck_assert_ptr_null(gw_arena_take(&arena, &allocator, SIZE_MAX / 2, 4));
    gw_arena_free(&arena, &allocator);
    ck_assert_uint_eq(book.blocks, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, digits_read_back_exactly);
    tcase_add_test(tests, text_grows_and_remembers_failure);
    tcase_add_test(tests, utf8_refuses_other_bytes);
    tcase_add_test(tests, first_failure_stays_and_ends_on_a_character);
    tcase_add_test(tests, arena_reuses_its_memory);
}
