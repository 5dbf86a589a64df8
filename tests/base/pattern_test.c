#include "support.h"

#include "base/memory.h"
#include "base/pattern.h"

static const struct {
    const char *pattern, *matches, *differs;
} cases[] = {
    {"", "", "a"},
    {"*.bias", "layer.0.bias", "layer.0.bias2"},
    {"*a*b*", "xaayb", "bbaa"},
    {"w?", "wδ", "w"},
    {"?", "\xff", "ab"},
    {"w[0-2x]", "w1", "w3"},
    {"w[!0-2]", "w3", "w1"},
    {"[α-γ]*", "β1", "δ1"},
    {"[]a-]", "-", "b"},
    {"w\\[0]", "w[0]", "w0"},
    {"w[", "w[", "w"},
    {"\\*", "*", "a"},
};

START_TEST(patterns_match_as_in_the_shell) {
    ck_assert(gw_matches_pattern(cases[_i].pattern, cases[_i].matches));
    ck_assert(!gw_matches_pattern(cases[_i].pattern, cases[_i].differs));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, patterns_match_as_in_the_shell, 0, GW_LENGTH(cases));
}
