#include "support.h"

#include <locale.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

/* Check has no skips, and counts such a test as passed. CI corrects its count by these lines. */
void report_skip(const char *reason) {
    printf("skipped: %s: %s\n", tcase_name(), reason);
    (void)fflush(stdout);
}

#if !HAS_PROCESSES
static jmp_buf end_of_test;

void skip_test(const char *reason) {
    report_skip(reason);
    longjmp(end_of_test, 1);
}

void run_until_skipped(void (*body)(int), int iteration) {
    if (!setjmp(end_of_test)) body(iteration);
}
#endif

bool is_close(double actual, double expected, double tolerance, double floor) {
    if (actual == expected || (isnan(actual) && isnan(expected))) return true;
    return isfinite(expected) && fabs(actual - expected) <= tolerance * fmax(fabs(expected), floor);
}

typedef union {
    size_t size;
    max_align_t alignment;
} block_header;

static void *resize_on_ledger(void *context, void *block, size_t size) {
    ledger *book = context;
    block_header *header = block ? (block_header *)block - 1 : NULL;
    const size_t old_size = header ? header->size : 0;
    if (size == 0) {
        book->blocks--;
        book->bytes -= old_size;
        free(header);
        return NULL;
    }
    if (++book->requests == book->fail_at) return NULL;
    header = realloc(header, sizeof *header + size);
    if (!header) return NULL;
    header->size = size;
    book->blocks += block == NULL;
    book->bytes += size - old_size;
    if (book->bytes > book->peak_bytes) book->peak_bytes = book->bytes;
    return header + 1;
}

gw_allocator ledger_allocator(ledger *book) { return (gw_allocator){resize_on_ledger, book}; }

int main(int argc, char **argv) {
    (void)argc;
    /* The library must work in whatever locale the caller has set. */
    (void)setlocale(LC_ALL, "");
    Suite *suite = suite_create(argv[0]);
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 600);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
