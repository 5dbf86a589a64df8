/* Each header is accepted or refused as by the safetensors package 0.8. */
#include "scratch.h"

#include "base/memory.h"

#define FIELDS(type, shape) "\"dtype\":\"" type "\",\"shape\":[" shape "],\"data_offsets\":[0,12]"
#define ONE(type, shape) "{\"a\":{" FIELDS(type, shape) "}}"
#define WITH(field) "{\"a\":{" FIELDS("F32", "3") "," field "}}"
#define AFTER(entries) "{" entries ",\"a\":{" FIELDS("F32", "3") "}}"

/* Twelve bytes follow the header. */
static gw_weights *read_with_header(const char *header, gw_failure *failure) {
    char bytes[256] = {(char)strlen(header)};
    const scratch_file file = scratch_with(bytes, (size_t)(stpcpy(bytes + 8, header) - bytes) + 12);
    gw_weights *weights = gw_weights_read(file.path, NULL, failure);
    unlink(file.path);
    return weights;
}

/* With the fault, or NULL. */
static const char *const headers[][2] = {
    {" " ONE("F32", "3"), NULL},
    {"\r\n\t" ONE("F32", "3") "\n", NULL},
    {ONE("I32", "3"), NULL},
    {ONE("BOOL", "3,4"), NULL},
    {ONE("F8_E4M3", "12"), NULL},
    {ONE("F6_E2M3", "16"), NULL},
    {ONE("F4", "24"), NULL},
    {WITH("\"x\":{\"y\":[-0.5e+3,[],{}],\"z\":false}"), NULL},
    {ONE("I64", "1"), "does not fit its bytes"},
    {ONE("I64", "2"), "does not fit its bytes"},
    {ONE("U8", "13"), "does not fit its bytes"},
    {ONE("F4", "25"), "does not fit its bytes"},
    {ONE("I32", "4611686018427387907"), "does not fit its bytes"},
    {ONE("F96", "1"), "unknown type"},
    {ONE("F32", "3.0"), "not the JSON"},
    {ONE("F32", "03"), "not the JSON"},
    {ONE("F32", "+3"), "not the JSON"},
    {WITH("\"dtype\":\"I32\""), "not the JSON"},
    {WITH("\"x\":[1 2]"), "not the JSON"},
    {WITH("\"x\":[1}"), "not the JSON"},
    {WITH("\"x\":.5"), "not the JSON"},
    {AFTER("\"__metadata__\":{},\"__metadata__\":{}"), "not the JSON"},
};

START_TEST(headers_are_judged_as_the_reference_judges_them) {
    gw_failure failure = {0};
    gw_weights *weights = read_with_header(headers[_i][0], &failure);
    if (headers[_i][1])
        ASSERT_CONTAINS(failure.message, headers[_i][1]);
    else
        ck_assert_msg(gw_weights_find(weights, "a").name, "%s", failure.message);
    gw_weights_free(weights);
}
END_TEST

START_TEST(a_nul_in_the_metadata_cuts_nothing_off) {
    gw_weights *weights =
        read_with_header(AFTER("\"__metadata__\":{\"k\":\"a\\u0000b\",\"k\\u0000\":\"c\"}"), NULL);
    ck_assert_pstr_eq(gw_weights_metadata(weights, "k"), "a\uFFFDb");
    ck_assert_pstr_eq(gw_weights_metadata(weights, "k\uFFFD"), "c");
    gw_weights_free(weights);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, headers_are_judged_as_the_reference_judges_them, 0,
                        GW_LENGTH(headers));
    tcase_add_test(tests, a_nul_in_the_metadata_cuts_nothing_off);
}
