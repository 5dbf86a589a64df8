/* What the test programs share. Each defines add_tests; main is here. */
#ifndef GW_TESTS_SUPPORT_H
#define GW_TESTS_SUPPORT_H

#include <check.h>
#include <math.h>
#include <string.h>

#include <gradweave.h>

void add_tests(TCase *tests);

/* Whether there are fork, signals and a shell. Without them all tests run in one process. */
#if defined(__wasm__) || defined(_WIN32)
#define HAS_PROCESSES 0
#else
#define HAS_PROCESSES 1
#endif

/* Leaves a test that cannot run here, which then counts as skipped and not as passed. Use it in the
 * test's own body, before anything needs freeing. */
#define SKIP_UNLESS(condition, reason)                                                             \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            report_skip(reason);                                                                   \
            return;                                                                                \
        }                                                                                          \
    } while (0)

void report_skip(const char *reason);

#if !HAS_PROCESSES
/* Skips the rest of a test from any depth. The stand-ins for what a system lacks call it. */
_Noreturn void skip_test(const char *reason);
void run_until_skipped(void (*body)(int), int iteration);

#undef START_TEST
#define START_TEST(name)                                                                           \
    static void name##_body(int _i);                                                               \
    static void name##_run(int iteration) { run_until_skipped(name##_body, iteration); }           \
    static const TTest *const name = &(TTest){#name, name##_run, __FILE__, __LINE__};              \
    static void name##_body(int _i CK_ATTRIBUTE_UNUSED)
#endif

#ifdef _WIN32
#include "system/windows_support.h"
#endif

/* Equal, both NaN, or apart by at most tolerance · max(|expected|, floor). */
bool is_close(double actual, double expected, double tolerance, double floor);

#define ASSERT_WITHIN(actual, expected, tolerance, floor)                                          \
    do {                                                                                           \
        const double got_ = (actual), want_ = (expected);                                          \
        if (!is_close(got_, want_, tolerance, floor))                                              \
            ck_abort_msg("%s is %.17g, not %.17g", #actual, got_, want_);                          \
    } while (0)
#define ASSERT_RELATIVE(actual, expected, tolerance) ASSERT_WITHIN(actual, expected, tolerance, 0)
#define ASSERT_CLOSE(actual, expected, tolerance) ASSERT_WITHIN(actual, expected, tolerance, 1)

#define ASSERT_CONTAINS(text, part)                                                                \
    do {                                                                                           \
        const char *text_ = (text);                                                                \
        ck_assert_msg(text_ &&strstr(text_, part), "\"%s\" lacks \"%s\"",                          \
                      text_ ? text_ : "(NULL)", part);                                             \
    } while (0)

#define ASSERT_NO_ERROR(graph) ck_assert_msg(!gw_error(graph), "%s", gw_error(graph))

/* Asserts that the graph's error holds `part`, and clears it. */
#define ASSERT_ERROR(graph, part)                                                                  \
    do {                                                                                           \
        ASSERT_CONTAINS(gw_error(graph), part);                                                    \
        gw_error_clear(graph);                                                                     \
    } while (0)

/* Counts what passes through an allocator, and refuses request number `fail_at` (from 1). */
typedef struct {
    size_t requests, fail_at, blocks, bytes, peak_bytes;
} ledger;

gw_allocator ledger_allocator(ledger *book);

#endif
