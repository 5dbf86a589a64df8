#include "numbers.h"

#include <stdlib.h>

#include "base/number.h"

gw_node waved(gw_node leaf, double phase) {
    for (size_t i = 0; i < gw_size(leaf); i++)
        gw_set_at(leaf, i, sin(phase + 0.37 * (double)(i * i % 1013)));
    return leaf;
}

double *values_of(size_t n, const gw_node *nodes) {
    size_t size = 0;
    for (size_t i = 0; i < n; i++) size += gw_size(nodes[i]);
    double *values = malloc((size + 1) * sizeof *values);
    for (size_t i = 0, at = 0; i < n; at += gw_size(nodes[i++]))
        gw_values(nodes[i], gw_size(nodes[i]), values + at);
    return values;
}

void expect_c_source_gives(gw_program *program, const double *in, const double *expected) {
    const gw_program_info info = gw_program_inspect(program);
    char folder[] = "/tmp/gradweave-XXXXXX", path[64], command[256];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    gw_format(path, sizeof path, "%s/f.c", folder);
    FILE *source = fopen(path, "w");
    ck_assert_int_eq(gw_program_write_c(program, "f", source), GW_OK);
    (void)fprintf(source, "#include <stdio.h>\nstatic double out[%zu], in[] = {", info.out_size);
    for (size_t i = 0; i < info.in_size; i++)
        (void)fprintf(source, "%s,\n", gw_digits_of(in[i], GW_DOUBLE).text);
    (void)fputs("};\nint main(void) { f(in, out), fwrite(out, sizeof out, 1, stdout); }\n", source);
    ck_assert_int_eq(fclose(source), 0);
    gw_format(command, sizeof command,
              "cd %s && cc -std=c99 -Wall -Wextra -Wshadow -Werror f.c -lm && ./a.out && rm -r %s",
              folder, folder);
    FILE *results = popen(command, "r"); /* NOLINT(cert-env33-c): the test runs a compiler */
    for (size_t i = 0; i < info.out_size; i++) {
        double got;
        ck_assert_uint_eq(fread(&got, sizeof got, 1, results), 1);
        ASSERT_CLOSE(got, expected[i], 1e-12);
    }
    ck_assert_int_eq(pclose(results), 0);
}
