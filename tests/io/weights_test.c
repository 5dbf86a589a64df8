#include "scratch.h"

#include <signal.h>
#include <sys/stat.h>
#if HAS_PROCESSES
#include <sys/resource.h>
#endif

#include "base/memory.h"

static scratch_file weights_file(const char *header, const char *data, size_t size) {
    char bytes[1024] = {(char)strlen(header), (char)(strlen(header) >> 8)};
    const char *end = mempcpy(stpcpy(bytes + 8, header), data, size);
    return scratch_with(bytes, (size_t)(end - bytes));
}

START_TEST(each_float_type_is_read) {
    const scratch_file file = weights_file(
        "{\"h\":{\"dtype\":\"F16\",\"shape\":[4],\"data_offsets\":[0,8]},"
        " \"b\\u00e9\\ud835\\udc65\\n\": {\"shape\": [], \"later\": [{\"a\": true}, null, 1], "
        "\"data_offsets\": [8, 10], \"dtype\": \"BF16\"},"
        "\"count\":{\"dtype\":\"I8\",\"shape\":[1,1,1,1,1],\"data_offsets\":[10,11]},"
        "\"none\":{\"dtype\":\"F32\",\"shape\":[0,3],\"data_offsets\":[10,10]},"
        "\"__metadata__\":{\"format\":\"pt\"}}  ",
        "\x00\xC1\x01\x00\xFF\x7B\x00\x7C\x20\x40\x07", 11);
    gw_failure failure = {0};
    gw_weights *weights = gw_weights_read(file.path, NULL, &failure);
    ck_assert_msg(weights, "%s", failure.message);
    double values[4];
    const double halves[] = {-2.5, 0x1p-24, 65504, INFINITY};
    ck_assert_int_eq(gw_weights_values(weights, "h", 4, values, NULL), GW_OK);
    for (size_t i = 0; i < 4; i++) ASSERT_RELATIVE(values[i], halves[i], 0);
    ck_assert_int_eq(gw_weights_values(weights, "bé𝑥\n", 1, values, NULL), GW_OK);
    ASSERT_RELATIVE(values[0], 2.5, 0);
    ck_assert_int_eq(gw_weights_values(weights, "none", 0, NULL, NULL), GW_OK);
    ck_assert_str_eq(gw_weights_metadata(weights, "format"), "pt");
    ck_assert_str_eq(gw_weights_at(weights, 1).name, "count");
    ck_assert(!gw_weights_at(weights, 4).name && !gw_weights_find(weights, "count").is_readable);
    gw_weights_values(weights, "count", 1, values, &failure);
    ASSERT_FAILURE(failure, "holds I8");
    gw_weights_values(weights, "h", 3, values, &failure);
    ASSERT_FAILURE(failure, "has 4 elements, not 3");
    gw_weights_free(weights);
    unlink(file.path);
}
END_TEST

#define TENSOR(name, shape, offsets)                                                               \
    "\"" name "\":{\"dtype\":\"F16\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"

/* Each is followed by four bytes. */
static const char *const corrupt_headers[][2] = {
    {"{" TENSOR("a", "1", "0,2") "}", "bytes follow its last tensor"},
    {"{" TENSOR("a", "1", "2,4") "}", "does not begin where"},
    {"{" TENSOR("a", "2", "0,4") "," TENSOR("b", "1", "2,4") "}", "does not begin where"},
    {"{" TENSOR("a", "3", "0,4") "}", "shape that does not fit"},
    {"{" TENSOR("a", "4294967296,4294967296,2", "0,4") "}", "shape that does not fit"},
    {"{" TENSOR("a", "1000000000", "0,2000000000") "}", "is truncated"},
    {"{" TENSOR("a", "1", "0,2") "," TENSOR("a", "1", "2,4") "}", "\"a\" occurs twice"},
    {"{" TENSOR("a", "-2", "0,4") "}", "not the JSON"},
    {"{" TENSOR("a", "2", "0,4,4") "}", "not the JSON"},
    {"{" TENSOR("a", "2,", "0,4") "}", "not the JSON"},
    {"{" TENSOR("\\ud835", "2", "0,4") "}", "not the JSON"},
    {"{" TENSOR("\xFF", "2", "0,4") "}", "not the JSON"},
    {"{" TENSOR("a", "2", "0,4") "}x", "not the JSON"},
    {"{\"a\":{\"x\":[[[[[[", "not the JSON"},
    {"{\"__metadata__\":{\"a\":1}}", "not the JSON"},
    {"x,y\n1,2\n", "not a safetensors file"},
};

START_TEST(corrupt_files_are_refused_without_large_allocations) {
    const scratch_file file = weights_file(corrupt_headers[_i][0], "abcd", 4);
    ledger book = {0};
    const gw_allocator allocator = ledger_allocator(&book);
    gw_failure failure = {0};
    ck_assert(!gw_weights_read(file.path, &allocator, &failure));
    ASSERT_CONTAINS(failure.message, corrupt_headers[_i][1]);
    ck_assert_uint_lt(book.peak_bytes, 100000);
    ck_assert_uint_eq(book.blocks, 0);
    unlink(file.path);
}
END_TEST

START_TEST(a_full_disk_leaves_the_old_file_whole) {
    SKIP_UNLESS(HAS_PROCESSES, "the size of a file cannot be limited");
#if HAS_PROCESSES
    static const double values[5000];
    const gw_named_array array = {"w", {1, {GW_LENGTH(values)}}, values};
    const scratch_file file = scratch_with("old", 3);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    (void)signal(SIGXFSZ, SIG_IGN);
    gw_failure failure = {0};
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, limit.rlim_max});
    gw_weights_write(file.path, 1, &array, NULL, &failure);
    setrlimit(RLIMIT_FSIZE, &limit);
    ASSERT_FAILURE(failure, "cannot write");
    char bytes[8];
    scratch_contents(file.path, bytes, sizeof bytes);
    ck_assert_str_eq(bytes, "old");

    struct stat replaced;
    ck_assert_int_eq(gw_weights_write(file.path, 1, &array, NULL, NULL), GW_OK);
    stat(file.path, &replaced);
    ck_assert_uint_eq(replaced.st_mode & 0777, 0600);
    unlink(file.path);
#endif
}
END_TEST

START_TEST(bad_arguments_are_errors) {
    const double one = 1;
    const gw_named_array wrong[] = {{NULL, {0}, &one},
                                    {"__metadata__", {0}, &one},
                                    {"a", {0}, NULL},
                                    {"a", {9, {0}}, &one},
                                    {"a", {2, {SIZE_MAX, 2}}, &one}};
    for (size_t i = 0; i < GW_LENGTH(wrong); i++)
        ck_assert_int_eq(gw_weights_write("/dev/null", 1, &wrong[i], NULL, NULL),
                         GW_ERROR_ARGUMENT);
    const gw_weights_options options = {.n_metadata = 1, .metadata = &(gw_metadata){"key", NULL}};
    ck_assert_int_eq(gw_weights_write("/dev/null", 0, NULL, &options, NULL), GW_ERROR_ARGUMENT);
    ck_assert_int_eq(gw_weights_write(NULL, 0, NULL, NULL, NULL), GW_ERROR_ARGUMENT);
    ck_assert_int_eq(gw_weights_write("/no/such/file", 0, NULL, NULL, NULL), GW_ERROR_SYSTEM);
    ck_assert_int_eq(gw_weights_values(NULL, NULL, 0, NULL, NULL), GW_ERROR_ARGUMENT);
    ck_assert(gw_save(NULL, "x") == GW_ERROR_HANDLE && gw_load(NULL, "x") == GW_ERROR_HANDLE);
    ck_assert(!gw_weights_read(NULL, NULL, NULL) && !gw_weights_metadata(NULL, NULL));
    ck_assert(!gw_weights_at(NULL, 0).name && !gw_weights_find(NULL, NULL).name);
    gw_weights_free(NULL);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, each_float_type_is_read);
    tcase_add_loop_test(tests, corrupt_files_are_refused_without_large_allocations, 0,
                        GW_LENGTH(corrupt_headers));
    tcase_add_test(tests, a_full_disk_leaves_the_old_file_whole);
    tcase_add_test(tests, bad_arguments_are_errors);
}
