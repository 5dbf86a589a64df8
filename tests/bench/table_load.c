/* table_load [ROWS] [long]: reads a CSV of 20 columns, by default of a million rows. Its numbers
 * have six decimals, or with "long" the 17 digits that Python writes. */
#include <gradweave.h>

#include "base/random.h"
#include "bench.h"

enum { COLUMNS = 20 };

static long write_table(FILE *out, size_t rows, bool long_numbers) {
    gw_random random = {1};
    for (int i = 1; i <= COLUMNS; i++) (void)fprintf(out, "x%d%c", i, i < COLUMNS ? ',' : '\n');
    for (size_t i = 1; i <= rows * COLUMNS; i++)
        (void)fprintf(out, long_numbers ? "%.17g%c" : "%.6f%c", gw_random_between(&random, -20, 20),
                      i % COLUMNS ? ',' : '\n');
    bench_require(fflush(out) == 0, "cannot write the table");
    return ftell(out);
}

int main(int argc, char **argv) {
    const size_t asked = argc > 1 ? strtoul(argv[1], NULL, 10) : 0, rows = asked ? asked : 1000000;
    FILE *file = tmpfile();
    bench_require(file != NULL, "cannot make a temporary file");
    const long bytes = write_table(file, rows, bench_asked(argv, "long"));
    double best = INFINITY;
    for (int run = 0; run < 3; run++) {
        gw_failure failure = {0};
        bench_require(fseek(file, 0, SEEK_SET) == 0, "cannot rewind the table");
        const double start = bench_now();
        gw_table *table = gw_table_read("table", &(gw_table_options){.stream = file}, &failure);
        best = fmin(best, bench_now() - start);
        bench_require(gw_table_column(table, COLUMNS - 1).numbers == rows, failure.message);
        gw_table_free(table);
    }
    (void)fclose(file);
    bench_time(best);
    bench_figure("megabytes_per_second", 1e-6 * (double)bytes / best);
    bench_figure("memory_over_numbers",
                 bench_peak_bytes() / (double)(rows * COLUMNS * sizeof(double)));
    return 0;
}
